from collections.abc import Callable, Iterator
from typing import NamedTuple


class LargeTexts(NamedTuple):
    """The versions of a file that is too large to hold. Each function yields the lines, or raises FileTooLargeError."""

    before: Callable[[], Iterator[str]]
    after: Callable[[], Iterator[str]]
