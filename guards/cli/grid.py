"""Prints rows of text in aligned columns."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from guards.cli.common import say
from guards.core.text import escape_controls

_UNLIMITED_WIDTH = 100_000  # a program that reads the output gets each row on one line


def show(rows: Iterable[Sequence[str]]) -> None:
    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(escape_controls(cell), overflow="fold") for cell in row))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _UNLIMITED_WIDTH
    for segments in Console(width=width).render_lines(table, pad=False):
        say("".join(segment.text for segment in segments).rstrip())
