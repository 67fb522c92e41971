"""Finds the policy for a directory. A look-up only reads; `PolicyCache.save` stores what it has compiled."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.core import roles
from guards.core.errors import BrokenMapError, GuardsError
from guards.core.policy import Policy
from guards.policy import default_branch, map_cache
from guards.system import refs, worktree
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree
from guards.tracking import breaches
from guards.tracking import tracker as trackers
from guards.tracking.disk.contents import FileReader
from guards.tracking.disk.snapshot import GUARDED_FILES, FileRecord
from guards.tracking.edits import Cause, FileVersion, git_entry, is_same
from guards.tracking.stashes import StashReader
from guards.tracking.tracker import Tracker


class GuardedRepo(NamedTuple):
    """A work tree and the policy for it."""

    tree: WorkTree
    policy: Policy
    map_root: str  # the root that holds the map
    notice: str = ""  # a warning, if the map's last good copy applies instead of the file

    @property
    def root(self) -> str:
        return self.tree.root


class PolicyCache:
    """The policies that one invocation has looked up."""

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self._by_root: dict[str, GuardedRepo | None] = {}
        self._by_directory: dict[str, GuardedRepo | None] = {}
        self._unsaved: dict[str, tuple[WorkTree, map_cache.CachedMap | None]] = {}
        self._unattributed: dict[str, GuardedRepo] = {}

    def repo_at(self, directory: str) -> GuardedRepo | None:
        """Return the repository around a directory. Raises BrokenMapError if no map or cache is usable."""
        if directory not in self._by_directory:
            tree = worktree.find(directory, self.invocation)
            self._by_directory[directory] = self.of_tree(tree) if tree else None
        return self._by_directory[directory]

    def repo_at_unless_broken(self, directory: str) -> GuardedRepo | None:
        """Return the repository around a directory, or None if its map is broken."""
        try:
            return self.repo_at(directory) if directory else None
        except BrokenMapError:
            return None

    def required(self, directory: str) -> GuardedRepo:
        """Return the repository around a directory. Raises GuardsError if it has no map."""
        if repo := self.repo_at(directory):
            return repo
        if root := worktree.root_of(directory):
            raise GuardsError(f"{root} has no guards.yaml. Write one with `guards init`.")
        raise GuardsError(f"{directory} is not in a git repository.")

    def of_tree(self, tree: WorkTree) -> GuardedRepo | None:
        if tree.root not in self._by_root:
            self._by_root[tree.root] = self._own(tree) or self._inherited(tree) or self._from_default_branch(tree)
        return self._by_root[tree.root]

    def attribute_map_changes(self) -> bool:
        """Record who changed each map that changed during an agent's call. Returns whether any had."""
        if not self._unattributed:
            return False
        from guards.tracking.record import Extent, record  # slow to import, and most commands only read
        from guards.tracking.recorder import Observer

        for repo in self._unattributed.values():
            with trackers.locked(repo.tree) as tracker:
                record(tracker, repo.policy, Extent.NAMED, repo.policy.maps, Observer(credits_person=False))
        self._by_root.clear()
        self._by_directory.clear()
        self._unattributed.clear()
        return True

    def save(self) -> None:
        """Store the maps that were compiled, as the last good copies."""
        for tree, copy in self._unsaved.values():
            map_cache.save(tree, copy)
        self._unsaved.clear()

    def _own(self, tree: WorkTree) -> GuardedRepo | None:
        copy = map_cache.load(tree)
        if copy and copy.is_fresh(tree) and not copy.branch:
            return GuardedRepo(tree, copy.policy, tree.root)
        if copy and (held := self._cached_if_tampered(tree, copy.policy)):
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

    def _cached_if_tampered(self, tree: WorkTree, policy: Policy) -> GuardedRepo | None:
        """Return the last good copy if an agent outside `admins` may have changed the map on disk."""
        tracker = Tracker(tree)
        taken = [path for path in policy.maps if breaches.of_path(tracker, path) or _is_stashed(tracker, policy, path)]
        unseen = _unattributed_maps(tracker, policy)
        if not (taken or unseen):
            return None
        cause = f"{[*taken, *unseen][0]} was changed or stashed by an agent that is no admin, or while one ran"
        repo = GuardedRepo(tree, policy, tree.root, f"{cause}, so its last good copy applies. See `guards status`.")
        if unseen:
            self._unattributed[tree.root] = repo
        return repo

    def _inherited(self, tree: WorkTree) -> GuardedRepo | None:
        """Return the main checkout's policy for a linked worktree, or the outer one for a nested repository."""
        if main := tree.main_checkout():
            first = self.of_tree(main)
            return first._replace(tree=tree) if first else None
        outer = worktree.find(os.path.dirname(tree.root), self.invocation)
        around = self.of_tree(outer) if outer and outer.root != tree.root else None
        if around is None:
            return None
        prefix = os.path.relpath(tree.root, around.map_root) + "/"
        return around._replace(tree=tree, policy=around.policy.below(prefix))

    def _from_default_branch(self, tree: WorkTree) -> GuardedRepo | None:
        copy = map_cache.load(tree)
        if copy is None or not default_branch.is_current(tree, copy):
            earlier = copy
            copy = default_branch.map_of(tree)
            if copy or earlier:
                self._unsaved[tree.root] = (tree, copy)
        return GuardedRepo(tree, copy.policy, tree.root) if copy else None


def _unattributed_maps(tracker: Tracker, policy: Policy) -> list[str]:
    """Return the maps that have changed since the last scan, while a call was open that may not change them."""
    calls = [call for call in tracker.calls.values() if call.may_write_anywhere or call.reads_only]
    if all(call.role in policy.admins for call in calls) and not tracker.is_damaged:
        return []
    snapshot = tracker.snapshot(GUARDED_FILES)
    if snapshot.is_new:
        return []
    known = {path: snapshot.files.get(path, FileRecord(None)).version for path in policy.maps}
    return [path for path in policy.maps if not is_same(_on_disk(tracker, path), known[path])]


def _on_disk(tracker: Tracker, path: str) -> FileVersion | None:
    reader = FileReader(tracker.store)
    return reader.hash(path, reader.stat(path)).version


def _is_stashed(tracker: Tracker, policy: Policy, path: str) -> bool:
    """Whether an agent's `git stash` holds the uncommitted map. It applies until it is back, dropped or replaced."""
    last = tracker.log.last_edit(path)
    if last is None or last.cause is not Cause.SET_ASIDE or last.author.role in (roles.HUMAN, *policy.admins):
        return False
    if not is_same(_on_disk(tracker, path), last.after):
        return False
    alive = refs.read_state(tracker.tree, refs.RefState()).stashes
    return StashReader(tracker.tree.git).any_holds(alive, path, git_entry(last.before))
