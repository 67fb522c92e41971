"""The resident server, which answers hooks without starting Python for each. See docs/server.md."""
