"""Describes changes to content in its own terms, for `diff`, `preview`, `push` and `changes`."""
