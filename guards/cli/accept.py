from __future__ import annotations

import click

from guards.cli.common import current_guarded, current_maps, invocation, say
from guards.commands import breaches
from guards.core import roles
from guards.core.actions import Acceptance
from guards.core.decision import decide
from guards.core.errors import OK, RefusedError
from guards.core.text import join_limited
from guards.core.verdict import Checkpoint, Stage
from guards.tracking import actor, remedies
from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger


@click.command("accept")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
def command(paths: tuple[str, ...]) -> int:
    """Take over a breach, and so become its writer. For a person, or an owner of the path."""
    home = current_guarded()
    found = breaches.chosen(breaches.survey(current_maps(), home).breaches, list(paths), invocation().cwd)
    acting = actor.current(Ledger(home.tree), home.policy)
    for each in found:
        acts = [Acceptance(role, each.path) for role in acting]
        if refusals := decide(each.guarded.policy, Checkpoint(Stage.COMMAND), acts).refusals:
            raise RefusedError(f"{refusals[0].message}\n{refusals[0].next_step}")
    for guarded, some in breaches.by_repository(found):
        with ledgers.changing(guarded.tree) as ledger:
            ledger.insist_on_saving()
            for path in some:
                remedies.accept(ledger, path, acting[0])
    whose = "yours" if acting[0] == roles.HUMAN else f"the work of {acting[0]}"
    if found:
        say(f"Accepted {join_limited([each.shown for each in found])}: it is now {whose}.")
    else:
        say("There is no open breach at those paths. `guards status` lists those of every worktree.")
    return OK
