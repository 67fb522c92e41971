from __future__ import annotations

import os

import click

from guards.cli.common import Duration, clock, current_policies, current_repo, invocation, say
from guards.commands import history
from guards.core import pattern_syntax, roles
from guards.core.command_match import includes
from guards.core.errors import RefusedError, UsageError
from guards.core.patterns import Patterns, any_file_in, file_or_folder
from guards.core.policy import Policy
from guards.core.rules.branches import matches_branch
from guards.core.text import escape_controls, join_limited
from guards.core.wildcards import escaped, expand_braces
from guards.session import targets
from guards.system import trees
from guards.tracking import actor, breaches, decision_log, grants
from guards.tracking import tracker as trackers
from guards.tracking.grants import GrantKind
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent

for_option = click.option(
    "--for", "seconds", type=Duration(), default="1h", show_default=True, help="Such as 90s, 30m, 2h or 1d."
)


@click.command("allow")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--command", "commands", multiple=True, metavar="PATTERN", help="A command that `commands` restricts.")
@click.option("--branch", "branches", multiple=True, metavar="NAME", help="A branch that `branches` restricts.")
@for_option
def command(paths: tuple[str, ...], commands: tuple[str, ...], branches: tuple[str, ...], seconds: float) -> int:
    """Open paths, commands or branches to every agent for a while.

    PATHS are files, folders or patterns. What has already been written there is approved too.
    """
    if not (paths or commands or branches):
        raise UsageError("say what to allow: a path, --command PATTERN or --branch NAME.")
    home = current_repo()
    wanted = [each for path in paths for each in _patterns(home, path)]
    _check_restricted(home.policy, commands, branches)
    for kind, patterns in ((GrantKind.COMMAND, commands), (GrantKind.BRANCH, branches)):
        for pattern in patterns:
            end = clock(grant(home, home, pattern, seconds, kind))
            say(escape_controls(f"Allowed until {end}: the {kind.name.lower()} `{pattern}`. `guards resume` ends it."))
    for repo, pattern in wanted:
        say(f"Allowed until {clock(grant(home, repo, pattern, seconds))}: {pattern}. `guards resume` ends it.")
        # The grant applies to the whole clone, and a person is seldom in the worktree of the agent that asks.
        for each in [repo, *history.other_work_trees(current_policies(), repo)]:
            if approved := _approve_uncommitted(each, pattern):
                where = "" if each is repo else f" in {each.root}"
                say(f"That also approves the uncommitted changes to {join_limited(approved)}{where}.")
    return 0


def _check_restricted(policy: Policy, commands: tuple[str, ...], branches: tuple[str, ...]) -> None:
    """Raise an error for a pattern that would open nothing, since it is probably a mistake."""
    names = [name for entry in policy.commands for name in entry.names]
    for pattern in commands:
        if not any(includes(name, pattern) for name in names):
            known = join_limited([f"`{name}`" for name in names]) or "none"
            raise UsageError(f"`{pattern}` matches no entry of `commands`. The map restricts: {known}.")
    names = [name for entry in policy.branches for name in entry.names]
    for pattern in branches:
        spellings = [spelling for name in names for spelling in expand_braces(name)]
        if not matches_branch(names, pattern) and not any(matches_branch([pattern], each) for each in spellings):
            known = join_limited(names) or "none"
            raise UsageError(f"`{pattern}` matches no entry of `branches`. The map restricts: {known}.")


def _approve_uncommitted(repo: GuardedRepo, pattern: str) -> list[str]:
    with trackers.locked(repo.tree) as tracker:
        history.scan(tracker, repo, Extent.GUARDED, changes_files=True)
        written = filter(repo.policy.is_guarded, trees.uncommitted(repo.tree.git))
        return breaches.approve(tracker, repo.policy, Patterns([pattern], repo.policy.ignores_case), written)


def _patterns(home: GuardedRepo, path: str) -> list[tuple[GuardedRepo, str]]:
    full = _resolve(home, path)
    is_wild_name = ("*" in path or "{" in path) and "/" not in path
    if is_wild_name and not os.path.lexists(full) and not pattern_syntax.pattern_error(path):
        return [(home, path)]
    places = targets.locate(current_policies(), any_file_in(full) if os.path.isdir(full) else full, home=home)
    if not places and _is_spelled_as_in_the_map(home, path):
        places = targets.locate(current_policies(), home.root + path)
    if not places:
        raise UsageError(f"{path} is in no guarded repository.")
    return [(repo, _as_pattern(file_or_folder(inside))) for repo, inside in places]


def _resolve(home: GuardedRepo, path: str) -> str:
    """Resolve a path from the current folder, or from the root if it exists only there: messages give such paths."""
    from_here = os.path.join(invocation().cwd, path)
    from_the_root = os.path.join(home.map_root, path)
    first = path.partition("/")[0]
    is_here = os.path.lexists(os.path.join(invocation().cwd, first))
    if not is_here and os.path.lexists(os.path.join(home.map_root, first)):
        return from_the_root
    return from_here


def _is_spelled_as_in_the_map(home: GuardedRepo, path: str) -> bool:
    folder = os.path.dirname(home.root + path.rstrip("/"))
    return path.startswith("/") and not os.path.lexists(path) and os.path.isdir(folder)


def _as_pattern(path: str) -> str:
    return "/" + (path if "*" in path else escaped(path))


def grant(
    home: GuardedRepo, repo: GuardedRepo, pattern: str, seconds: float, kind: GrantKind = GrantKind.PATH
) -> float:
    if not actor.can_approve(home.tree):
        raise RefusedError(
            "only a person can allow that. Ask them to run `guards allow` or `guards pause` in a terminal of their own."
        )
    end = grants.add(repo.tree, pattern, seconds, kind)
    if kind is not GrantKind.PATH:
        decision_log.add(repo.tree, "allowed", roles.HUMAN, why=f"the {kind.name.lower()} `{pattern}`", until=end)
        return end
    is_all = pattern == grants.EVERYTHING
    decision_log.add(
        repo.tree, "paused" if is_all else "allowed", roles.HUMAN, "" if is_all else pattern.lstrip("/"), until=end
    )
    return end
