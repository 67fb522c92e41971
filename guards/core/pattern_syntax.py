"""Parses path patterns: gitignore's syntax, plus `{a,b}` and a leading `./`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from guards.core.wildcards import expand_braces

ANY_DEPTH = "**"
_MAX_EXPANSIONS = 1000
_MAX_LENGTH = 4096


class ExpandedPattern(NamedTuple):
    """A pattern without braces, as names from the root."""

    segments: tuple[str, ...]
    only_folders: bool


class Translation(NamedTuple):
    needle: str  # text that every matching path holds, which saves compiling most patterns
    regex: str


def trimmed(pattern: str) -> str:
    """Strip trailing spaces, except one after a backslash, as gitignore does."""
    text = pattern.rstrip(" ")
    if text.endswith("\\") and text != pattern:
        return text + " "
    return text


def body_of(pattern: str) -> str:
    """Return a pattern without its leading `!` or `./`."""
    body = pattern.removeprefix("!")
    if body == ".":
        return "/"
    return body[1:] if body.startswith("./") else body


@lru_cache(maxsize=4096)
def expand_pattern(pattern: str) -> tuple[ExpandedPattern, ...]:
    """Expand a pattern's braces, and split each result into names."""
    body = body_of(pattern)
    if "{" not in body:
        return (_split(body),)
    texts = dict.fromkeys([*expand_braces(body, _MAX_EXPANSIONS), body])  # a name may hold braces too
    return tuple(_split(body_of(text)) for text in texts)


def _split(body: str) -> ExpandedPattern:
    names = [name for name in body.split("/") if name not in ("", ".")]
    if not names:
        return ExpandedPattern(("*",), only_folders=False)
    segments = [ANY_DEPTH if re.fullmatch(r"\*\*+", name) else name for name in names]
    if "/" not in body.rstrip("/"):
        segments.insert(0, ANY_DEPTH)
    if segments[-1] == ANY_DEPTH:
        segments.append("*")
    return ExpandedPattern(tuple(segments), only_folders=body.endswith("/"))


def pattern_error(pattern: str) -> str | None:
    """Return why a pattern is unusable, or None."""
    body = body_of(trimmed(pattern))
    if not body:
        return "it is empty"
    if ".." in body.split("/"):
        return "patterns apply to this repository, so `..` never matches"
    if (len(body) - len(body.rstrip("\\"))) % 2:
        return "it ends in a lone backslash"
    if re.search(r"\\[^\W_]", body):
        return "folders are separated by /, not by a backslash"
    if len(body) > _MAX_LENGTH or len(expand_braces(body, _MAX_EXPANSIONS)) > _MAX_EXPANSIONS:
        return f"it is longer than {_MAX_LENGTH} characters or has more than {_MAX_EXPANSIONS} spellings"
    return None
