from __future__ import annotations

import os

import click

from guards.cli.common import current_policies, current_repo, invocation, json_option, print_json, say
from guards.commands import breaches, history
from guards.core import advice
from guards.core.errors import OK, RED
from guards.core.text import join_limited
from guards.tracking import actor
from guards.tracking import tracker as trackers
from guards.tracking.breaches import Breach
from guards.tracking.calls import Call
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent
from guards.tracking.restore import Restoration, restore

MAX_NAMED = 8


@click.command("restore")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--force", is_flag=True, help="Also restore a file that has changed again since.")
@json_option
def command(paths: tuple[str, ...], force: bool, as_json: bool) -> int:
    """Put breached files back as they were before the call. What that displaces is kept."""
    scan = breaches.scan(current_policies(), current_repo(), changes_files=True)
    every = scan.breaches
    if paths or not every:
        every = [*every, *breaches.saved_over(scan)]
    whole = Restoration("")
    for repo, some in breaches.by_repository(breaches.select(every, list(paths), invocation().cwd)):
        _add(whole, _restore(repo, some, force), repo.policy.display_path(""))
    if as_json:
        print_json({"restored": whole.restored, "displaced": whole.displaced, "skipped": whole.skipped})
    else:
        say("\n".join(_lines(whole)) or "Nothing to restore.")
    return RED if whole.skipped else OK


def _restore(repo: GuardedRepo, found: dict[str, Breach], force: bool) -> Restoration:
    with trackers.locked(repo.tree) as tracker:
        history.scan(tracker, repo, Extent.GUARDED, changes_files=True)
        role = actor.current(repo.tree, repo.policy)[0]
        by = next((call for call in actor.running_calls(tracker) if call.role == role), Call("", "", role))
        return restore(tracker, repo.policy, found, by, force, history.observer_for(repo, changes_files=True))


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
    if len(done.restored) > MAX_NAMED:
        lines = [f"Restored {join_limited(done.restored)}."]
        if done.displaced:
            lines.append(f"What that displaced is kept in {os.path.commonpath(list(done.displaced.values()))}")
        return lines
    lines = []
    for path in done.restored:
        kept = f"; what it displaced is kept at {done.displaced[path]}" if path in done.displaced else ""
        lines.append(f"Restored {path}{kept}")
    return lines
