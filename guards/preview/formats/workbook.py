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
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import Description
from guards.preview.formats.matching import is_reordered, pair_by
from guards.preview.formats.values import NamedRef

_MAX_UNPACKED_BYTES = 64 << 20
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


def read(source: FileContent) -> list[Sheet]:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:  # zipfile never unpacks more than an entry declares
        if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise FormatError(f"it unpacks to over {_MAX_UNPACKED_BYTES >> 20} MB, which is too large")
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, keep_links=False)
        sheets = []
        remaining = tables.MAX_CELLS
        for sheet in book.worksheets:
            rows, remaining = _rows(sheet, remaining)
            sheets.append(Sheet(sheet.title, sheet.sheet_state, tables.build_table(rows)))
    return sheets


def _rows(sheet: Any, remaining: int) -> tuple[list[tables.Row], int]:
    sheet.reset_dimensions()  # many programs declare a wrong size
    rows = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        remaining -= len(cells) or 1
        if remaining < 0:
            raise FormatError(f"it has over {tables.MAX_CELLS:,} cells")
        row = [_content(cell, number) for cell in cells]
        if any(row):
            rows.append(row)
    return rows, remaining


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
        return NamedRef(f'the text "{value}"', value)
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
    description = Description(
        no_change_remark="no value or formula changed; styles, layout, charts and notes are not compared"
    )
    pairs = pair_by(old, new, lambda sheet: sheet.name, lambda sheet: repr(sheet.table.columns))
    for before, after in pairs:
        if before and after:
            _compare_sheet(description, before, after)
        elif sheet := before or after:
            description.add_text(
                f"sheet {sheet.name}", f"{'added' if after else 'removed'}, with {sheet.table.size_text}"
            )
    if is_reordered(pairs, new):
        description.add_text("", "the order of the sheets changed")
    return description


def _compare_sheet(description: Description, old: Sheet, new: Sheet) -> None:
    if old.name != new.name:
        description.add_text(f"sheet {old.name}", f"renamed to {new.name}")
    if old.state != new.state:
        description.add_value(f"sheet {new.name}", old.state, new.state)
    known = len(description.changes)
    tables.compare(description, old.table, new.table, f"{new.name} > ")
    if len(description.changes) == known and old.table != new.table:
        description.add_text(f"sheet {new.name}", "cells moved")
