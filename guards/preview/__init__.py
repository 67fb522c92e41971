"""What a push would do, in the content's own terms."""
