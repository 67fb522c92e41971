"""Finds the map in force for a place. A look-up only reads; `PolicyCache.keep` stores what it has compiled."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.core.errors import BrokenMapError, GuardsError
from guards.core.policy import Policy
from guards.policy import default_branch, map_cache
from guards.system import refs, worktree
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree
from guards.tracking import ledger as ledgers
from guards.tracking.attribution.stashes import StashContents
from guards.tracking.disk import contents
from guards.tracking.disk.baseline import Baseline
from guards.tracking.ledger import Ledger
from guards.tracking.records import as_text
from guards.tracking.scan import scan


class GuardedRepo(NamedTuple):
    """A work tree and the policy for it."""

    tree: WorkTree
    policy: Policy
    home: str  # the root that holds the map
    notice: str = ""  # says so when the last good copy applies

    @property
    def root(self) -> str:
        return self.tree.root


class PolicyCache:
    """The maps that one invocation has looked up."""

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self._by_root: dict[str, GuardedRepo | None] = {}
        self._by_directory: dict[str, GuardedRepo | None] = {}
        self._unsaved: dict[str, tuple[WorkTree, map_cache.CachedMap | None]] = {}
        self._in_doubt: dict[str, GuardedRepo] = {}

    def governing(self, directory: str) -> GuardedRepo | None:
        """Raises BrokenMapError if its map cannot be read and there is no good copy."""
        if directory not in self._by_directory:
            tree = worktree.find(directory, self.invocation)
            self._by_directory[directory] = self.of_tree(tree) if tree else None
        return self._by_directory[directory]

    def quietly_governing(self, directory: str) -> GuardedRepo | None:
        """A broken map stops only writes, and those ask again."""
        try:
            return self.governing(directory) if directory else None
        except BrokenMapError:
            return None

    def required(self, directory: str) -> GuardedRepo:
        if guarded := self.governing(directory):
            return guarded
        if root := worktree.root_of(directory):
            raise GuardsError(f"{root} has no guards.yaml. Write one with `guards init`.")
        raise GuardsError(f"{directory} is not in a git repository.")

    def of_tree(self, tree: WorkTree) -> GuardedRepo | None:
        if tree.root not in self._by_root:
            self._by_root[tree.root] = self._own(tree) or self._inherited(tree) or self._of_the_default_branch(tree)
        return self._by_root[tree.root]

    def resolve_doubts(self) -> bool:
        """Has a scan say who changed each map that changed during an agent's call. Returns whether there was one."""
        doubted = list(self._in_doubt.values())
        for guarded in doubted:
            with ledgers.changing(guarded.tree) as ledger:
                scan(ledger, guarded.policy, only=list(guarded.policy.maps), claims=False)
        if doubted:
            self._by_root.clear()
            self._by_directory.clear()
            self._in_doubt.clear()
        return bool(doubted)

    def keep(self) -> None:
        """Stores the maps that were compiled, as the last good copies."""
        for tree, copy in self._unsaved.values():
            map_cache.save(tree, copy)
        self._unsaved.clear()

    def _own(self, tree: WorkTree) -> GuardedRepo | None:
        copy = map_cache.load(tree)
        if copy and copy.is_fresh(tree) and not copy.branch:
            return GuardedRepo(tree, copy.policy, tree.root)
        if copy and (held := self._held_back(tree, copy.policy)):
            return held
        if not os.path.lexists(tree.map_path):
            if copy and not copy.branch:
                self._unsaved[tree.root] = (tree, None)
            return None
        return self._compiled(tree, copy)

    def _compiled(self, tree: WorkTree, earlier: map_cache.CachedMap | None) -> GuardedRepo:
        try:
            copy = map_cache.compile_from_disk(tree)
        except (BrokenMapError, OSError) as error:
            if earlier is None:
                raise BrokenMapError(f"the map is broken, and there is no good copy of it:\n{error}") from error
            notice = f"The map is broken, so its last good copy applies. {error}"
            return GuardedRepo(tree, earlier.policy, tree.root, notice)
        self._unsaved[tree.root] = (tree, copy)
        return GuardedRepo(tree, copy.policy, tree.root)

    def _held_back(self, tree: WorkTree, policy: Policy) -> GuardedRepo | None:
        """The last good copy, if the map on disk may be the work of an agent that is no admin."""
        ledger = Ledger(tree)
        taken = [path for path in policy.maps if path in ledger.breaches or _is_stashed_away(ledger, path)]
        unseen = _unattributed_maps(ledger, policy)
        if not (taken or unseen):
            return None
        cause = f"{[*taken, *unseen][0]} was changed or stashed by an agent that is no admin, or while one ran"
        guarded = GuardedRepo(tree, policy, tree.root, f"{cause}, so its last good copy applies. See `guards status`.")
        if unseen:
            self._in_doubt[tree.root] = guarded
        return guarded

    def _inherited(self, tree: WorkTree) -> GuardedRepo | None:
        """A linked worktree without a map has its main checkout's, and a nested repository the one around it."""
        if main := tree.main_checkout():
            first = self.of_tree(main)
            return first._replace(tree=tree) if first else None
        outer = worktree.find(os.path.dirname(tree.root), self.invocation)
        around = self.of_tree(outer) if outer and outer.root != tree.root else None
        if around is None:
            return None
        prefix = os.path.relpath(tree.root, around.home) + "/"
        return around._replace(tree=tree, policy=around.policy.below(prefix))

    def _of_the_default_branch(self, tree: WorkTree) -> GuardedRepo | None:
        copy = map_cache.load(tree)
        if copy is None or not default_branch.is_current(tree, copy):
            earlier = copy
            copy = default_branch.map_of(tree)
            if copy or earlier:
                self._unsaved[tree.root] = (tree, copy)
        return GuardedRepo(tree, copy.policy, tree.root) if copy else None


def _unattributed_maps(ledger: Ledger, policy: Policy) -> list[str]:
    """The maps that have changed since the last scan, while a call was open that may not change them."""
    suspects = [
        call for call in ledger.calls.values() if (call.free or call.reads_only) and call.role not in policy.admins
    ]
    if not suspects and not ledger.is_damaged:
        return []
    baseline = Baseline.load(ledger.tree)
    if baseline.is_new:
        return []
    id_length = len(baseline.position.head)
    known = {path: seen.content for path, seen in baseline.files.items()}
    return [path for path in policy.maps if contents.on_disk(ledger.tree, path, id_length) != known.get(path)]


def _is_stashed_away(ledger: Ledger, path: str) -> bool:
    """An agent's `git stash` takes an uncommitted map with it. It holds until it is back, dropped, or replaced."""
    items = ledger.shelf.get(path)
    if not items or items[0].leaves is None:
        return False
    tree = ledger.tree
    now = refs.read_state(tree, refs.RefState())
    if as_text(contents.on_disk(tree, path, len(now.head))) != items[0].leaves:
        return False
    return StashContents(tree.git).any_holds(now.stashes, path, items[0].entry)
