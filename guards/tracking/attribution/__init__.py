"""Says who made each change on disk, and whether it is an edit at all."""
