"""Reads JSON that may have comments and trailing commas."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.system import files

# A string or comment that is left open matches to the end. Otherwise each of its quotes would start another search.
_STRING = r'"(?:\\.|[^"\\]++)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


def loads(text: str, decoder: json.JSONDecoder = _DECODER) -> Any:
    """Return the value in `text`. Raises json.JSONDecodeError, with the position in the original text."""
    text = text.rstrip("\x1a\0")  # padding that old Windows tools leave at the end
    try:
        return decoder.decode(text)
    except json.JSONDecodeError:
        return decoder.decode(_blank_out(_TRAILING_COMMA, _blank_out(_COMMENT, text)))


def comments(text: str) -> list[str]:
    return list(filter(None, _COMMENT.findall(text)))


def is_blank(text: str) -> bool:
    """Whether `text` holds nothing but white space and comments."""
    return not _blank_out(_COMMENT, text).rstrip("\x1a\0").strip()


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Replace what the pattern's group matches with spaces, so that all else keeps its line and column."""
    return pattern.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)


def read(path: Path) -> dict[str, Any]:
    """Return the object in a settings file, or an empty one if the file is absent or blank."""
    text = decode(files.read(str(path)) or b"")
    try:
        return dict(parse(text).value) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise unreadable(str(path), error) from error


def unreadable(name: str, error: json.JSONDecodeError) -> GuardsError:
    return GuardsError(f"{name}:{error.lineno}: not valid JSON ({error.msg}). Fix it, then run this again.")


@dataclass
class Node:
    """A value at text[start:end]. As a member of an object it begins at `head`, with its `key`."""

    start: int
    end: int
    value: Any
    head: int
    key: str | None = None
    comma: int | None = None  # the position of the comma after it
    children: list[Node] = field(default_factory=list)

    def get(self, key: str) -> Node | None:
        """Return the member named `key`. Of two with one key, JSON readers keep the last."""
        return next((child for child in reversed(self.children) if child.key == key), None)


def parse(text: str) -> Node:
    """Return the object in `text` with the position of each value, for editing. Raises json.JSONDecodeError."""
    try:
        loads(text)
        text = _blank_out(_COMMENT, text)
        root = _locate(text, _skip_space(text, 0))
    except RecursionError as error:
        raise json.JSONDecodeError("Nested too deeply", text, 0) from error
    if not isinstance(root.value, dict):
        raise json.JSONDecodeError("Expecting an object", text, root.start)
    return root


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def _locate(text: str, start: int) -> Node:
    """Build the node that begins at `start` of a text that is known to be valid."""
    if text[start] not in "{[":
        value, end = _DECODER.raw_decode(text, start)
        return Node(start, end, value, start)
    is_object = text[start] == "{"
    children = []
    at = _skip_space(text, start + 1)
    while text[at] not in "}]":
        child = _locate_member(text, at) if is_object else _locate(text, at)
        children.append(child)
        at = _skip_space(text, child.end)
        if text[at] == ",":
            child.comma = at
            at = _skip_space(text, at + 1)
    value = {child.key: child.value for child in children} if is_object else [child.value for child in children]
    return Node(start, at + 1, value, start, children=children)


def _locate_member(text: str, head: int) -> Node:
    key, end = _DECODER.raw_decode(text, head)
    colon = _skip_space(text, end)
    member = _locate(text, _skip_space(text, colon + 1))
    member.head = head
    member.key = key
    return member
