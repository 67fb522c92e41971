"""The resident server, which answers hooks without starting Python for each. See docs/internals.md."""
