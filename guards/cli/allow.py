from __future__ import annotations

import os

import click

from guards.cli.common import Duration, clock, current_guarded, current_maps, invocation, say
from guards.commands import history
from guards.core import pattern_syntax, roles
from guards.core.errors import RefusedError, UsageError
from guards.core.patterns import ANY_FILE, Patterns
from guards.core.text import join_limited
from guards.core.wildcards import escaped
from guards.session import targets
from guards.system import trees
from guards.tracking import actor, breaches, grants, log
from guards.tracking import tracker as trackers
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent

for_option = click.option(
    "--for", "seconds", type=Duration(), default="1h", show_default=True, help="Such as 90s, 30m, 2h or 1d."
)


@click.command("allow")
@click.argument("paths", nargs=-1, required=True, type=click.Path(readable=False))
@for_option
def command(paths: tuple[str, ...], seconds: float) -> int:
    """Open files, folders or patterns to every agent for a while, and approve what has been written there."""
    home = current_guarded()
    wanted = [each for path in paths for each in _patterns(home, path)]
    for guarded, pattern in wanted:
        say(f"Allowed until {clock(grant(home, guarded, pattern, seconds))}: {pattern}. `guards resume` ends it.")
        # The yes holds for the whole clone, and a person seldom stands in the worktree of the agent that asks.
        for each in [guarded, *history.other_work_trees(current_maps(), guarded)]:
            if covered := _cover_what_is_written(each, pattern):
                where = "" if each is guarded else f" in {each.root}"
                say(f"That also approves the uncommitted changes to {join_limited(covered)}{where}.")
    return 0


def _cover_what_is_written(guarded: GuardedRepo, pattern: str) -> list[str]:
    with trackers.locked(guarded.tree) as tracker:
        history.scan(tracker, guarded, Extent.GUARDED, changes_files=True)
        written = filter(guarded.policy.is_watched, trees.uncommitted(guarded.tree.git))
        return breaches.approve(tracker, guarded.policy, Patterns([pattern], guarded.policy.fold), written)


def _patterns(home: GuardedRepo, path: str) -> list[tuple[GuardedRepo, str]]:
    full = _meant(home, path)
    is_wild_name = ("*" in path or "{" in path) and "/" not in path
    if is_wild_name and not os.path.lexists(full) and not pattern_syntax.pattern_error(path):
        return [(home, path)]
    places = targets.locate(current_maps(), f"{full}/{ANY_FILE}" if os.path.isdir(full) else full, home=home)
    if not places and _is_spelled_as_in_the_map(home, path):
        places = targets.locate(current_maps(), home.root + path)
    if not places:
        raise UsageError(f"{path} is in no guarded repository.")
    return [(guarded, _as_pattern(inside.removesuffix(ANY_FILE))) for guarded, inside in places]


def _meant(home: GuardedRepo, path: str) -> str:
    """Messages give paths from the root, and the person may stand in any folder."""
    from_here = os.path.join(invocation().cwd, path)
    from_the_root = os.path.join(home.home, path)
    first = path.partition("/")[0]
    is_here = os.path.lexists(os.path.join(invocation().cwd, first))
    if not is_here and os.path.lexists(os.path.join(home.home, first)):
        return from_the_root
    return from_here


def _is_spelled_as_in_the_map(home: GuardedRepo, path: str) -> bool:
    folder = os.path.dirname(home.root + path.rstrip("/"))
    return path.startswith("/") and not os.path.lexists(path) and os.path.isdir(folder)


def _as_pattern(path: str) -> str:
    return "/" + (path if "*" in path else escaped(path))


def grant(home: GuardedRepo, guarded: GuardedRepo, pattern: str, seconds: float) -> float:
    if not actor.can_approve(home.tree):
        raise RefusedError(
            "only a person says yes. Ask them to run this `guards allow` or `guards pause` in a terminal of their own."
        )
    end = grants.add(guarded.tree, pattern, seconds)
    is_all = pattern == grants.EVERYTHING
    log.add(
        guarded.tree, "paused" if is_all else "allowed", roles.HUMAN, "" if is_all else pattern.lstrip("/"), until=end
    )
    return end
