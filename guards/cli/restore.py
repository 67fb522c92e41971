from __future__ import annotations

import os

import click

from guards.cli.common import current_guarded, current_maps, invocation, json_option, print_json, say
from guards.commands import breaches
from guards.core import advice
from guards.core.errors import OK, RED
from guards.core.text import join_limited
from guards.tracking import actor, remedies
from guards.tracking import ledger as ledgers
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.remedies import Restoration
from guards.tracking.scan import scan

_MOST_NAMED = 8


@click.command("restore")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--force", is_flag=True, help="Also restore a file that has changed again since.")
@json_option
def command(paths: tuple[str, ...], force: bool, as_json: bool) -> int:
    """Put breached files back as they were before the call. What that displaces is kept."""
    survey = breaches.survey(current_maps(), current_guarded())
    every = survey.breaches
    if paths or not every:
        every = [*every, *breaches.settled(survey.repositories)]
    whole = Restoration("")
    for guarded, some in breaches.by_repository(breaches.chosen(every, list(paths), invocation().cwd)):
        _add(whole, _restore(guarded, some, force), guarded.policy.prefix)
    if as_json:
        print_json({"restored": whole.restored, "displaced": whole.displaced, "skipped": whole.skipped})
    else:
        say("\n".join(_lines(whole)) or "Nothing to restore.")
    return RED if whole.skipped else OK


def _restore(guarded: GuardedRepo, paths: list[str], force: bool) -> Restoration:
    with ledgers.changing(guarded.tree) as ledger:
        scan(ledger, guarded.policy, claims=False)
        role = actor.current(ledger, guarded.policy)[0]
        return remedies.restore(ledger, guarded.policy, paths, role, force)


def _add(whole: Restoration, part: Restoration, prefix: str) -> None:
    whole.restored += [prefix + path for path in part.restored]
    whole.committed += [prefix + path for path in part.committed]
    whole.displaced |= {prefix + path: place for path, place in part.displaced.items()}
    whole.skipped |= {prefix + path: reason for path, reason in part.skipped.items()}


def _lines(done: Restoration) -> list[str]:
    lines = _restored(done)
    if done.committed:
        lines.append(f"The change to {join_limited(done.committed)} is in a commit. Amend or drop that commit too.")
    skipped = [advice.FileMessage(path, f"Skipped {path}: {reason}") for path, reason in done.skipped.items()]
    return lines + advice.group_messages(skipped)


def _restored(done: Restoration) -> list[str]:
    if len(done.restored) > _MOST_NAMED:
        lines = [f"Restored {join_limited(done.restored)}."]
        if done.displaced:
            lines.append(f"What that displaced is kept in {os.path.commonpath(list(done.displaced.values()))}")
        return lines
    lines = []
    for path in done.restored:
        kept = f"; what it displaced is kept at {done.displaced[path]}" if path in done.displaced else ""
        lines.append(f"Restored {path}{kept}")
    return lines
