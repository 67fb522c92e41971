"""The input and the result of a comparison."""

from typing import NamedTuple

TextPairs = dict[str, tuple[str, str]]  # by path, the text before and after a change; "" for an absent file
Finding = tuple[str, str]  # a path, and what got weaker in it


class Weakenings(NamedTuple):
    findings: list[Finding]
    unchecked: list[str]  # the files that are too large, or too deeply nested, to compare
