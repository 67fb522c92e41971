"""The verdict on paths, on the index, on a range of commits or on a command. None of it is recorded."""
