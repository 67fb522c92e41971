"""Writes YAML with comments, which PyYAML cannot. The layout passes prettier's and yamllint's defaults.

A comment always has a line of its own: before one at the end of a line, prettier wants one space and yamllint two.
"""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

import yaml

from guards.core.text import escape_controls

INDENT = 2
LINE_WIDTH = 80


@dataclass(frozen=True)
class Commented:
    """A value, with a comment for the line above its key or its dash."""

    comment: str
    value: object


def document(fields: Mapping[str, object]) -> str:
    """Return a whole file, with a blank line before each top-level comment."""
    lines = list[str]()
    for key, value in fields.items():
        if lines and isinstance(value, Commented):
            lines.append("")
        lines += _pair(key, value, 0)
    return "\n".join(["---", *lines]) + "\n"


def _pair(key: str, value: object, column: int) -> list[str]:
    if isinstance(value, Commented):
        return [*_comment(value.comment, column), *_pair(key, value.value, column)]
    head = f"{' ' * column}{_scalar(key)}:"
    if isinstance(value, dict):
        return [head, *_mapping(value, column + INDENT)]
    if isinstance(value, list):
        return _sequence(head, value, column + INDENT)
    if not isinstance(value, str):
        return [f"{head} {json.dumps(value)}"]
    if "\n" in value:
        return [f"{head} |", *(" " * (column + INDENT) + line for line in value.splitlines())]
    return [f"{head} {_scalar(value)}"]


def _mapping(fields: Mapping[str, object], column: int) -> list[str]:
    return [line for key, value in fields.items() for line in _pair(key, value, column)]


def _sequence(head: str, items: list[object], column: int) -> list[str]:
    words = [_flow_scalar(item) for item in items if isinstance(item, str)]
    line = f"{head} [{', '.join(words)}]"
    if len(words) == len(items) and len(line) <= LINE_WIDTH and line.isascii():
        return [line]
    return [head, *(line for item in items for line in _item(item, column))]


def _item(item: object, column: int) -> list[str]:
    if isinstance(item, Commented):
        return [*_comment(item.comment, column), *_item(item.value, column)]
    dash = " " * column + "- "
    if isinstance(item, dict):
        first, *rest = _mapping(item, len(dash))
        return [dash + first.lstrip(), *rest]
    return [dash + _scalar(str(item))]


def _comment(text: str, column: int) -> list[str]:
    margin = " " * column + "# "
    lines = textwrap.wrap(escape_controls(text), LINE_WIDTH - len(margin), break_on_hyphens=False)
    return [margin + line for line in lines]


def _flow_scalar(text: str) -> str:
    return _quote(text) if re.search(r"[,\[\]{}?:]", text) else _scalar(text)


def _scalar(text: str) -> str:
    """Return the text as it is if YAML reads it back unchanged, and otherwise in quotes."""
    try:
        is_plain = text.isprintable() and yaml.safe_load(f"key: {text}") == {"key": text}
    except (yaml.YAMLError, ValueError):
        is_plain = False
    return text if is_plain else _quote(text)


def _quote(text: str) -> str:
    """Use double quotes, unless single ones avoid an escape."""
    if not text.isprintable():
        return json.dumps(text)
    if ('"' in text or "\\" in text) and "'" not in text:
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False)
