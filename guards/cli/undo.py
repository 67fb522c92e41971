from __future__ import annotations

import click

from guards.cli.common import clock, current_guarded, current_maps, json_option, print_json, say, warn
from guards.commands import journal as journals
from guards.commands import undo as undos
from guards.commands.undo import Outcome, Request
from guards.core.errors import OK, RED, GuardsError
from guards.core.text import escape_controls
from guards.system import state

_COMMITTED = (
    "That turn committed, or moved HEAD. Its commits are left as they are, so the undo is a change in the work tree."
)


@click.command("undo")
@click.argument("name", default="", metavar="[TURN]")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Only this file or folder; may be repeated.")
@click.option("--role", default="", help="Only this role's part.")
@click.option("--force", is_flag=True, help="Also take back a file that has changed again since.")
@json_option
def command(name: str, paths: tuple[str, ...], role: str, force: bool, as_json: bool) -> int:
    """Take back the last turn that changed files, or the one named. What that displaces is kept.

    It changes the work tree, and never a commit or the index. An undo is a turn too, so it can be undone.
    """
    home = current_guarded()
    request = Request(name, paths, role, force)
    history = journals.history(current_maps(), home)
    for trouble in history.troubles:
        warn(f"guards: {trouble}")
    turn = undos.chosen_turn(home, history.turns, request)
    try:
        outcome = undos.take_back(current_maps(), home, turn, request) if turn else None
    except OSError as error:
        if state.is_read_only(error):
            raise GuardsError("the journal is read-only here, as in a sandbox. Ask the person to run this.") from error
        raise
    if as_json:
        print_json(_as_json(outcome))
    elif outcome:
        say("\n".join(map(escape_controls, _lines(outcome, home.root))))
    else:
        say("Nothing to undo in this work tree. `guards changes` lists the turns.")
    return RED if outcome and outcome.undo.skipped else OK


def _as_json(outcome: Outcome | None) -> dict[str, object]:
    if outcome is None:
        return {"turn": None, "restored": [], "stashes": [], "skipped": {}, "committed": False, "kept_as": None}
    undo = outcome.undo
    return {
        "turn": undo.turn.id,
        "restored": list(undo.wanted),
        "stashes": [stash.message for stash in undo.stashes.values()],
        "skipped": undo.skipped,
        "committed": undo.turn.has_moved_head,
        "kept_as": outcome.own_turn or None,
    }


def _lines(outcome: Outcome, home: str) -> list[str]:
    undo = outcome.undo
    where = "" if outcome.root == home else f", in {outcome.root}"
    title = f"turn {undo.turn.id} of {clock(undo.turn.time)}{where}"
    if not (undo.wanted or undo.stashes or undo.skipped):
        return [f"Nothing to undo in {title}."]
    lines = [f"Undoing {title}."]
    lines += [f"{'Restored' if version.exists else 'Removed'} {path}" for path, version in undo.wanted.items()]
    for stash in undo.stashes.values():
        lines.append(f"The stash {stash.message!r} is back in `git stash list`.")
    lines += [f"Skipped {path}: {reason}" for path, reason in undo.skipped.items()]
    if undo.turn.has_moved_head and undo.wanted:
        lines.append(_COMMITTED)
    if outcome.own_turn:
        lines.append(f"What this displaced is kept: `guards undo {outcome.own_turn}` brings it back.")
    return lines
