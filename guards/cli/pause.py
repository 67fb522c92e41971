from __future__ import annotations

import click

from guards.cli.allow import for_option, grant
from guards.cli.common import clock, current_repo, say
from guards.tracking import grants


@click.command("pause")
@for_option
def command(seconds: float) -> int:
    """Open everything to every agent for a while."""
    repo = current_repo()
    say(f"Paused until {clock(grant(repo, repo, grants.EVERYTHING, seconds))}. `guards resume` ends it.")
    return 0
