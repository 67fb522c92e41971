"""The two ways to notice a change: by stat for the guarded files, and by `git status` for all others."""

from __future__ import annotations

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Protocol

from guards.core.entries import OwnerSource
from guards.core.patterns import ANY_FILE
from guards.core.policy import Policy
from guards.system import files, trees
from guards.system.trees import Blob, Delta
from guards.system.worktree import WorkTree
from guards.tracking.disk import contents
from guards.tracking.disk.baseline import CLOCK_TICK, LOOK_AGAIN, Baseline, Seen
from guards.tracking.disk.differences import Comparison, Difference, as_in_git
from guards.tracking.disk.scope import Listing, Scope, Walk

_GIT_HOOKS = ".git/hooks"
_EXCLUDE = ".git/info/exclude"


class Moves(Protocol):
    """What a watcher needs to know of git since the last scan."""

    old_head: str
    head: str
    has_moved: bool

    @property
    def moved(self) -> Mapping[str, Delta]: ...


class Watcher(ABC):
    def __init__(self, scope: Scope, baseline: Baseline) -> None:
        self.tree = scope.tree
        self.policy = scope.policy
        self.baseline = baseline
        self.is_widened = False  # the set of watched paths is not the baseline's
        self._scope = scope

    def holds(self, path: str) -> bool:
        return self._scope.holds(path)

    @abstractmethod
    def differences(self, moves: Moves, only: list[str] | None, keeps_copies: bool) -> list[Difference]:
        """The files that are not as the baseline has them. `only` allows passing over other paths."""

    @abstractmethod
    def record(self, difference: Difference) -> None:
        """The change has been dealt with."""

    @abstractmethod
    def postpone(self, difference: Difference) -> None:
        """Have the next scan find this change too."""

    @abstractmethod
    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        """Whether a file that has not changed equals the entry that HEAD now has for it."""


class GuardedFiles(Watcher):
    """Stats each guarded file, and each folder that could hold one. Any write moves ctime."""

    def __init__(self, tree: WorkTree, policy: Policy, starts_afresh: bool = False) -> None:
        baseline = Baseline.load(tree)
        super().__init__(Scope(tree, policy), Baseline(baseline.path) if starts_afresh else baseline)
        self._scope_name = f"{policy.watch_digest} {policy.prefix}"
        self.is_widened = self.baseline.scope != self._scope_name

    def differences(self, moves: Moves, only: list[str] | None, keeps_copies: bool) -> list[Difference]:
        comparison = Comparison(self.tree, self.policy, self.baseline, moves.head, keeps_copies)
        if self.is_widened:
            appeared, first_seen = self._widen(moves.head)
            return comparison.differences([*self._touched(self.baseline.files), *appeared], first_seen)
        # Keys are folded and composed, so they may not be the names on disk.
        if only is not None and not moves.has_moved and not self.policy.fold and "".join(only).isascii():
            return comparison.differences(self._among(only))
        appeared, first_seen = self._arrivals()
        return comparison.differences([*self._touched(self.baseline.files), *appeared], first_seen)

    def record(self, difference: Difference) -> None:
        self.baseline.put(difference.path, difference.now)

    def postpone(self, difference: Difference) -> None:
        if difference.is_first_seen:
            is_new_wiring = difference.before is None and self.policy.own.wiring.matches(difference.path)
            self.baseline.put(difference.path, difference.now if is_new_wiring else difference.before)
        self.baseline.folders[os.path.dirname(difference.path)] = LOOK_AGAIN
        self.baseline.is_changed = True

    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        if path not in self.baseline.files and entry and (content := contents.on_disk(self.tree, path, len(entry.id))):
            self.baseline.put(path, Seen(content, content.with_git_mode()))  # ignored, but tracked from now on
            return True
        seen = self.baseline.files.get(path)
        return (seen.entry if seen else None) == entry

    def _among(self, paths: list[str]) -> list[str]:
        known = {path: self.baseline.files[path] for path in paths if path in self.baseline.files}
        new = [path for path in paths if path not in known and os.path.lexists(self.tree.absolute(path))]
        return self._touched(known) + self._scope.unignored(list(filter(self.holds, new)))

    def _touched(self, known: dict[str, Seen]) -> list[str]:
        found = []
        for path, seen in known.items():
            try:
                status = os.lstat(self.tree.absolute(path))
            except OSError:
                found.append(path)
                continue
            if status.st_ctime_ns != seen.ctime or status.st_ino != seen.inode:
                found.append(path)
        return found

    def _widen(self, head: str) -> tuple[list[str], list[str]]:
        """Returns the files that have appeared, and those that have only come into view or are missing from HEAD."""
        baseline = self.baseline
        # An upgrade also widens the watch. What the same map owns was in view before it.
        is_same_map = self._has_the_same_maps()
        baseline.scope = self._scope_name
        baseline.files = {path: seen for path, seen in baseline.files.items() if self.holds(path)}
        missing = [path for path in trees.deleted(self.tree.git, head) if path not in baseline.files]
        appeared, first_seen = self._list_anew(lambda path: is_same_map and self._is_owned_by_the_map(path))
        return appeared, [*first_seen, *filter(self.holds, missing)]

    def _has_the_same_maps(self) -> bool:
        known = {path: self.baseline.files[path] for path in self.policy.maps if path in self.baseline.files}
        return len(known) == len(self.policy.maps) and not self._touched(known)

    def _is_owned_by_the_map(self, path: str) -> bool:
        owner = self.policy.owner_of(path)
        return owner is not None and owner.basis is OwnerSource.MAP

    def _arrivals(self) -> tuple[list[str], list[str]]:
        """The watched files without a record: those that have appeared, and those that have only come into view."""
        baseline = self.baseline
        if any(files.stamp(self.tree.absolute(path)) != stamp for path, stamp in baseline.ignore_files.items()):
            return self._list_anew(was_watched=self.holds)
        walk = Walk(self._scope, is_known=self._is_known, is_repository=self._is_repository)
        listing = walk.below(self._changed_folders())
        self._remember(listing)
        return listing.files + self._unknown_beyond_walks(), []

    def _is_known(self, path: str, is_folder: bool) -> bool:
        return path in self.baseline.ignored or path in (self.baseline.folders if is_folder else self.baseline.files)

    def _is_repository(self, folder: str) -> bool:
        """A submodule or a worktree has a `.git` file. A whole repository put into an owned folder is a write."""
        is_whole = os.path.isdir(self.tree.absolute(folder) + "/.git")
        return not is_whole or folder in self.baseline.nested or not self.holds(f"{folder}/{ANY_FILE}")

    def _changed_folders(self) -> list[str]:
        changed: list[str] = []
        gone: list[str] = []
        for folder, ctime in self.baseline.folders.items():
            try:
                status = os.lstat(self.tree.absolute(folder))
            except OSError:
                gone.append(folder)
                continue
            if status.st_ctime_ns != ctime:
                is_there = stat.S_ISDIR(status.st_mode) or folder == _GIT_HOOKS
                (changed if is_there else gone).append(folder)
        if lost := set(gone) - {_GIT_HOOKS}:
            self._forget_below(lost)
        return [folder for folder in changed if folder in self.baseline.folders]

    def _forget_below(self, lost: set[str]) -> None:
        """Through a link to a folder's new place, its files would look untouched."""
        baseline = self.baseline
        baseline.is_changed = True
        for folder in list(baseline.folders):
            if not lost.isdisjoint([folder, *files.parents(folder)]):
                del baseline.folders[folder]
        for path, seen in baseline.files.items():
            if not lost.isdisjoint(files.parents(path)):
                baseline.files[path] = seen._replace(ctime=LOOK_AGAIN)

    def _unknown_beyond_walks(self) -> list[str]:
        paths = [".git/config"]
        if not self.policy.prefix:
            paths += [path for path in self.policy.maps if path.startswith("../")]
        return [path for path in paths if path not in self.baseline.files and os.path.lexists(self.tree.absolute(path))]

    def _list_anew(self, was_watched: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """Sorts the files without a record into those that have appeared since the last scan, and the others."""
        folders_before = set(self.baseline.folders)
        unknown = self._list_everything()
        fresh = {path for path in unknown if was_watched(path) and self._is_fresh(path, folders_before)}
        return sorted(fresh), [path for path in unknown if path not in fresh]

    def _list_everything(self) -> list[str]:
        """Returns the files without a record."""
        baseline = self.baseline
        baseline.is_changed = True
        baseline.folders = {_GIT_HOOKS: LOOK_AGAIN}
        baseline.ignore_files = {_EXCLUDE: files.stamp(self.tree.absolute(_EXCLUDE))}
        baseline.ignored = set()
        baseline.nested = []
        listing = Walk(self._scope).below(["", _GIT_HOOKS])
        self._remember(listing)
        return [path for path in listing.files if path not in baseline.files] + self._unknown_beyond_walks()

    def _is_fresh(self, path: str, folders_before: set[str]) -> bool:
        """A file that is moved along with its folder keeps its own ctime."""
        places = [path, *(folder for folder in files.parents(path) if folder not in folders_before)]
        stamps = [files.stamp(self.tree.absolute(place)) for place in places]
        return any(stamp and stamp.ctime > self.baseline.time - CLOCK_TICK for stamp in stamps)

    def _remember(self, listing: Listing) -> None:
        baseline = self.baseline
        if listing.folders:
            baseline.is_changed = True
            baseline.folders |= {folder: baseline.trusted(ctime) for folder, ctime in listing.folders.items()}
            baseline.ignored.update(listing.ignored)
            baseline.nested = sorted({*baseline.nested, *listing.nested})
            baseline.ignore_files |= {path: files.stamp(self.tree.absolute(path)) for path in listing.ignore_files}


class OtherFiles(Watcher):
    """The files that nobody owns, which matter to a confined role. It records only those that differ from HEAD."""

    FILE = "baseline-rest"

    def __init__(self, tree: WorkTree, policy: Policy) -> None:
        super().__init__(Scope(tree, policy, is_inverted=True), Baseline.load(tree, self.FILE))

    def differences(self, moves: Moves, only: list[str] | None, keeps_copies: bool) -> list[Difference]:
        known = self.baseline
        dirty = [path for path in trees.uncommitted(self.tree.git) if not path.endswith("/")]
        paths = list(filter(self.holds, dict.fromkeys([*dirty, *known.files, *known.deleted, *moves.moved])))
        unrecorded = [path for path in paths if path not in known.files and path not in known.deleted]
        working = Baseline(files=dict(known.files))
        for path, entry in trees.entries(self.tree.git, moves.old_head, unrecorded).items():
            if not entry.is_submodule:
                working.put(path, as_in_git(entry))
        found = Comparison(self.tree, self.policy, working, moves.head, keeps_copies).differences(paths)
        self._keep_only({*dirty, *(difference.path for difference in found)}, working, set(unrecorded))
        return found

    def _keep_only(self, paths: set[str], working: Baseline, unrecorded: set[str]) -> None:
        for path in self.baseline.files.keys() - paths:
            self.baseline.put(path, None)
        for path in paths & unrecorded & working.files.keys():  # HEAD has moved away from under it
            self.baseline.put(path, working.files[path])
        if not self.baseline.deleted <= paths:
            self.baseline.deleted &= paths
            self.baseline.is_changed = True

    def record(self, difference: Difference) -> None:
        self._note(difference.path, difference.now)

    def postpone(self, difference: Difference) -> None:
        self._note(difference.path, difference.before)

    def _note(self, path: str, seen: Seen | None) -> None:
        self.baseline.put(path, seen)
        self.baseline.is_changed = True
        if seen:
            self.baseline.deleted.discard(path)
        else:
            self.baseline.deleted.add(path)

    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        return path not in self.baseline.files and path not in self.baseline.deleted
