"""Prints changes to the terminal, with control characters in names and messages escaped."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence

import click

from guards.core.text import escape_controls, join_limited, pluralize
from guards.preview.files import File
from guards.preview.model import CommitSet, PushPreview, RepositoryPreview, SyncState

MAX_FILES = 40
_MAX_COMMITS = 8
_MAX_DETAILS = 8
_MAX_LISTED = 20
_SPECS = "Specs bound to what goes out"
_COLOURS = {"added": "green", "replaced": "yellow", "deleted": "red", "renamed": "cyan"}
_STATE_COLOURS = {SyncState.SYNCED: None, SyncState.DIVERGED: "red", SyncState.UNKNOWN: "red"}


def show(preview: PushPreview, stderr: bool = False) -> None:
    lines = [line for repository in preview.repositories for line in _repository_lines(repository)]
    lines.append(_line(0, f"Preview {preview.id}", dim=True))
    click.echo("\n".join(lines), err=stderr)


def labelled_lists(found: RepositoryPreview) -> list[tuple[str, list[str], str | None]]:
    """Return a repository's non-empty lists, each with its label, and a colour if it is a warning."""
    are_green = all(each.is_green for each in found.specs if each.runs)
    every = [
        ("Changed on both sides", found.both_sides, "yellow"),
        ("Conflicts", found.conflicts, "red"),
        ("Uncommitted, stays behind", found.uncommitted, None),
        (_SPECS, [f"{each.name} ({each.label})" for each in found.specs], None if are_green else "yellow"),
    ]
    return [(label, items, colour) for label, items, colour in every if items]


def file_lines(files: Sequence[File], depth: int = 0, max_details: int = _MAX_DETAILS) -> list[str]:
    """Return the first files, and any others that have warnings, as the coloured lines of a table."""
    from rich.console import Console  # slow to import, and --json does not need it
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 1))
    table.add_column(min_width=8, no_wrap=True)
    table.add_column(overflow="fold")
    shown = [*files[:MAX_FILES], *[file for file in files[MAX_FILES:] if file.warnings][:MAX_FILES]]
    for file in shown:
        title = Text(escape_controls(file.path), "bold")
        if file.writers:
            title.append(escape_controls(f"  by {', '.join(file.writers)}"), "not bold dim")
        table.add_row(Text(file.change, _COLOURS[file.change]), title)
        for detail in file.details[:max_details]:
            table.add_row("", Text(" " + escape_controls(detail), "red" if detail in file.warnings else ""))
        if len(file.details) > max_details:
            table.add_row("", Text(" " + _more(len(file.details) - max_details, "change"), "dim"))
    indent = "  " * depth
    console = Console(width=_width() - len(indent), force_terminal=True, color_system="standard")
    lines = []
    for segments in console.render_lines(table, pad=False):
        text = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
        text.rstrip()
        with console.capture() as captured:
            console.print(text, end="", soft_wrap=True)
        lines.append(indent + captured.get())
    if len(files) > len(shown):
        lines.append(_line(depth, _more(len(files) - len(shown), "file"), dim=True))
    return lines


def _width() -> int:
    """Return the width to wrap at. A program that reads the output gets each detail on one line."""
    if not sys.stdout.isatty():
        return 10_000
    return max(40, os.get_terminal_size(sys.stdout.fileno()).columns or 80)


def _line(depth: int, text: str, colour: str | None = None, bold: bool | None = None, dim: bool | None = None) -> str:
    return click.style("  " * depth + escape_controls(text), fg=colour, bold=bold, dim=dim)


def _more(count: int, noun: str) -> str:
    return f"and {pluralize(count, 'more ' + noun)}; see --html or --json"


def _repository_lines(found: RepositoryPreview) -> Iterator[str]:
    yield _line(0, found.title, bold=True) + _line(1, found.state, _STATE_COLOURS.get(found.state, "green"))
    for note in found.notes:
        yield from (_line(1, line) for line in note.split("\n"))
    yield from _commit_lines("Goes out", found.outgoing)
    yield from _commit_lines("Comes in", found.incoming)
    for label, items, colour in labelled_lists(found):
        limit = len(items) if label == _SPECS else _MAX_LISTED
        yield _line(1, f"{label}: {join_limited(items, limit)}", colour)
    for text in found.verdicts[:_MAX_LISTED]:
        yield _line(1, text, "red")


def _commit_lines(title: str, side: CommitSet) -> Iterator[str]:
    if not side.commits:
        return
    yield _line(1, f"{title}: {side.size_text}", bold=True)
    for author, commits in side.by_author().items():
        yield _line(2, f"by {author}")
        for commit in commits[:_MAX_COMMITS]:
            yield _line(3, f"{commit.id[:8]} {commit.subject}", dim=True)
        if len(commits) > _MAX_COMMITS:
            yield _line(3, _more(len(commits) - _MAX_COMMITS, "commit"), dim=True)
    yield from file_lines(side.files, depth=2)
