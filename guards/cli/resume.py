from __future__ import annotations

import click

from guards.cli.common import current_policies, current_repo, say
from guards.commands import breaches
from guards.tracking import actor, decision_log, grants


@click.command("resume")
def command() -> int:
    """End a pause, and close everything that `allow` has opened."""
    home = current_repo()
    # The scan first enters what was written while the paths were open.
    for repo, _ in breaches.scan(current_policies(), home).trackers:
        if grants.end_all(repo.tree):
            decision_log.add(repo.tree, "resumed", actor.current(home.tree, home.policy)[0])
    say("The whole map applies.")
    return 0
