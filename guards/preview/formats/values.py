"""The values that formats compare, beside JSON's own, and how each is put into words."""

from __future__ import annotations

import os
import re
import unicodedata
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

ABSENT: Any = object()
MAX_VALUE_CHARS = 100
_INVISIBLE = re.compile("[\xad\u200b-\u200d\u2060\ufeff]")
_CONTEXT_CHARS = 30  # of what two long texts have in common, before the place where they differ


class RawValue(NamedTuple):
    """A word that is no string, such as YAML's unquoted NO or Godot's Vector2(1, 2). A tuple hashes fastest."""

    text: str

    def __str__(self) -> str:
        return self.text


class NamedRef:
    """A reference. It is compared by what it points at, and shown by that thing's name."""

    __slots__ = ("key", "name")

    def __init__(self, key: str, name: str) -> None:
        self.key = key
        self.name = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NamedRef) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<{self.key}>"

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Tagged:
    """A value with a type in front of it."""

    tag: str
    value: Any


def truncate(text: str, limit: int = MAX_VALUE_CHARS) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - 3] + "..."


def quote_if_padded(text: str) -> str:
    """A name or a cell, in quotes if its ends could not be seen otherwise."""
    if not text:
        return "(empty)"
    if text != text.strip():
        return f'"{text}"'
    return text


def format_value(value: Any, limit: int = MAX_VALUE_CHARS, depth: int = 0) -> str:
    if isinstance(value, str):
        text = _string(value)
    elif isinstance(value, dict | list):
        text = _collection(value, limit, depth)
    elif isinstance(value, Tagged):
        text = f"{value.tag} {format_value(value.value, limit, depth)}"
    elif isinstance(value, bool):
        text = str(value).lower()
    elif value is None:
        text = "null"
    else:
        text = str(value)
    return truncate(text, limit)


def _string(text: str) -> str:
    if text[:1].isalpha() and text == text.strip() and text not in ("true", "false", "null"):
        return text
    return f'"{text}"'


def _collection(value: dict[Any, Any] | list[Any], limit: int, depth: int) -> str:
    if depth > 1 and value:
        inside = ["..."]
    elif isinstance(value, dict):
        inside = [f"{key}: {format_value(each, limit, depth + 1)}" for key, each in islice(value.items(), 40)]
    else:
        inside = [format_value(each, limit, depth + 1) for each in value[:40]]
    if depth <= 1 and len(value) > 40:
        inside.append("...")
    if isinstance(value, dict):
        return "{" + ", ".join(inside) + "}"
    return "[" + ", ".join(inside) + "]"


def format_pair(old: Any, new: Any, limit: int = MAX_VALUE_CHARS) -> tuple[str, str]:
    """Two values that differ, in words that differ too."""
    before = format_value(old, 1 << 30)
    after = format_value(new, 1 << 30)
    if before == after:
        before = _disambiguate(old, before)
        after = _disambiguate(new, after)
    elif not (before + after).isascii() and _normalize_lookalikes(before) == _normalize_lookalikes(after):
        before = before.encode("ascii", "backslashreplace").decode()
        after = after.encode("ascii", "backslashreplace").decode()
    if max(len(before), len(after)) > limit:
        common = len(os.path.commonprefix([before, after]))
        if common > limit // 2:
            before = "..." + before[common - _CONTEXT_CHARS :]
            after = "..." + after[common - _CONTEXT_CHARS :]
    return truncate(before, limit), truncate(after, limit)


def _normalize_lookalikes(text: str) -> str:
    """A no-break space looks like a space, and a letter with its accent like the two apart."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\xa0", " ").replace("\u202f", " ")


def _disambiguate(value: Any, text: str) -> str:
    if isinstance(value, NamedRef):
        return f"{text} ({value.key})"
    if isinstance(value, str):
        return f'"{value}"'
    return text
