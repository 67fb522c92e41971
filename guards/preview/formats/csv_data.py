"""CSV and TSV, whatever the separator."""

from __future__ import annotations

import csv
import io
import re
from itertools import islice

from guards.preview.formats import tables
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.description import ONLY_FORMATTING, Description

_NAMED_SEPARATOR = re.compile(r'"?sep=(.)"?\n')  # Excel's way to name it


def read(source: FileContent) -> tables.Table:
    text = source.text
    if named := _NAMED_SEPARATOR.match(text):
        separator = named[1]
        text = text[named.end() :]
    else:
        separator = _separator(text)
    if text.count(separator) + text.count("\n") > tables.MAX_CELLS:
        raise FormatError(f"it has over {tables.MAX_CELLS:,} cells")
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=_is_spaced(text, separator), strict=True
    )
    return tables.build_table([row for row in reader if any(row) and not (len(row) == 1 and row[0].isspace())])


def _separator(text: str) -> str:
    present = [each for each in ",;\t|" if each in text] or [","]
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda each: _fit(text, each))


def _fit(text: str, separator: str) -> tuple[bool, int, int]:
    """Score a separator. The right one gives several columns, and equally many in most rows."""
    try:
        rows = csv.reader(io.StringIO(text[:50_000]), delimiter=separator)
        widths = [len(row) for row in islice(rows, 30) if "".join(row).strip()] or [0]
    except csv.Error:
        return False, 0, 0
    return max((width > 1, widths.count(width), width) for width in widths)


def _is_spaced(text: str, separator: str) -> bool:
    """Return whether every separator is followed by a space. If not, a leading space belongs to its cell."""
    return separator + " " in text and not re.search(re.escape(separator) + r"[^ \n]", re.sub(r'"[^"]*"', '""', text))


def summary(table: tables.Table) -> str:
    return table.size_text


def compare(old: tables.Table, new: tables.Table) -> Description:
    description = Description()
    tables.compare(description, old, new)
    if old == new:
        description.no_change_remark = ONLY_FORMATTING
    return description
