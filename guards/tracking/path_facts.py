"""Looks up two facts that `decide` needs about a path: whether a person has opened it, and whether it is new."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from guards.core.actions import Change
from guards.core.patterns import Patterns
from guards.core.policy import Policy
from guards.system import trees
from guards.system.git import Git
from guards.system.worktree import WorkTree
from guards.tracking import grants


class PathFacts(NamedTuple):
    granted: Patterns
    new: frozenset[str]

    def change(self, path: str, writers: Iterable[str]) -> Change:
        return Change(path, tuple(writers), is_new=path in self.new, is_granted=self.granted.matches(path))


def look_up(tree: WorkTree, policy: Policy, paths: Iterable[str], head: str | None = None) -> PathFacts:
    """Return the facts for some paths. Without a remote, a file is new if `head`, by default HEAD, lacks it."""

    def shipped() -> str:
        return tree.git.default_branch() or (tree.head() if head is None else head)

    return PathFacts(Patterns(grants.active(tree), policy.ignores_case), new_files(tree.git, policy, paths, shipped))


def new_files(git: Git, policy: Policy, paths: Iterable[str], shipped: Callable[[], str]) -> frozenset[str]:
    """Return the paths under `new_files: free` that a revision lacks. `shipped` names it, and is called if needed."""
    asked = [path for path in paths if (owner := policy.owner_of(path)) and owner.frees_new_files]
    if not asked:
        return frozenset()
    old = {policy.key(path) for path in trees.entries(git, shipped(), None if policy.ignores_case else asked)}
    return frozenset(path for path in asked if policy.key(path) not in old)
