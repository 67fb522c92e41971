from __future__ import annotations

import click

from guards.cli.common import clock, current_policies, current_repo, json_option, print_json, say, warn
from guards.commands import history, undo
from guards.commands.undo import UndoRequest, UndoResult
from guards.core.errors import OK, RED
from guards.core.text import escape_controls

_COMMITTED = (
    "That turn committed, or moved HEAD. Its commits are left as they are, so the undo is a change in the work tree."
)


@click.command("undo")
@click.argument("name", default="", metavar="[TURN]")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Only this file or folder; may be repeated.")
@click.option("--role", default="", help="Only this role's part.")
@click.option("--force", is_flag=True, help="Also take back what conflicts with a later change, or may be a person's.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@json_option
def command(name: str, paths: tuple[str, ...], role: str, force: bool, dry_run: bool, as_json: bool) -> int:
    """Take back what agents did in the last turn, or in the one named. Run it again to go further back.

    Later changes elsewhere in a file stay, and so do commits. To redo, name the undo's own turn.
    """
    home = current_repo()
    request = UndoRequest(name, paths, role, force, dry_run)
    found = history.read_turns(current_policies(), home, changes_files=True)
    for error in found.errors:
        warn(f"guards: {error}")
    chosen = undo.select(home, found.turns, request)
    result = undo.revert_selection(current_policies(), home, chosen, request) if chosen else None
    if as_json:
        print_json(_as_json(result))
    elif result:
        say("\n".join(map(escape_controls, _lines(result, home.root, dry_run))))
    else:
        say("Nothing to undo in this work tree. `guards changes` lists the turns.")
    return RED if result and _skipped(result) else OK


def _skipped(result: UndoResult) -> dict[str, str]:
    if not result.operation:
        return result.plan.skip_messages
    reason = f"it is still under way, and its files are git's; `git {result.operation} --abort` takes it back"
    return {**result.plan.skip_messages, f"the {result.operation}": reason}


def _as_json(result: UndoResult | None) -> dict[str, object]:
    if result is None:
        return {"turn": None, "restored": [], "stashes": [], "skipped": {}, "committed": False, "kept_as": None}
    return {
        "turn": result.turn.id,
        "restored": list(dict.fromkeys([*result.plan.wanted, *result.plan.index])),
        "stashes": [stash.message for stash in result.stashes.values()],
        "skipped": _skipped(result),
        "committed": result.turn.has_moved_head,
        "kept_as": result.own_turn or None,
    }


def _lines(result: UndoResult, home: str, is_dry_run: bool) -> list[str]:
    plan = result.plan
    where = "" if result.root == home else f", in {result.root}"
    title = f"turn {result.turn.id} of {clock(result.turn.time)}{where}"
    if not (plan.wanted or plan.index or result.stashes or _skipped(result)):
        return [f"Nothing to undo in {title}."]
    words = ("Would undo", "Would restore", "Would remove", "Would skip")
    undoing, restored, removed, skipped = words if is_dry_run else ("Undoing", "Restored", "Removed", "Skipped")
    lines = [f"{undoing} {title}."]
    lines += [f"{restored if version else removed} {path}" for path, version in plan.wanted.items()]
    lines += [f"{restored} {path} in the index" for path in plan.index]
    lines += [f"{restored} the stash {stash.message!r} to `git stash list`" for stash in result.stashes.values()]
    lines += [f"{skipped} {path}: {reason}" for path, reason in _skipped(result).items()]
    if result.turn.has_moved_head and plan.wanted:
        lines.append(_COMMITTED)
    if result.own_turn:
        lines.append(f"What this displaced is kept: `guards undo {result.own_turn}` brings it back.")
    return lines
