"""Tables by row key and column, whatever the separator or encoding."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, zip_longest

from guards.core.text import counted, decode
from guards.preview.formats import keyed
from guards.preview.formats.base import ONLY_FORMATTING, Description, Table

_MOST_CELLS = 1_500_000
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
Row = list[str]


@dataclass
class Sheet:
    columns: dict[str, int]
    rows: list[Row]
    title: str  # what stands above the header

    def cell(self, row: Row, column: str) -> str:
        return row[self.columns[column]] if self.columns.get(column, len(row)) < len(row) else ""

    def by_key(self, key: list[str]) -> dict[str, Row]:
        places = [self.columns[column] for column in key]
        if len(places) == 1 and min(map(len, self.rows), default=0) > places[0]:
            return {row[places[0]]: row for row in self.rows}
        return {"/".join([self.cell(row, column) for column in key]): row for row in self.rows}


def read(data: bytes) -> Sheet:
    text = decode(data).rstrip("\x1a\0")
    named = re.match(r'"?sep=(.)"?\n', text)  # Excel's way to name the separator
    text = text[named.end() :] if named else text
    present = [named[1]] if named else [each for each in ",;\t|" if each in text] or [","]
    separator = max(present, key=lambda each: _fit(text, each)) if present[1:] else present[0]
    if text.count(separator) > _MOST_CELLS:
        raise OverflowError
    rows = [
        row
        for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        if "".join(row).strip()
    ]
    width = max([len(row) if row[-1] else max(at for at, cell in enumerate(row, 1) if cell) for row in rows])
    above = next((at for at, row in enumerate(rows[:20]) if sum(map(bool, row)) > 1), 0)
    title, rows = " / ".join("".join(row) for row in rows[:above]), rows[above:]
    rows = rows if _is_a_header(rows[0]) else [[], *rows]
    columns: dict[str, int] = {}
    for at, name in zip_longest(range(width), rows[0][:width], fillvalue=""):
        name = name.strip()
        columns[name if name and name not in columns else f"column {len(columns) + 1}"] = int(at)
    return Sheet(columns, rows[1:], title)


def _is_a_header(row: Row) -> bool:
    """Columns are named by words, years, or numbers that count up, such as levels."""
    numbers = [float(cell) for cell in row if _NUMBER.fullmatch(cell)]
    counts_up = len(numbers) > 2 and all(one + 1 == other for one, other in zip(numbers, numbers[1:], strict=False))
    is_labelled = not _NUMBER.fullmatch(row[0]) and (counts_up or all(1900 < each < 2200 for each in numbers))
    return not numbers or is_labelled


def _fit(text: str, separator: str) -> tuple[bool, int, int]:
    """The right separator gives several columns, and equally many in most rows."""
    try:
        rows = csv.reader(io.StringIO(text[:50_000]), delimiter=separator)
        widths = [len(row) for row in islice(rows, 30) if "".join(row).strip()] or [0]
    except csv.Error:
        return False, 0, 0
    return max((width > 1, widths.count(width), width) for width in widths)


def summary(sheet: Sheet) -> str:
    return f"{counted(len(sheet.rows), 'row')}, {counted(len(sheet.columns), 'column')}"


def compare(old: Sheet, new: Sheet) -> Description:
    details = (
        [] if old.title == new.title else [keyed.worded("title", old.title or keyed.ABSENT, new.title or keyed.ABSENT)]
    )
    renamed = _renamed(old, new)
    details += [f"column {name}: renamed to {to}" for name, to in renamed.items()]
    old = Sheet({renamed.get(name, name): at for name, at in old.columns.items()}, old.rows, old.title)
    details += [f"column {name.removeprefix('column ')}: added" for name in new.columns if name not in old.columns]
    details += [f"column {name.removeprefix('column ')}: removed" for name in old.columns if name not in new.columns]
    shared, cells = [name for name in new.columns if name in old.columns], []
    for label, before, after in _paired(old, new, shared):
        if before is None or after is None:
            values = ", ".join(before or after or ())[:100]
            details.append(f"row {label}: {'added' if before is None else 'removed'} ({values})")
            cells.append([label, "whole row", values * (after is None), values * (before is None)])
        elif before != after or old.columns != new.columns:
            for name in shared:
                if (was := old.cell(before, name)) != (now := new.cell(after, name)):
                    details.append(f"{label}.{name}: {was[:100] or '(empty)'} -> {now[:100] or '(empty)'}")
                    cells.append([label, name, was, now])
    if not details and list(old.by_key(shared)) != list(new.by_key(shared)):
        details = ["only the order of the rows changed"]
    elif not details and list(old.columns) != shared:
        details = ["only the order of the columns changed"]
    return Description(
        details or [ONLY_FORMATTING], [Table(["Row", "Column", "Before", "After"], cells[:500])] if cells else []
    )


def _renamed(old: Sheet, new: Sheet) -> dict[str, str]:
    """A column that goes, and one that comes in its place. Its cells are still compared."""
    come = {at: name for name, at in new.columns.items() if name not in old.columns}
    return {name: come[at] for name, at in old.columns.items() if name not in new.columns and at in come}


def _paired(old: Sheet, new: Sheet, shared: list[str]) -> list[tuple[str, Row | None, Row | None]]:
    """By an id column, else by the fewest leading columns that tell the rows apart, else by position."""
    keys = [[name] for name in shared if name.lower() in ("id", "key", "uuid")]
    for key in keys + [shared[:count] for count in range(1, min(4, max(2, len(shared))))]:
        before, after = old.by_key(key), new.by_key(key)
        if key and len(before) == len(old.rows) and len(after) == len(new.rows):
            return [(label, before.get(label), after.get(label)) for label in before | after]
    if Counter(map(tuple, old.rows)) == Counter(map(tuple, new.rows)):
        return []
    return [
        (f"#{new_start + step + 1} {(now or was or [''])[0]}", was, now)
        for start, end, new_start, new_end in keyed.aligned(old.rows, new.rows)
        for step, (was, now) in enumerate(zip_longest(old.rows[start:end], new.rows[new_start:new_end]))
    ]
