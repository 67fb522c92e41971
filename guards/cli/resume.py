from __future__ import annotations

import click

from guards.cli.common import current_guarded, current_maps, say
from guards.commands import breaches
from guards.tracking import actor, grants, log


@click.command("resume")
def command() -> int:
    """End a pause, and close everything that `allow` has opened."""
    home = current_guarded()
    # The scan first enters what was written while the paths were open.
    for guarded, _ in breaches.survey(current_maps(), home).trackers:
        if grants.end_all(guarded.tree):
            log.add(guarded.tree, "resumed", actor.current(home.tree, home.policy)[0])
    say("The whole map applies.")
    return 0
