"""Two facts that the decision needs of a path: whether a person has opened it, and whether it is new."""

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


class Standing(NamedTuple):
    granted: Patterns
    new: frozenset[str]

    def change(self, path: str, writers: Iterable[str]) -> Change:
        return Change(path, tuple(writers), is_new=path in self.new, is_granted=self.granted.matches(path))


def of(tree: WorkTree, policy: Policy, paths: Iterable[str], head: str | None = None) -> Standing:
    """`head` stands in for HEAD, which is what has shipped where there is no remote."""

    def shipped() -> str:
        return tree.git.default_branch() or (tree.head() if head is None else head)

    return Standing(Patterns(grants.active(tree), policy.fold), new_among(tree.git, policy, paths, shipped))


def new_among(git: Git, policy: Policy, paths: Iterable[str], shipped: Callable[[], str]) -> frozenset[str]:
    """The paths under `new_files: free` that a revision lacks. `shipped` names it, and is asked only if need be."""
    asked = [path for path in paths if (owner := policy.owner_of(path)) and owner.frees_new_files]
    if not asked:
        return frozenset()
    old = {policy.key(path) for path in trees.entries(git, shipped(), None if policy.fold else asked)}
    return frozenset(path for path in asked if policy.key(path) not in old)
