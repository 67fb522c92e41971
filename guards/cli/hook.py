from __future__ import annotations

import click

from guards.core.own_files import GIT_HOOKS, MESSAGE_HOOKS
from guards.hosts import wirings
from guards.server import client, fallback


@click.command("hook")
@click.argument("name", type=click.Choice([*wirings.NAMES, *GIT_HOOKS, *MESSAGE_HOOKS]))
@click.argument("arguments", nargs=-1)
def command(name: str, arguments: tuple[str, ...]) -> None:
    """Answer one event of an agent host (its payload on stdin) or of git. `guards install` registers this."""
    words = ["hook", name, *arguments]
    stdin, waited = client.answer_hook(words)
    fallback.answer_and_exit(words, stdin, waited)
