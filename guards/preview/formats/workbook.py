"""Excel workbooks, by sheet, row key and column. Parts that are not compared in detail are named if they differ."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any
from xml.etree import ElementTree

import openpyxl

from guards.core.text import decode, join_limited, pluralize
from guards.preview.formats import tables, xml_data
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import Description
from guards.preview.formats.matching import align_all, is_reordered, matched, pair_by
from guards.preview.formats.values import NamedRef
from guards.preview.formats.workbook_formulas import Formula, IndexMap, SheetMove

_MAX_UNPACKED_BYTES = 64 << 20
_LOOKS_TYPED = re.compile(r"-?[0-9]+(?:\.[0-9]+)?|TRUE|FALSE|=.*|[0-9]{4}-[0-9]{2}-[0-9]{2}.*")
# Strict Open XML differs from the usual kind in its namespaces, and openpyxl finds no cells under those.
_STRICT_NAMESPACE = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_USUAL_NAMESPACE = rb"http://schemas.openxmlformats.org/\1/2006/"
_SHEET_DATA = re.compile(r"<((?:\w+:)?sheetData)>.*</\1>", re.DOTALL)
_CELLS = "cell formats, cell positions or saved results"
# Parts of the archive, and elements of a sheet, that hold only the file's history and the state of Excel's window.
_HARMLESS = frozenset(
    """docProps [Content_Types] calcChain printerSettings sheetViews dimension bookViews fileVersion calcPr revisionPtr
    AlternateContent sheets""".split()
)
_PART_NAMES = {
    "sheetData": _CELLS,
    "sharedStrings": _CELLS,
    "cols": "column widths or hidden columns",
    "mergeCells": "merged cells",
    "dataValidations": "data validation",
    "conditionalFormatting": "conditional formatting",
    "definedNames": "named ranges",
    "vbaProject": "macros",
    "media": "pictures",
    "_rels": "links",
}


@dataclass
class Sheet:
    name: str
    state: str
    rows: dict[int, tables.Row]  # those that are not empty, by their number
    table: tables.Table


@dataclass
class Workbook:
    sheets: list[Sheet]
    parts: dict[str, bytes]  # the files in its archive


def read(source: FileContent) -> Workbook:
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:  # zipfile never unpacks more than an entry declares
        if sum(entry.file_size for entry in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise FormatError(f"it unpacks to over {_MAX_UNPACKED_BYTES >> 20} MB, which is too large")
        parts = {name: _STRICT_NAMESPACE.sub(_USUAL_NAMESPACE, archive.read(name)) for name in archive.namelist()}
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(data, read_only=True, keep_links=False)
        sheets = []
        remaining = tables.MAX_CELLS
        for sheet in book.worksheets:
            rows, remaining = _rows(sheet, remaining)
            sheets.append(Sheet(sheet.title, sheet.sheet_state, rows, tables.build_table(list(rows.values()))))
    if not sheets:
        raise FormatError("no worksheet can be found in it")
    return Workbook(sheets, parts)


def _rows(sheet: Any, remaining: int) -> tuple[dict[int, tables.Row], int]:
    """Return a sheet's rows, and how many more cells may be read."""
    sheet.reset_dimensions()  # many programs declare a wrong size
    rows = {}
    for number, cells in enumerate(sheet.iter_rows(), 1):
        remaining -= len(cells) or 1
        if remaining < 0:
            raise FormatError(f"it has over {tables.MAX_CELLS:,} cells")
        row = [_content(cell, number) for cell in cells]
        if any(row):
            rows[number] = row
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
    """Return a formula's text. openpyxl gives array formulas and data tables as objects."""
    if isinstance(value, str):
        return value
    return "{" + (getattr(value, "text", None) or str(dict(value))) + "}"


def summary(book: Workbook) -> str:
    rows = sum(len(sheet.table.rows) for sheet in book.sheets)
    return f"{pluralize(len(book.sheets), 'sheet')}, {pluralize(rows, 'row')}"


def compare(old: Workbook, new: Workbook) -> Description:
    description = Description(no_change_remark="no value or formula changed")
    pairs = pair_by(old.sheets, new.sheets, lambda sheet: sheet.name, lambda sheet: repr(sheet.table.columns))
    _follow_moved_cells(matched(pairs))
    for before, after in pairs:
        if before and after:
            _compare_sheet(description, before, after)
        elif sheet := before or after:
            verb = "added" if after else "removed"
            description.add_text(f"sheet {sheet.name}", f"{verb}, with {sheet.table.size_text}")
    if is_reordered(pairs, new.sheets):
        description.add_minor("", "the order of the sheets changed")
    others = {_PART_NAMES.get(name, name) for name in _changed_parts(old, new) if name not in _HARMLESS}
    if description.changes:  # those account for the cells, and for the archive's links to new sheets
        others -= {_CELLS, "links"} if len(matched(pairs)) < len(pairs) else {_CELLS}
    if others:
        description.add_minor("", f"changed, but not shown in detail: {join_limited(sorted(others), 20)}")
    return description


def _compare_sheet(description: Description, old: Sheet, new: Sheet) -> None:
    if old.name != new.name:
        description.add_text(f"sheet {old.name}", f"renamed to {new.name}")
    if old.state != new.state:
        description.add_value(f"sheet {new.name}", old.state, new.state)
    tables.compare(description, old.table, new.table, f"{new.name} > ")


def _follow_moved_cells(pairs: list[tuple[Sheet, Sheet]]) -> None:
    """Tell each old formula where rows and columns have moved."""
    formulas = {
        old.name: [cell for row in old.rows.values() for cell in row if isinstance(cell, Formula)] for old, _ in pairs
    }
    if not any(formulas.values()):
        return
    moves = {old.name: _sheet_move(old, new) for old, new in pairs}
    for name, own in formulas.items():
        for formula in own:
            formula.follow(moves[name], moves)


def _sheet_move(old: Sheet, new: Sheet) -> SheetMove:
    columns = [(before.at, after.at) for before, after in matched(tables.pair_columns(old.table, new.table))]
    old_numbers, new_numbers = list(old.rows), list(new.rows)
    rows = align_all(_constants(old, [at for at, _ in columns]), _constants(new, [at for _, at in columns]))
    return SheetMove(
        new.name,
        IndexMap((old_numbers[was], new_numbers[now]) for was, now in matched(rows)),
        IndexMap((was + 1, now + 1) for was, now in columns),
    )


def _constants(sheet: Sheet, columns: list[int]) -> list[str]:
    """Return each row's cells in those columns as one text, without formulas."""
    return [
        " ".join(str(row[at]) for at in columns if at < len(row) and not isinstance(row[at], Formula))
        for row in sheet.rows.values()
    ]


def _changed_parts(old: Workbook, new: Workbook) -> Iterator[str]:
    """Yield a name for each file of the archive that differs. For a sheet, yield the elements that differ."""
    for path in old.parts | new.parts:
        before = old.parts.get(path)
        after = new.parts.get(path)
        if before == after:
            continue
        if not re.fullmatch(r"xl/(?:workbook|worksheets/[^/]+)\.xml", path):
            yield "_rels" if path.endswith(".rels") else re.split(r"[0-9]*[/.]", path.removeprefix("xl/"))[0]
        elif before and after:
            was, now = _elements(before), _elements(after)
            yield from (name for name in was | now if was.get(name) != now.get(name))


def _elements(part: bytes) -> dict[str, list[str | bytes]]:
    """Return the top-level elements of a part, by name. The cells are not parsed again, as they are most of it."""
    text = decode(part)
    elements: dict[str, list[str | bytes]] = {}
    if cells := _SHEET_DATA.search(text):
        elements["sheetData"] = [cells[0]]
        text = text[: cells.start()] + text[cells.end() :]
    for element in xml_data.parse(text):
        elements.setdefault(xml_data.local_name(element.tag), []).append(ElementTree.tostring(element))
    return elements
