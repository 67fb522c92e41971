"""Guards keeps coding agents inside the lines that a repository's people drew.

The public interface is the `guards` command. Every sub-package is private.
"""

__version__ = "0.3.0"
