"""Exit codes, and the errors that carry them."""

OK = 0
RED = 1
REFUSED = 2
UNCHECKED = 3
USAGE = 64


class GuardsError(Exception):
    """An expected failure. Its text names the cause and, where there is one, the remedy."""

    exit_code = UNCHECKED


class UsageError(GuardsError):
    exit_code = USAGE


class RefusedError(GuardsError):
    exit_code = REFUSED


class BrokenMapError(GuardsError):
    """The map cannot be read, and there is no good copy of it."""


class FileTooLargeError(GuardsError):
    """A rule cannot read a file. The text says why, as in "it is over 100 MB"."""


def describe_error(error: BaseException) -> str:
    """Return an error's text, with its type if it was unexpected."""
    return str(error) if isinstance(error, GuardsError) else f"{type(error).__name__}: {error}"


def worst_exit_code(*codes: int) -> int:
    """Return the exit code that takes precedence."""
    return next((code for code in (USAGE, REFUSED, RED, UNCHECKED) if code in codes), OK)
