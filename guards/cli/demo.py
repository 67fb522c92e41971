from __future__ import annotations

import tempfile
from contextlib import closing
from pathlib import Path

import click

from guards.cli.common import invocation, say
from guards.core.errors import OK
from guards.demo import story
from guards.demo.session import DemoSession


@click.command("demo")
def command() -> int:
    """Show Guards at work in a scratch repository, through the real hooks."""
    with (
        tempfile.TemporaryDirectory(prefix="guards-demo-") as folder,
        closing(DemoSession(Path(folder).resolve(), invocation().environ, say)) as demo,
    ):
        story.play(demo)
    say("\nThe scratch repository is gone. In one of your own, start with `guards init`.")
    return OK
