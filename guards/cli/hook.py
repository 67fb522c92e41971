from __future__ import annotations

import click

from guards import hook


@click.command("hook")
@click.argument("name", type=click.Choice([*hook.HOSTS, *hook.GIT_HOOKS]))
@click.argument("arguments", nargs=-1)
def command(name: str, arguments: tuple[str, ...]) -> int:
    """Answer one event of an agent host (its payload on stdin) or of git. `guards install` registers this."""
    hook.run(name, list(arguments))
