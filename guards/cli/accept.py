from __future__ import annotations

from pathlib import Path

import click

from guards.cli.common import current_policies, current_repo, invocation, say
from guards.commands import breaches
from guards.commands.breaches import OpenBreach
from guards.core import roles
from guards.core.actions import Acceptance
from guards.core.decision import decide
from guards.core.errors import OK, GuardsError, RefusedError
from guards.core.text import join_limited
from guards.core.verdict import Checkpoint, Stage
from guards.policy.map_edit import add_via
from guards.tracking import actor
from guards.tracking import tracker as trackers
from guards.tracking.breaches import accept, generator_of


@click.command("accept")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@click.option("--always", is_flag=True, help="Also add the command that wrote it to the entry's `via`. For a person.")
def command(paths: tuple[str, ...], always: bool) -> int:
    """Take over a breach, and so become its writer. For a person, or an owner of the path."""
    home = current_repo()
    acting = actor.current(home.tree, home.policy)
    if always and acting != (roles.HUMAN,):
        raise RefusedError("only a person changes the map with `accept --always`. Ask them to run it.")
    scan = breaches.scan(current_policies(), home, changes_files=True)
    found = breaches.select(scan.breaches, list(paths), invocation().cwd)
    if not found:
        say("There is no open breach at those paths. `guards status` lists those of every worktree.")
        return OK
    for each in found:
        actions = [Acceptance(role, each.path) for role in acting]
        if refusals := decide(each.repo.policy, Checkpoint(Stage.COMMAND), actions).refusals:
            raise RefusedError(f"{refusals[0].message}\n{refusals[0].next_step}")
    if always:
        _add_generators(found)
    for repo, some in breaches.by_repository(found):
        with trackers.locked(repo.tree) as tracker:
            tracker.require_saving()
            for path, breach in some.items():
                accept(tracker, path, breach, acting[0])
    whose = "yours" if acting[0] == roles.HUMAN else f"the work of {acting[0]}"
    say(f"Accepted {join_limited([each.shown for each in found])}: it is now {whose}.")
    return OK


def _add_generators(found: list[OpenBreach]) -> None:
    additions = set()
    for each in found:
        owner = each.repo.policy.owner_of(each.path)
        generator = generator_of(each.repo.policy, each.breach)
        if owner is None or owner.location.line is None or not generator:
            raise GuardsError(
                f"no one command is known to have written {each.shown}, or no `owners` entry holds it. "
                "Add the command to `via` by hand, and run this again without --always."
            )
        additions.add((owner.location.line, Path(each.repo.map_root, owner.location.file), generator))
    texts = {file: file.read_bytes().decode() for _, file, _ in additions}
    for line, file, generator in sorted(additions, reverse=True):  # an addition moves the lines below it
        texts[file] = add_via(texts[file], line, generator)
    for file, text in texts.items():
        file.write_bytes(text.encode())
    for line, file, generator in sorted(additions):
        say(f"Added `{generator}` to the `via` of {file.name}:{line}. Commit the map to keep that.")
