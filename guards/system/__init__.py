"""Files, git and processes, with imports cheap enough for the hook."""
