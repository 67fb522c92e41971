"""Finds literal write targets in scripts that are part of a command."""
