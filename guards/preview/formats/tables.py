"""Compares tables by row key and column, for CSV and for a workbook's sheets."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Any

from guards.core.text import pluralize
from guards.preview.formats.base import FormatError
from guards.preview.formats.description import ContentChange, Description
from guards.preview.formats.matching import align, is_reordered, matched, pair_by
from guards.preview.formats.values import ABSENT, RawValue, quote_if_padded, truncate

MAX_CELLS = 1_500_000
_TYPE_NAME = re.compile(r"(?:u?int(?:eger|\d+)?|long|float|double|number|str(?:ing)?|bool(?:ean)?)(?:\[\]|\?)?", re.I)
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
Row = list[Any]  # a cell is a string, or something that `str` shows


@dataclass(slots=True)
class Column:
    at: int
    name: str  # "" if the header gives it none
    label: str


@dataclass(slots=True)
class Table:
    above: list[Row]  # a title over the header
    columns: list[Column]
    rows: list[Row]  # all of one width

    @property
    def size_text(self) -> str:
        return f"{pluralize(len(self.rows), 'row')}, {pluralize(len(self.columns), 'column')}"

    def cells(self, column: Column) -> tuple[str, ...]:
        return tuple(str(row[column.at]) for row in self.rows)


def build_table(rows: list[Row]) -> Table:
    """Find the title and the header in a list of non-empty rows."""
    width = max(map(len, rows), default=0)
    if rows and _used_width(rows[0]) < width:
        width = max(map(_used_width, rows))
    if width * len(rows) > MAX_CELLS:
        raise FormatError(f"it has over {MAX_CELLS:,} cells")
    if set(map(len, rows)) != {width}:
        rows = [(row + [""] * width)[:width] for row in rows]
    start = next((at for at, row in enumerate(rows[:20]) if width - row.count("") > 1), 0)
    names = tuple(map(str, rows[start])) if rows else ()
    if _is_named_by_second_row(rows[start : start + 12]):
        start += 1
        names = _two_row_names(names, tuple(map(str, rows[start])))
        return Table(rows[:start], _columns(names), rows[start + 1 :])
    if _is_header(names):
        return Table(rows[:start], _columns(names), rows[start + 1 :])
    return Table(rows[:start], _columns(("",) * width), rows[start:])


def _is_named_by_second_row(rows: list[Row]) -> bool:
    """Return whether the first row only groups the columns or gives their types, and the second names them."""
    if len(rows) < 3 or any(map(_NUMBER.fullmatch, map(str, rows[1]))):
        return False
    if len(set(_names(rows[0]))) >= len(_names(rows[1])):
        return False
    if len(_names(rows[0])) * 2 <= len(_names(rows[1])) and len(rows[0]) > 2:
        return True
    # One blank or repeated name is common in a single header row. Words over a column of numbers are not data.
    columns = zip(*rows[1:], strict=True)
    return any(name != "" and all(_NUMBER.fullmatch(str(cell)) for cell in cells) for name, *cells in columns)


def _names(row: Row) -> list[str]:
    return [name for name in map(str, row) if name and not _TYPE_NAME.fullmatch(name)]


def _two_row_names(groups: tuple[str, ...], names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the second row's names. One that is blank or repeated takes the name of the group above it."""
    combined = []
    group = ""
    for above, name in zip(groups, names, strict=True):
        group = above or group
        combined.append(f"{group} {name}".strip() if name and names.count(name) > 1 else name or above)
    return tuple(combined)


def _used_width(row: Row) -> int:
    width = len(row)
    while width and row[width - 1] == "":
        width -= 1
    return width


@lru_cache(64)
def _is_header(names: tuple[str, ...]) -> bool:
    """Return whether a row names columns: with words, years, or numbers that count up, such as levels."""
    numbers = [float(name) for name in names if _NUMBER.fullmatch(name)]
    if not numbers:
        return True
    if _NUMBER.fullmatch(names[0]):
        return False
    counts_up = len(numbers) > 2 and numbers == [numbers[0] + step for step in range(len(numbers))]
    return counts_up or all(1900 < number < 2200 for number in numbers)


@lru_cache(64)
def _columns(names: tuple[str, ...]) -> list[Column]:
    seen: dict[str, int] = {}
    found = []
    for at, name in enumerate(names):
        seen[name] = seen.get(name, 0) + 1
        if not name:
            label = f"column {at + 1}"
        elif seen[name] > 1:
            label = f"{quote_if_padded(name)} ({seen[name]})"
        else:
            label = quote_if_padded(name)
        found.append(Column(at, name, label))
    return found


def compare(description: Description, old: Table, new: Table, owner: str = "") -> None:
    """Add two tables' differences to `description`. `owner` is a prefix for their locations."""
    known = len(description.changes)
    if old.above != new.above:
        _report_title(description, owner, _title(old), _title(new))
    if old.columns == new.columns:
        pairs = []
        before = old
        after = new
    else:
        pairs = pair_columns(old, new)
        for was, now in pairs:
            _report_column(description, owner, was, now, new if now else old)
        shared = sorted(matched(pairs), key=lambda pair: pair[1].at)
        before = _select_columns(old, [column for column, _ in shared])
        after = _select_columns(new, [column for _, column in shared])
    _compare_rows(description, owner, (old, new), (before, after))
    if len(description.changes) == known:
        _report_order(description, owner, before.rows != after.rows, is_reordered(pairs, new.columns))


def _compare_rows(
    description: Description, owner: str, whole: tuple[Table, Table], shared: tuple[Table, Table]
) -> None:
    """Compare rows by the columns that both sides have. An added or removed row is shown whole."""
    old, new = whole
    before, after = shared
    for label, was, now in _pair_rows(before.rows, after.rows, after.columns):
        if was is not None and now is not None:
            _report_cells(description, owner + label, after.columns, before.rows[was], after.rows[now])
        elif now is not None:
            _report_row(description, f"{owner}row {label}", "added", new.rows[now])
        elif was is not None:
            _report_row(description, f"{owner}row {label}", "removed", old.rows[was])


def _report_title(description: Description, owner: str, old: str, new: str) -> None:
    if old != new:
        description.add_value(owner + "title", old or ABSENT, new or ABSENT)


def _title(table: Table) -> str:
    return " / ".join(", ".join(str(cell) for cell in row if cell != "") for row in table.above)


def _select_columns(table: Table, columns: list[Column]) -> Table:
    return Table(table.above, columns, [[row[column.at] for column in columns] for row in table.rows])


def pair_columns(old: Table, new: Table) -> list[tuple[Column | None, Column | None]]:
    """Pair columns by name, using their cells to tell equal names apart and to find renamed ones."""
    cells = {id(column): table.cells(column) for table in (old, new) for column in table.columns}
    return pair_by(
        old.columns,
        new.columns,
        lambda column: (column.name, cells[id(column)]),
        lambda column: (column.name, cells[id(column)][:1]),
        lambda column: (column.name, cells[id(column)][-1:]),
        lambda column: column.name,
        lambda column: cells[id(column)] or None,
        lambda column: column.at,
    )


def _report_column(description: Description, owner: str, old: Column | None, new: Column | None, table: Table) -> None:
    if old and new:
        if old.name != new.name:
            description.add_text(f"{owner}column {old.label.removeprefix('column ')}", f"renamed to {new.label}")
    elif column := old or new:
        parts = [f"{row[0]}: {row[column.at]}" for row in table.rows[:200] if row[column.at] != ""]
        description.add_text(
            f"{owner}column {column.label.removeprefix('column ')}", "added" if new else "removed", parts=parts
        )


def _report_row(description: Description, where: str, verb: str, row: Row) -> None:
    values = ", ".join(map(str, row[: _used_width(row)]))
    change = ContentChange(where, f"{verb} ({truncate(values)})", f"a row {verb}")
    if verb == "added":
        change.new = RawValue(values)
    else:
        change.old = RawValue(values)
    description.add(change)


def _report_cells(description: Description, row: str, columns: list[Column], old: Row, new: Row) -> None:
    for column, before, after in zip(columns, old, new, strict=True):
        if before == after:
            continue
        if type(before) is type(after) and str(before) == str(after) and str(after).startswith("="):
            description.add_text(
                f"{row}.{column.label}", f"is still {after}, which now reads other cells", column.label
            )
        else:
            description.add_value(f"{row}.{column.label}", _cell(before), _cell(after), column.label)


def _cell(cell: Any) -> Any:
    return RawValue(quote_if_padded(cell)) if isinstance(cell, str) else cell


def _report_order(description: Description, owner: str, of_rows: bool, of_columns: bool) -> None:
    moved = [name for name, has_moved in (("rows", of_rows), ("columns", of_columns)) if has_moved]
    if moved:
        description.add_text(owner.removesuffix(" > "), f"only the order of the {' and '.join(moved)} changed")


def _pair_rows(old: list[Row], new: list[Row], columns: list[Column]) -> Iterator[tuple[str, int | None, int | None]]:
    """Yield the rows that differ, paired by an id column, by the first few columns, or else by position."""
    for key in _possible_keys(columns):
        before = _by_key(old, key)
        after = _by_key(new, key)
        if len(before) == len(old) and len(after) == len(new):
            for name in before | after:
                was = before.get(name)
                now = after.get(name)
                if was is None or now is None or old[was] != new[now]:
                    yield _row_label(name), was, now
            return
    yield from _pair_rows_by_index(old, new)


def _possible_keys(columns: list[Column]) -> Iterator[Sequence[int]]:
    for at, column in enumerate(columns):
        if column.name.lower() in ("id", "key", "uuid"):
            yield [at]
    if columns:
        yield [0]
    for count in range(2, min(4, len(columns))):
        yield range(count)


def _by_key(rows: list[Row], key: Sequence[int]) -> dict[Any, int]:
    return dict(zip(map(itemgetter(*key), rows), range(len(rows)), strict=True))


def _row_label(key: Any) -> str:
    cells = key if type(key) is tuple else [key]
    return "/".join(truncate(quote_if_padded(str(cell)), 60) for cell in cells)


def _pair_rows_by_index(old: list[Row], new: list[Row]) -> Iterator[tuple[str, int | None, int | None]]:
    before = list(map(repr, old))
    after = list(map(repr, new))
    if Counter(before) == Counter(after):
        return
    for was, now in align(before, after):
        at, rows = (was or 0, old) if now is None else (now, new)
        yield " ".join([f"#{at + 1}", *map(str, rows[at][:1])]), was, now
