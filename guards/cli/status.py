from __future__ import annotations

from typing import NamedTuple

import click

from guards.cli.common import clock, current_policies, current_repo, json_option, print_json, say, warn
from guards.commands import breaches, history
from guards.commands.breaches import OpenBreach
from guards.commands.history import UncommittedFile
from guards.core.errors import OK, RED
from guards.core.text import escape_controls, pluralize, shell_quote
from guards.system import state
from guards.tracking import grants, turns
from guards.tracking.edit_log import EditLog
from guards.tracking.grants import GrantKind
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent

MAX_UNCOMMITTED = 50


class _Report(NamedTuple):
    breaches: dict[str, list[OpenBreach]]  # by the root of their work tree; "" for this one
    uncommitted: list[UncommittedFile]
    opened: grants.Grants
    damaged: list[str]


@click.command("status")
@json_option
def command(as_json: bool) -> int:
    """Show open breaches, who wrote each uncommitted file, and what a person has opened."""
    home = current_repo()
    scans = {"": breaches.scan(current_policies(), home, Extent.WHOLE_TREE)}
    for repo in history.other_work_trees(current_policies(), home):
        if repo.tree.is_linked:
            scans[repo.root] = breaches.scan(current_policies(), repo)
    for notice in (notice for scan in scans.values() for notice in scan.notices):
        warn(notice)
    found = {root: scan.breaches for root, scan in scans.items() if scan.breaches}
    _, tracker = scans[""].trackers[0]
    status = _Report(found, history.uncommitted_files(tracker), grants.all_active(home.tree), _damaged(home))
    if as_json:
        print_json(_as_json(status))
    else:
        _show(status)
    return RED if status.breaches else OK


def _damaged(repo: GuardedRepo) -> list[str]:
    folders = dict.fromkeys([repo.tree.state, repo.tree.shared_state])
    return [path for folder in folders for path in state.damaged_files(folder)] + turns.list_turns(
        EditLog(repo.tree)
    ).damaged


def _as_json(status: _Report) -> dict[str, object]:
    allowed = {pattern: end for pattern, end in status.opened[GrantKind.PATH].items() if pattern != grants.EVERYTHING}
    return {
        "breaches": [_breach_as_json(each, root) for root, found in status.breaches.items() for each in found],
        "allowed": [{"path": pattern.lstrip("/"), "until": end} for pattern, end in allowed.items()],
        "allowed_commands": [{"command": name, "until": end} for name, end in status.opened[GrantKind.COMMAND].items()],
        "allowed_branches": [{"branch": name, "until": end} for name, end in status.opened[GrantKind.BRANCH].items()],
        "paused_until": status.opened[GrantKind.PATH].get(grants.EVERYTHING),
        "uncommitted": [each._asdict() for each in status.uncommitted],
        "damaged": status.damaged,
    }


def _breach_as_json(each: OpenBreach, root: str) -> dict[str, object]:
    found: dict[str, object] = {
        "path": each.shown,
        "role": each.breach.role,
        "change": each.breach.kind,
        "by": each.breach.latest.command,
    }
    if root:
        found["worktree"] = root
    return found


def _show(status: _Report) -> None:
    for root, found in status.breaches.items():
        _show_breaches(root, found)
    if not status.breaches:
        say("No open breach.")
    for pattern, end in status.opened[GrantKind.PATH].items():
        say(f"Paused until {clock(end)}." if pattern == grants.EVERYTHING else f"Allowed until {clock(end)}: {pattern}")
    for kind in (GrantKind.COMMAND, GrantKind.BRANCH):
        for pattern, end in status.opened[kind].items():
            say(escape_controls(f"Allowed until {clock(end)}: the {kind.name.lower()} `{pattern}`"))
    for path in status.damaged:
        say(f"Damaged, so what it held is not known: {path}. Remove it when you have seen this.")
    _show_uncommitted(status.uncommitted)


def _show_breaches(root: str, found: list[OpenBreach]) -> None:
    if root:
        say(f"In the worktree {root}:")
    for each in found:
        by = f": {each.breach.latest.command.splitlines()[0][:80]}" if each.breach.latest.command else ""
        say(f"{each.breach.kind:<9}{each.shown}  by {each.breach.role}{by}")
    go = f"cd {shell_quote(root)} && " if root else ""
    say(f"Put a file back with `{go}guards restore PATH`, or keep it with `{go}guards accept PATH`.")


def _show_uncommitted(files: list[UncommittedFile]) -> None:
    by_session: dict[str, list[UncommittedFile]] = {}
    for file in files[:MAX_UNCOMMITTED]:
        by_session.setdefault(" and ".join(session[:8] for session in file.sessions), []).append(file)
    for sessions, some in sorted(by_session.items()):
        say(escape_controls(f"Uncommitted, from session {sessions}:" if sessions else "Uncommitted:"))
        for file in some:
            say(escape_controls(f"  {file.path}  by {', '.join(file.writers)}"))
    if len(files) > MAX_UNCOMMITTED:
        say(f"  and {pluralize(len(files) - MAX_UNCOMMITTED, 'more file')}; see --json")
