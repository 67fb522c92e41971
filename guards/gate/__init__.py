"""The map applied to staged changes and to commits."""
