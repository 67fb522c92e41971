from __future__ import annotations

from typing import NamedTuple

import click

from guards.cli.common import clock, current_guarded, current_maps, json_option, print_json, say, warn
from guards.commands import breaches
from guards.commands import journal as journals
from guards.core.errors import OK, RED, BrokenMapError
from guards.core.text import escape_controls, pluralize, shell_quote
from guards.system import state
from guards.tracking import grants
from guards.tracking import ledger as ledgers
from guards.tracking.journal import worktrees
from guards.tracking.journal.store import Journal
from guards.tracking.policy_lookup import GuardedRepo

_MOST_UNCOMMITTED = 50


class _Status(NamedTuple):
    breaches: dict[str, list[breaches.Open]]  # by the root of their work tree; "" for this one
    writers: dict[str, list[str]]
    opened: dict[str, float]
    damaged: list[str]


@click.command("status")
@json_option
def command(as_json: bool) -> int:
    """Show open breaches, who wrote each uncommitted file, and the paths that a person has opened."""
    guarded = current_guarded()
    writers = journals.writers_of_uncommitted(guarded)
    status = _Status(_breaches(guarded), writers, grants.active(guarded.tree), _damaged(guarded))
    if as_json:
        print_json(_as_json(status))
    else:
        _show(status)
    return RED if status.breaches else OK


def _breaches(home: GuardedRepo) -> dict[str, list[breaches.Open]]:
    found = {}
    for root, guarded in {"": home, **_linked(home)}.items():
        survey = breaches.survey(current_maps(), guarded)
        for notice in survey.notices:
            warn(notice)
        if survey.breaches:
            found[root] = survey.breaches
    return found


def _linked(home: GuardedRepo) -> dict[str, GuardedRepo]:
    """The clone's linked worktrees in which an agent has worked."""
    found = {}
    for tree in worktrees.others(home.tree):
        try:
            if tree.is_linked and ledgers.exists(tree) and (guarded := current_maps().of_tree(tree)):
                found[tree.root] = guarded
        except BrokenMapError as error:
            warn(f"{tree.root} was not checked: {error}")
    return found


def _damaged(guarded: GuardedRepo) -> list[str]:
    tree = guarded.tree
    journal = Journal(tree)
    folders = dict.fromkeys([tree.state, tree.shared_state, journal.own_folder, journal.folder + "/turns"])
    return [path for folder in folders for path in state.damaged_files(folder)]


def _as_json(status: _Status) -> dict[str, object]:
    allowed = {pattern: end for pattern, end in status.opened.items() if pattern != grants.EVERYTHING}
    return {
        "breaches": [_breach_as_json(each, root) for root, found in status.breaches.items() for each in found],
        "allowed": [{"path": pattern.lstrip("/"), "until": end} for pattern, end in allowed.items()],
        "paused_until": status.opened.get(grants.EVERYTHING),
        "uncommitted": [{"path": path, "writers": writers} for path, writers in status.writers.items()],
        "damaged": status.damaged,
    }


def _breach_as_json(each: breaches.Open, root: str) -> dict[str, object]:
    found: dict[str, object] = {
        "path": each.shown,
        "role": each.breach.role,
        "change": each.breach.kind,
        "by": each.breach.what,
    }
    if root:
        found["worktree"] = root
    return found


def _show(status: _Status) -> None:
    for root, found in status.breaches.items():
        _show_breaches(root, found)
    if not status.breaches:
        say("No open breach.")
    for pattern, end in status.opened.items():
        say(f"Paused until {clock(end)}." if pattern == grants.EVERYTHING else f"Allowed until {clock(end)}: {pattern}")
    for path in status.damaged:
        say(f"Damaged, so what it held is not known: {path}. Remove it when you have seen this.")
    _show_writers(status.writers)


def _show_breaches(root: str, found: list[breaches.Open]) -> None:
    if root:
        say(f"In the worktree {root}:")
    for each in found:
        by = f": {each.breach.what.splitlines()[0][:80]}" if each.breach.what else ""
        say(f"{each.breach.kind:<9}{each.shown}  by {each.breach.role}{by}")
    go = f"cd {shell_quote(root)} && " if root else ""
    say(f"Put a file back with `{go}guards restore PATH`, or keep it with `{go}guards accept PATH`.")


def _show_writers(writers: dict[str, list[str]]) -> None:
    if writers:
        say("Uncommitted:")
    for path, roles in list(writers.items())[:_MOST_UNCOMMITTED]:
        say(escape_controls(f"  {path}  by {', '.join(roles)}"))
    if len(writers) > _MOST_UNCOMMITTED:
        say(f"  and {pluralize(len(writers) - _MOST_UNCOMMITTED, 'more file')}; see --json")
