"""Output helpers, and look-ups that all commands share."""

from __future__ import annotations

import functools
import json
import re
import sys
import time

import click

from guards.core.errors import GuardsError
from guards.core.text import escape_controls
from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def say(text: str = "") -> None:
    click.echo(escape_controls(text, keep="\n\t"))


def warn(text: str) -> None:
    click.echo(escape_controls(text, keep="\n\t"), err=True)


def print_json(value: object) -> None:
    """Print JSON: indented at a terminal, otherwise on one line, which Python writes ten times as fast."""
    click.echo(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


@functools.cache
def invocation() -> Invocation:
    return Invocation.of_this_process()


@functools.cache
def current_policies() -> PolicyCache:
    return PolicyCache(invocation())


def current_tree() -> worktree.WorkTree:
    tree = worktree.find(invocation().cwd, invocation())
    if tree is None:
        raise GuardsError(f"{invocation().cwd} is not in a git repository.")
    return tree


def current_repo() -> GuardedRepo:
    """Return the repository around the working directory, with its map, for a command that acts on it."""
    policies = current_policies()
    repo = policies.required(invocation().cwd)
    if policies.attribute_map_changes():
        repo = policies.required(invocation().cwd)
    policies.save()
    if repo.notice:
        warn(repo.notice)
    return repo


def clock(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))


class Duration(click.ParamType):  # type: ignore[type-arg]  # generic only in newer versions of click
    name = "duration"
    _UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).lower().replace(" ", "").replace("min", "m")
        if not re.fullmatch(r"(?:\d{1,5}(?:\.\d+)?[smhdw])+", text):
            self.fail(f"{value!r} is no duration. Write it like 90s, 30m, 1h30m or 2d.", param, ctx)
        return sum(float(number) * self._UNITS[unit] for number, unit in re.findall(r"([\d.]+)(\w)", text))
