from __future__ import annotations

import click

from guards.cli.common import current_maps, current_tree, say
from guards.cli.install import by_folder
from guards.core.actions import Uninstall
from guards.core.decision import decide
from guards.core.errors import RefusedError
from guards.core.verdict import Checkpoint, Stage
from guards.install import installer
from guards.preview import repositories
from guards.tracking import actor, grants
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo


@click.command("uninstall")
@click.option("--shared", is_flag=True, help="Also take Guards out of committed files, for the whole team.")
def command(shared: bool) -> int:
    """Remove Guards' own entries from hosts and git. The map and the ledger stay."""
    tree = current_tree()
    guarded = current_maps().quietly_governing(tree.root)
    if guarded:
        _refuse_an_agent(guarded)
    changed, notes = installer.uninstall(tree, shared=shared)
    if guarded:
        _unwire_content(guarded, shared)
    for name in by_folder(changed):
        say(f"Took Guards out of {name}")
    say("\n".join(notes) or "Guards is not wired here.")
    return 0


def _refuse_an_agent(guarded: GuardedRepo) -> None:
    acts = [Uninstall(role) for role in actor.current(Ledger(guarded.tree), guarded.policy)]
    checkpoint = Checkpoint(Stage.COMMAND, is_paused=grants.is_paused(guarded.tree))
    if refusals := decide(guarded.policy, checkpoint, acts).refusals:
        raise RefusedError(f"{refusals[0].message}\n{actor.why_an_agent(guarded.tree.invocation)}")


def _unwire_content(guarded: GuardedRepo, shared: bool) -> None:
    """A content repository with a map of its own has an install of its own."""
    for other in repositories.covered(guarded.tree, guarded.policy)[0][1:]:
        inner = current_maps().quietly_governing(other.root)
        if inner is None or inner.policy.prefix:
            installer.uninstall(other, only_git=True, shared=shared)
