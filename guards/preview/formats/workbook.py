"""Excel workbooks, by sheet, row key and column. A formula is compared as it is written."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any

import openpyxl

from guards.core.text import pluralize
from guards.preview.formats import tables
from guards.preview.formats.base import Source, UnreadableError
from guards.preview.formats.description import Description
from guards.preview.formats.matching import is_reordered, paired
from guards.preview.formats.values import Named

_LARGEST_UNPACKED = 64 << 20
_RELATIVE_ROW = re.compile(r'"[^"]*"|(?<![\w.])(\$?[A-Z]{1,3})([0-9]+)(?![\w(])')
_LOOKS_TYPED = re.compile(r"-?[0-9]+(?:\.[0-9]+)?|TRUE|FALSE|=.*|[0-9]{4}-[0-9]{2}-[0-9]{2}.*")


class Formula:
    """Excel rewrites =B3*2 as =B4*2 when its row moves down. That is the same formula."""

    def __init__(self, text: str, row: int) -> None:
        self.text = text
        self.relative = _RELATIVE_ROW.sub(lambda at: f"{at[1]}[{int(at[2]) - row}]" if at[1] else at[0], text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Formula) and (self.text == other.text or self.relative == other.relative)

    def __hash__(self) -> int:
        return hash(self.relative)

    def __repr__(self) -> str:
        return self.relative

    def __str__(self) -> str:
        return self.text


@dataclass
class Sheet:
    name: str
    state: str
    table: tables.Table


def read(source: Source) -> list[Sheet]:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:  # zipfile never unpacks more than an entry declares
        if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_UNPACKED:
            raise UnreadableError(f"it unpacks to over {_LARGEST_UNPACKED >> 20} MB, which is too large")
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, keep_links=False)
        sheets = []
        room = tables.MOST_CELLS
        for sheet in book.worksheets:
            rows, room = _rows(sheet, room)
            sheets.append(Sheet(sheet.title, sheet.sheet_state, tables.table_of(rows)))
    return sheets


def _rows(sheet: Any, room: int) -> tuple[list[tables.Row], int]:
    sheet.reset_dimensions()  # many programs declare a wrong size
    rows = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        room -= len(cells) or 1
        if room < 0:
            raise UnreadableError(f"it has over {tables.MOST_CELLS:,} cells")
        row = [_content(cell, number) for cell in cells]
        if any(row):
            rows.append(row)
    return rows, room


def _content(cell: Any, row: int) -> Any:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "f":
        return Formula(_formula_text(value), row)
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).removesuffix(".0")


def _text(value: str) -> Any:
    if _LOOKS_TYPED.fullmatch(value):
        return Named(f'the text "{value}"', value)
    return value


def _formula_text(value: Any) -> str:
    """An array formula and a data table are objects."""
    if isinstance(value, str):
        return value
    return "{" + (getattr(value, "text", None) or str(dict(value))) + "}"


def summary(sheets: list[Sheet]) -> str:
    rows = sum(len(sheet.table.rows) for sheet in sheets)
    return f"{pluralize(len(sheets), 'sheet')}, {pluralize(rows, 'row')}"


def compare(old: list[Sheet], new: list[Sheet]) -> Description:
    told = Description(otherwise="no value or formula changed; styles, layout, charts and notes are not compared")
    pairs = paired(old, new, lambda sheet: sheet.name, lambda sheet: repr(sheet.table.columns))
    for before, after in pairs:
        if before and after:
            _compare_sheet(told, before, after)
        elif sheet := before or after:
            told.say(f"sheet {sheet.name}", f"{'added' if after else 'removed'}, with {sheet.table.extent}")
    if is_reordered(pairs, new):
        told.say("", "the order of the sheets changed")
    return told


def _compare_sheet(told: Description, old: Sheet, new: Sheet) -> None:
    if old.name != new.name:
        told.say(f"sheet {old.name}", f"renamed to {new.name}")
    if old.state != new.state:
        told.value(f"sheet {new.name}", old.state, new.state)
    known = len(told.changes)
    tables.compare(told, old.table, new.table, f"{new.name} > ")
    if len(told.changes) == known and old.table != new.table:
        told.say(f"sheet {new.name}", "cells moved")
