"""Excel rewrites a formula when the cells that it uses move. This tells such a rewrite from an edit."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from openpyxl.utils import column_index_from_string, get_column_letter

_CELL = r"\$?[A-Z]{1,3}\$?[0-9]+"
_RANGE = rf"{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?[0-9]+:\$?[0-9]+"
_REFERENCE = re.compile(rf""""[^"]*"|(?<![\w.])(?:(?P<sheet>'(?:[^']|'')+'|[\w.]+)!)?(?P<range>{_RANGE})(?![\w(!])""")
_RELATIVE_ROW = re.compile(r"(?<=[A-Z])[0-9]+")


class IndexMap:
    """Where rows or columns have moved. One that is not listed has moved with the nearest one before it."""

    def __init__(self, pairs: Iterable[tuple[int, int]]) -> None:
        self._pairs = sorted([(0, 0), *pairs])

    def __call__(self, index: int) -> int:
        old, new = self._pairs[bisect_right(self._pairs, index, key=lambda pair: pair[0]) - 1]
        return index + new - old


@dataclass(frozen=True)
class SheetMove:
    name: str  # the sheet's new name
    rows: IndexMap
    columns: IndexMap


class Formula:
    """Equal to a formula that reads the same cells, as when Excel has rewritten it."""

    def __init__(self, text: str, row: int) -> None:
        self.text = text
        self._row = row
        self._moved = _REFERENCE.sub(_unquote_sheet, text)
        self._relative = self._with_relative_rows(self._moved)
        self._with_same_ranges = self._moved

    def follow(self, own: SheetMove, sheets: Mapping[str, SheetMove]) -> None:
        """Work out how this formula reads after the moves of its own sheet and of the others, by their old names."""
        self._moved = _REFERENCE.sub(lambda found: _move(found, own, sheets, with_rows=True), self.text)
        # A range of rows means the same when the rows in it are sorted.
        self._with_same_ranges = _REFERENCE.sub(lambda found: _move(found, own, sheets, ":" not in found[0]), self.text)
        # Sorting keeps a formula's distance to the rows that it uses, wherever those rows go.
        self._relative = self._with_relative_rows(
            _REFERENCE.sub(lambda found: _move(found, own, sheets, bool(found["sheet"])), self.text)
        )

    def _with_relative_rows(self, text: str) -> str:
        def rewrite(found: re.Match[str]) -> str:
            if found["sheet"] or not found["range"]:
                return found[0]
            return _RELATIVE_ROW.sub(lambda row: f"[{int(row[0]) - self._row}]", found[0])

        return _REFERENCE.sub(rewrite, text)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Formula):
            return False
        return (
            self._moved == other._moved
            or self._with_same_ranges == other._with_same_ranges
            or self._relative == other._relative
        )

    def __hash__(self) -> int:
        return hash(self._relative)

    def __repr__(self) -> str:
        return self._relative

    def __str__(self) -> str:
        return self.text


def _sheet_name(found: re.Match[str]) -> str:
    return (found["sheet"] or "").strip("'").replace("''", "'")


def _unquote_sheet(found: re.Match[str]) -> str:
    return f"{_sheet_name(found)}!{found['range']}" if found["sheet"] else found[0]


def _move(found: re.Match[str], own: SheetMove, sheets: Mapping[str, SheetMove], with_rows: bool) -> str:
    move = sheets.get(_sheet_name(found)) if found["sheet"] else own
    if not found["range"] or move is None:
        return _unquote_sheet(found)
    cells = re.sub(
        "[A-Z]+", lambda at: get_column_letter(move.columns(column_index_from_string(at[0]))), found["range"]
    )
    if with_rows:
        cells = re.sub("[0-9]+", lambda at: str(move.rows(int(at[0]))), cells)
    return f"{move.name}!{cells}" if found["sheet"] else cells
