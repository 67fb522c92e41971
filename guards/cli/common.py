"""What the commands share."""

from __future__ import annotations

import json
import os

import click

from guards.core.errors import GuardsError
from guards.core.text import plain
from guards.ledger.in_force import Guarded, governing
from guards.system import worktree

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(text: str = "") -> None:
    click.echo(plain(text, keep="\n\t"))


def warn(text: str) -> None:
    click.echo(plain(text, keep="\n\t"), err=True)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def current_tree() -> worktree.WorkTree:
    tree = worktree.find(os.getcwd())
    if tree is None:
        raise GuardsError(f"{os.getcwd()} is not in a git repository.")
    return tree


def current_guarded() -> Guarded:
    """The work tree around the working directory, with its map in force."""
    guarded = governing(os.getcwd())
    if guarded is None:
        raise GuardsError(f"{current_tree().root} has no guards.yaml. Write one with `guards init`.")
    if guarded.notice:
        warn(guarded.notice)
    return guarded
