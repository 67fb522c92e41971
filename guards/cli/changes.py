from __future__ import annotations

import os
import time
from pathlib import Path
from typing import NamedTuple

import click

from guards.cli.common import Duration, clock, current_policies, current_repo, json_option, print_json, say, warn
from guards.commands import history, turn_files
from guards.core.errors import OK, UNCHECKED
from guards.core.text import escape_controls, join_limited, pluralize
from guards.preview import terminal
from guards.preview.files import File
from guards.system.files import SECOND
from guards.tracking.calls import DroppedStash
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.turns import Turn

MAX_TURNS = 20
MAX_DETAILS = 20


class _ShownTurn(NamedTuple):
    turn: Turn
    files: list[File]
    stashes: list[DroppedStash]
    worktree: str  # "" for the one that the command runs in


@click.command("changes")
@click.option("--since", "seconds", type=Duration(), help="How far back, such as 2h or 1d.")
@click.option("--role", default="", help="Only this role's part.")
@click.option(
    "--html", "page", type=click.Path(dir_okay=False, path_type=Path), help="Also write one self-contained page."
)
@json_option
def command(seconds: float | None, role: str, page: Path | None, as_json: bool) -> int:
    """Show what agents did, turn by turn, newest first.

    Without --since or --json it shows the last 20 turns.
    """
    home = current_repo()
    found = history.read_turns(current_policies(), home)
    chosen = [turn for turn in found.turns if _is_wanted(turn, seconds, role)]
    most_turns = MAX_TURNS if seconds is None and not as_json else None
    most_files = None if as_json or page else terminal.MAX_FILES
    files = turn_files.describe(home, chosen[:most_turns], role, most_files, with_views=page is not None)
    shown = [_shown(home, turn, role, files[turn.id]) for turn in chosen[:most_turns]]
    for error in found.errors:
        warn(f"guards: {error}")
    if page:
        _write_page(page, os.path.basename(home.root), shown)
    if as_json:
        print_json({"turns": list(map(_as_json, shown))})
    else:
        _show(shown, len(chosen) - len(shown))
    return UNCHECKED if found.errors else OK


def _is_wanted(turn: Turn, seconds: float | None, role: str) -> bool:
    if seconds is not None and turn.last_change / SECOND < time.time() - seconds:
        return False
    return bool(turn.files(role) or turn.stashes_by(role))


def _shown(home: GuardedRepo, turn: Turn, role: str, files: list[File]) -> _ShownTurn:
    worktree = "" if turn.tree == home.tree.name else turn.root(home.tree)
    return _ShownTurn(turn, files, list(turn.stashes_by(role).values()), worktree)


def _as_json(shown: _ShownTurn) -> dict[str, object]:
    return {
        "id": shown.turn.id,
        "time": shown.turn.time,
        "session": shown.turn.session or None,
        "branch": shown.turn.branch or None,
        "files": [file.as_json() for file in shown.files],
        "stashes": [{"message": stash.message, "paths": list(stash.files)} for stash in shown.stashes],
        "undoes": shown.turn.undoes or None,
        "worktree": shown.worktree or None,
    }


def _heading(shown: _ShownTurn) -> str:
    writers = [writer for file in shown.files for writer in file.writers] or [shown.turn.dropped_by]
    by = ", ".join(dict.fromkeys(writers))
    return f"Turn {shown.turn.id}, {clock(shown.turn.time)}: {pluralize(len(shown.files), 'file')}, by {by}"


def _notes(shown: _ShownTurn) -> list[str]:
    turn = shown.turn
    place = [f"branch {turn.branch}" if turn.branch else "", f"session {turn.session[:8]}" if turn.session else ""]
    notes = [f"On {', '.join(filter(None, place))}."] if any(place) else []
    if shown.worktree:
        notes.append(f"In the work tree {shown.worktree}.")
    if shown.turn.undoes:
        notes.append(f"It took back turn {shown.turn.undoes}.")
    if shown.turn.has_moved_head:
        notes.append("It committed, or moved HEAD.")
    return notes + [
        f"It dropped the stash {each.message!r}: {join_limited(list(each.files))}." for each in shown.stashes
    ]


def _show(every: list[_ShownTurn], left_out: int) -> None:
    if not every:
        say("No turn has changed a file.")
        return
    for shown in every:
        click.secho(escape_controls(_heading(shown)), bold=True)
        for note in _notes(shown):
            say(escape_controls(f"  {note}"))
        click.echo("\n".join([*terminal.file_lines(shown.files, 1, MAX_DETAILS), ""]))
    if left_out:
        say(f"And {pluralize(left_out, 'earlier turn')}; --since 30d shows them all.")
    say("`guards undo TURN` takes one back.")


def _write_page(path: Path, name: str, every: list[_ShownTurn]) -> None:
    from guards.preview import page  # Jinja is slow to import

    sections = [page.Section(_heading(shown), _notes(shown), shown.files) for shown in every]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(page.render_changes(f"What agents did in {name}", sections), encoding="utf-8")
    warn(f"Wrote {path}")
