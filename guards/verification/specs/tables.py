"""Reads the rows of all Markdown tables in a spec."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# People indent tables, and put them straight after a tag such as <details>.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BAR = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class SpecRow:
    headings: tuple[str, ...]
    cells: tuple[str, ...]

    @property
    def given(self) -> str:
        return self.cells[0]

    @property
    def action(self) -> str:
        return self.cells[1] if len(self.cells) > 2 else ""

    @property
    def expect(self) -> str:
        rest = self.cells[2:] or self.cells[1:]
        return " | ".join(filter(None, rest))

    def by_column(self) -> dict[str, str]:
        """Return the cells by their headings. Cells that share a heading, or lie beyond the last one, are joined."""
        columns: dict[str, list[str]] = {}
        for heading, cell in zip_longest(self.headings, self.cells, fillvalue=self.headings[-1]):
            columns.setdefault(heading, []).append(cell)
        return {heading: " | ".join(cells) for heading, cells in columns.items()}

    def __str__(self) -> str:
        pairs = zip_longest(self.headings, self.cells, fillvalue="")
        return " | ".join(f"{heading}: {cell}".removeprefix(": ") for heading, cell in pairs)


def rows(body: str) -> list[SpecRow]:
    text = _COMMENT.sub(_strip_closed_comment, body)
    lines = text.split("\n")
    found = []
    for table in SyntaxTreeNode(_MARKDOWN.parse(text)).walk():
        if table.type == "table":
            found += _rows_of(table, lines)
    return found


def _strip_closed_comment(comment: re.Match[str]) -> str:
    return "" if comment[0].endswith("-->") else comment[0]


def _rows_of(table: SyntaxTreeNode, lines: list[str]) -> list[SpecRow]:
    head, *body = [node for node in table.walk() if node.type == "tr"]
    headings = _cells(head)
    found = []
    for node in body:
        line = lines[node.map[0]] if node.map else ""
        cells = _cells(node) + _extra_cells(line, len(headings))
        if "|" in line and any(cells):  # to Markdown, a sentence right under a table is one more row
            found.append(SpecRow(headings, cells))
    return found


def _cells(row: SyntaxTreeNode) -> tuple[str, ...]:
    return tuple(cell.children[0].content for cell in row.children)


def _extra_cells(line: str, width: int) -> tuple[str, ...]:
    """Return the cells beyond the last column, which Markdown drops, as after the bar in `a || b`."""
    cells = _BAR.split(line.lstrip("> \t").removeprefix("|"))
    return tuple(cell.strip() for cell in cells[width:] if cell.strip())
