from __future__ import annotations

import click

from guards.cli.common import current_guarded, current_maps, say
from guards.commands import breaches
from guards.tracking import actor, grants, log
from guards.tracking.ledger import Ledger


@click.command("resume")
def command() -> int:
    """End a pause, and close every path that `allow` has opened."""
    home = current_guarded()
    # The scan first enters what was written while the paths were open.
    for guarded in breaches.survey(current_maps(), home).repositories:
        if grants.end_all(guarded.tree):
            log.add(guarded.tree, "resumed", actor.current(Ledger(home.tree), home.policy)[0])
    say("The whole map applies.")
    return 0
