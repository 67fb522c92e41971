"""Handlers for known programs. Each `run(shell, name, arguments, stdin)` returns the output, or None if unknown."""
