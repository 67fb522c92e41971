"""What a path pattern says: gitignore's syntax, plus `{a,b}` and a leading `./`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from guards.core.wildcards import expand_braces

ANY_DEPTH = "**"
_MOST_SPELLINGS = 1000
_LONGEST = 4096


class ExpandedPattern(NamedTuple):
    """A pattern without braces, as names from the root."""

    segments: tuple[str, ...]
    only_folders: bool


class Translation(NamedTuple):
    needle: str  # text that every matching path holds, which spares compiling most patterns
    regex: str


def trimmed(pattern: str) -> str:
    """As in gitignore, spaces at the end count only after a backslash."""
    text = pattern.rstrip(" ")
    if text.endswith("\\") and text != pattern:
        return text + " "
    return text


def body_of(pattern: str) -> str:
    body = pattern.removeprefix("!")
    if body == ".":
        return "/"
    return body[1:] if body.startswith("./") else body


@lru_cache(maxsize=4096)
def expand_pattern(pattern: str) -> tuple[ExpandedPattern, ...]:
    body = body_of(pattern)
    if "{" not in body:
        return (_spelling(body),)
    texts = dict.fromkeys([*expand_braces(body, _MOST_SPELLINGS), body])  # a name may hold braces too
    return tuple(_spelling(body_of(text)) for text in texts)


def _spelling(body: str) -> ExpandedPattern:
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
    """Why a pattern cannot mean what its author wanted."""
    body = body_of(trimmed(pattern))
    if not body:
        return "it is empty"
    if ".." in body.split("/"):
        return "patterns apply to this repository, so `..` never matches"
    if (len(body) - len(body.rstrip("\\"))) % 2:
        return "it ends in a lone backslash"
    if re.search(r"\\[^\W_]", body):
        return "folders are separated by /, not by a backslash"
    if len(body) > _LONGEST or len(expand_braces(body, _MOST_SPELLINGS)) > _MOST_SPELLINGS:
        return f"it is longer than {_LONGEST} characters or has more than {_MOST_SPELLINGS} spellings"
    return None
