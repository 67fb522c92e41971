"""Compares nested data key by key, and lists of records by their id."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from guards.core.text import counted
from guards.preview.formats.base import ONLY_FORMATTING, Description, Table

_ID_KEYS = ("id", "ID", "Id", "_id", "uid", "uuid", "guid", "key", "name", "slug", "code")
_LONGEST_ALIGNED = 2000
ABSENT: Any = object()
Difference = tuple[str, Any, Any]


def summary(content: Any) -> str:
    if isinstance(content, dict | list):
        return counted(len(content), "key" if isinstance(content, dict) else "item")
    return "one value"


def compare(old: Any, new: Any, has_flags: bool = True) -> Description:
    found = list(differences("", old, new, has_flags))
    rows = ([path, shown(before), shown(after)] for path, before, after in found[:500])
    views = [Table(["Key", "Before", "After"], rows)] if found else []
    return Description([worded(*each) for each in found] or [ONLY_FORMATTING], [*views])


def worded(path: str, old: Any, new: Any) -> str:
    path = path or "the value"
    if old is ABSENT or new is ABSENT:
        return f"{path}: added, {shown(new)}" if old is ABSENT else f"{path}: removed, was {shown(old)}"
    before, after = shown(old), shown(new)
    if before == after and isinstance(old, str) and isinstance(new, str):  # they differ beyond what is shown
        start = max(0, len(os.path.commonprefix([old, new])) - 20)
        before, after = "..." + shown(old[start:]), "..." + shown(new[start:])
    return f"{path}: {before} -> {after}"


def shown(value: Any, depth: int = 0) -> str:
    if value is ABSENT:
        return ""
    if isinstance(value, dict):
        text = (
            "{"
            + ("..." if depth > 1 else ", ".join(f"{key}: {shown(value[key], depth + 1)}" for key in list(value)[:12]))
            + "}"
        )
    elif isinstance(value, list):
        text = "[" + ("..." if depth > 1 else ", ".join(shown(each, depth + 1) for each in value[:40])) + "]"
    elif isinstance(value, str):
        is_clear = value[:1].isalpha() and value == value.strip() and value not in ("true", "false", "null")
        text = value if is_clear else f'"{value}"'
    else:
        text = "null" if value is None else str(value).lower()
    return text if len(text) <= 100 else text[:97] + "..."


def differences(path: str, old: Any, new: Any, has_flags: bool = True) -> Iterator[Difference]:
    """To Python, true equals 1. Without `has_flags`, equal values are spared a second look."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            before, after = old.get(key, ABSENT), new.get(key, ABSENT)
            if before != after or (has_flags and repr(before) != repr(after)):
                yield from differences(f"{path}.{key}" if path else str(key), before, after, has_flags)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _in_lists(path, old, new)
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, old, new


def _in_lists(path: str, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    records = [[each for each in side if each is not None] for side in (old, new)]  # RPG Maker leaves gaps
    for key in _ID_KEYS if any(records) and all(isinstance(each, dict) for side in records for each in side) else ():
        before, after = (_by_id(side, key) for side in records)
        if [len(before), len(after)] == list(map(len, records)):
            yield from differences(path, before, after)
            orders = [name for name in before if name in after], [name for name in after if name in before]
            if orders[0] != orders[1]:
                yield f"the order of {path or 'the records'}", *orders
            return
    for start, end, new_start, new_end in aligned(old, new):
        for step in range(max(end - start, new_end - new_start)):
            before = old[start + step] if start + step < end else ABSENT
            after = new[new_start + step] if new_start + step < new_end else ABSENT
            yield from differences(f"{path}[{(start if after is ABSENT else new_start) + step}]", before, after)


def _by_id(records: list[dict[str, Any]], key: str) -> Any:
    return {str(each[key]): each for each in records if isinstance(each.get(key), str | int)}


def aligned(old: list[Any], new: list[Any]) -> list[tuple[int, int, int, int]]:
    """The stretches that may differ, so that one inserted item does not show as a change to all that follow."""
    if len(old) == len(new) or max(len(old), len(new)) > _LONGEST_ALIGNED:
        return [(0, len(old), 0, len(new))]
    import difflib

    steps = difflib.SequenceMatcher(None, list(map(repr, old)), list(map(repr, new))).get_opcodes()
    return [step[1:] for step in steps if step[0] != "equal"]
