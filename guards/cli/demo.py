from __future__ import annotations

import tempfile
from contextlib import closing
from pathlib import Path

import click

from guards.cli.common import invocation, say
from guards.core.errors import OK
from guards.demo import story
from guards.demo.stage import Stage


@click.command("demo")
def command() -> int:
    """Play the whole story in a scratch repository, through the real hooks."""
    with (
        tempfile.TemporaryDirectory(prefix="guards-demo-") as folder,
        closing(Stage(Path(folder).resolve(), invocation().environ, say)) as stage,
    ):
        story.play(stage)
    say("\nThe scratch repository is gone. In one of your own, start with `guards init`.")
    return OK
