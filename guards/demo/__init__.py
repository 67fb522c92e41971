"""The whole story in a scratch repository, through the real hooks."""
