"""The types of value that formats compare besides JSON's, and how values are shown as text."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any, NamedTuple

MAX_VALUE_CHARS = 100
_PLAIN_DEFAULTS = frozenset(["", "none", "null", "false", "0", "0.0", "-0", "1", "1.0", "-1"])
_INVISIBLE = re.compile("[\xad\u200b-\u200d\u2060\ufeff]")
_CONTEXT_CHARS = 30  # of what two long texts have in common, before the place where they differ


class _Absent(Enum):
    ABSENT = "absent"


ABSENT: Any = _Absent.ABSENT  # the value on the side that lacks a key; None would be JSON's null


class RawValue(NamedTuple):
    """A value that is not a string, kept as written: YAML's unquoted NO, Godot's Vector2(1, 2)."""

    text: str

    def __str__(self) -> str:
        return self.text


class NamedRef:
    """A reference that is compared by `key` and shown by `name`. A costly name can be given as a function."""

    __slots__ = ("key", "name")

    def __init__(self, key: str, name: str | Callable[[], str]) -> None:
        self.key = key
        self.name = name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NamedRef) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"<{self.key}>"

    def __str__(self) -> str:
        if callable(self.name):
            self.name = self.name()
        return self.name


@dataclass(frozen=True, slots=True)
class Tagged:
    """A value with a type in front of it."""

    tag: str
    value: Any


def is_plain_default(value: Any) -> bool:
    """Return whether a value is empty, off, 0, 1 or -1, or consists of such values, as most defaults do."""
    if isinstance(value, dict):
        return all(is_plain_default(each) for key, each in value.items() if key != "serializedVersion")
    if isinstance(value, list):
        return all(map(is_plain_default, value))
    return not isinstance(value, NamedRef) and str(value).lower() in _PLAIN_DEFAULTS


def truncate(text: str, limit: int = MAX_VALUE_CHARS) -> str:
    if len(text) <= limit:
        return text
    return text[: limit - 3] + "..."


def quote_if_padded(text: str) -> str:
    """Return a name or a cell, in quotes if it starts or ends with white space."""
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
    """Format two different values so that the difference can be seen."""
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
    """Normalize what looks the same: a no-break space and a space, composed and decomposed accents."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\xa0", " ").replace("\u202f", " ")


def _disambiguate(value: Any, text: str) -> str:
    if isinstance(value, NamedRef):
        return f"{text} ({value.key})"
    if isinstance(value, str):
        return f'"{value}"'
    return text
