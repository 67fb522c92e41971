"""Writes YAML with comments, which PyYAML cannot, in a repository's own style.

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
from guards.install.style import Style


@dataclass(frozen=True)
class Noted:
    """A value, with a comment for the line above its key or its dash."""

    note: str
    value: object


def document(fields: Mapping[str, object], style: Style) -> str:
    """A blank line stands before each top-level comment."""
    lines = list[str]()
    for key, value in fields.items():
        if lines and isinstance(value, Noted):
            lines.append("")
        lines += _Writer(style).pair(key, value, 0)
    if style.marks_start:
        lines.insert(0, "---")
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, style: Style) -> None:
        self._style = style

    def pair(self, key: str, value: object, column: int) -> list[str]:
        if isinstance(value, Noted):
            return [*self._comment(value.note, column), *self.pair(key, value.value, column)]
        name = key if self._is_bare(key) else self._quoted(key)
        head = f"{' ' * column}{name}:"
        if isinstance(value, dict):
            return [head, *self._mapping(value, column + self._style.indent)]
        if isinstance(value, list):
            return self._list(head, value, column)
        if isinstance(value, str):
            return self._text(head, value, column + self._style.indent)
        return [f"{head} {json.dumps(value)}"]

    def _mapping(self, fields: Mapping[str, object], column: int) -> list[str]:
        return [line for key, value in fields.items() for line in self.pair(key, value, column)]

    def _text(self, head: str, text: str, column: int) -> list[str]:
        margin = " " * column
        if "\n" in text:
            return [f"{head} |", *(margin + line for line in text.splitlines())]
        return [f"{head} {self._scalar(text)}"]

    def _list(self, head: str, items: list[object], column: int) -> list[str]:
        words = [self._scalar(item, is_in_brackets=True) for item in items if isinstance(item, str)]
        line = f"{head} [{', '.join(words)}]"
        if len(words) == len(items) and len(line) <= self._style.width and line.isascii():
            return [line]
        if self._style.indents_lists:
            column += self._style.indent
        return [head, *(line for item in items for line in self._item(item, column))]

    def _item(self, item: object, column: int) -> list[str]:
        if isinstance(item, Noted):
            return [*self._comment(item.note, column), *self._item(item.value, column)]
        dash = " " * column + "- "
        if isinstance(item, dict):
            first, *rest = self._mapping(item, len(dash))
            return [dash + first.lstrip(), *rest]
        return [dash + self._scalar(str(item))]

    def _comment(self, note: str, column: int) -> list[str]:
        margin = " " * column + "# "
        room = self._style.width - len(margin)
        return [margin + line for line in textwrap.wrap(escape_controls(note), room, break_on_hyphens=False)]

    def _scalar(self, text: str, is_in_brackets: bool = False) -> str:
        would_end_early = is_in_brackets and re.search(r"[,\[\]{}?:]", text)
        if self._style.quotes_all or would_end_early or not self._is_bare(text):
            return self._quoted(text)
        return text

    def _is_bare(self, text: str) -> bool:
        try:
            return text.isprintable() and bool(yaml.safe_load(f"key: {text}") == {"key": text})
        except (yaml.YAMLError, ValueError):
            return False

    def _quoted(self, text: str) -> str:
        """As prettier does, it takes the other quote where that spares an escape."""
        if not text.isprintable():
            return json.dumps(text)
        prefers_single = self._style.quote == "'" or '"' in text or "\\" in text
        if prefers_single and "'" not in text:
            return f"'{text}'"
        return json.dumps(text, ensure_ascii=False)
