"""Finds changes to the guarded files by stat: of each file, and of each folder that could hold one."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Callable, Collection, Iterable

from guards.core.entries import OwnerSource
from guards.core.patterns import any_file_in
from guards.core.policy import Policy
from guards.system import files, trees
from guards.system.trees import Blob
from guards.system.worktree import is_trackable
from guards.tracking.disk import contents, wiring
from guards.tracking.disk.changes import FileChange, with_git_blobs
from guards.tracking.disk.contents import FileReader
from guards.tracking.disk.scope import Scope, Walk, WalkResult
from guards.tracking.disk.snapshot import CLOCK_TICK, FileRecord, Snapshot, trusted_ctime
from guards.tracking.edits import FileVersion, is_same
from guards.tracking.store import ContentStore

_GIT_HOOKS = ".git/hooks"
_EXCLUDE = ".git/info/exclude"


class GuardedFiles:
    """The Watcher for the files that the map guards."""

    def __init__(self, store: ContentStore, policy: Policy, snapshot: Snapshot) -> None:
        self._tree = store.tree
        self._policy = policy
        self._snapshot = snapshot
        self._scope = Scope(store.tree, policy)
        self._reader = FileReader(store)
        self._began = time.time_ns()

    def includes(self, path: str) -> bool:
        return self._scope.includes(path)

    def changes(self, head: str, only: list[str] | None) -> list[FileChange]:
        """Return the files that differ from the snapshot. With `only`, other paths may be skipped."""
        snapshot = self._snapshot
        if snapshot.scope != self._scope.name:
            appeared, first_seen = self._rescan_for_new_scope(head)
        elif only is not None and not self._reader.ignores_case and not self._policy.ignores_case:
            return self._compare(head, self._candidates_among(only), ())
        else:
            appeared, first_seen = self._unrecorded_files()
        found = self._compare(head, [*self._touched(snapshot.files), *appeared], first_seen)
        if snapshot.is_changed or found:
            snapshot.time = self._began
        return found

    def accept(self, change: FileChange) -> None:
        self._snapshot.put(change.path, change.new if change.after else None)

    def postpone(self, change: FileChange) -> None:
        if change.is_first_seen:
            is_new_wiring = change.before is None and self._policy.own_files.wiring.matches(change.path)
            self.accept(change if is_new_wiring else change._replace(new=change.old))
        self._snapshot.folders[os.path.dirname(change.path)] = None
        self._snapshot.is_changed = True

    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        known = self._snapshot.files.get(path)
        if known is None and entry and (status := self._reader.stat(path)):
            self._snapshot.put(path, self._reader.hash(path, status))  # it was ignored, and is tracked from now on
            return True
        return is_same(known.version if known else None, FileVersion.from_git(entry))

    def _compare(self, head: str, paths: Iterable[str], first_seen: Collection[str]) -> list[FileChange]:
        changed = self._changed(paths) | {path: self._read(path) for path in first_seen}
        if not changed:
            return []
        at_head = trees.entries(self._tree.git, head, list(filter(is_trackable, changed)))
        unknown = set(first_seen)
        found = []
        for path, now in with_git_blobs(self._tree, changed, at_head).items():
            entry = at_head.get(path)
            if now.version and (entry is None or entry.id != now.version.blob):
                self._reader.keep(path, self._reader.stat(path))
            old = self._snapshot.files.get(path) or FileRecord(FileVersion.from_git(entry) if path in unknown else None)
            window = self._reader.time_of_change(path, 0 if path in unknown else self._snapshot.time - CLOCK_TICK)
            change = FileChange(path, old, now, *window, entry, is_first_seen=path in unknown)
            if change.is_first_seen and change.equals_head:
                self.accept(change)
            else:
                found.append(change)
        return found

    def _changed(self, paths: Iterable[str]) -> dict[str, FileRecord]:
        """Read the files. Those that only got a new timestamp are put into the snapshot at once."""
        changed = {}
        for path in paths:
            known = self._snapshot.files.get(path) or FileRecord(None)
            now = self._read(path)
            if not is_same(known.version, now.version):
                changed[path] = now
            elif known.version:
                self._snapshot.put(path, known._replace(ctime=now.ctime, inode=now.inode))
        return changed

    def _read(self, path: str) -> FileRecord:
        now = self._reader.hash(path, self._reader.stat(path))
        if now.version is None or not self._policy.own_files.wiring.matches(path):
            return now
        known = self._snapshot.files.get(path)
        if known and known.version and known.version[:2] == now.version[:2]:
            return now._replace(wiring=known.wiring)
        full_path = self._tree.absolute(path)
        data = os.fsencode(os.readlink(full_path)) if now.version.is_link else contents.small_file(full_path)
        return now._replace(wiring=wiring.digest(self._tree, path, now.version.mode, data or b""))

    def _candidates_among(self, paths: list[str]) -> list[str]:
        known = {path: self._snapshot.files[path] for path in paths if path in self._snapshot.files}
        new = [path for path in paths if path not in known and os.path.lexists(self._tree.absolute(path))]
        return self._touched(known) + self._scope.unignored(list(filter(self.includes, new)))

    def _touched(self, known: dict[str, FileRecord]) -> list[str]:
        """Return the paths whose stat no longer matches their record."""
        found = []
        for path, record in known.items():
            try:
                if not record.is_current(os.lstat(self._tree.absolute(path))):
                    found.append(path)
            except OSError:
                found.append(path)
        if self._reader.ignores_case:  # a folder that is respelt leaves its files' ctimes as they are
            found += [path for path in known.keys() - found if not self._reader.stat(path)]
        return found

    def _rescan_for_new_scope(self, head: str) -> tuple[list[str], list[str]]:
        """Return the files that were created, and those that are newly guarded or that HEAD has and the disk lacks."""
        snapshot = self._snapshot
        # An upgrade also widens the scope. What the same map owns was guarded before it.
        is_same_map = self._has_the_same_maps()
        snapshot.scope = self._scope.name
        snapshot.files = {path: record for path, record in snapshot.files.items() if self.includes(path)}
        missing = [path for path in trees.deleted(self._tree.git, head) if path not in snapshot.files]
        appeared, first_seen = self._list_all(lambda path: is_same_map and self._is_owned_by_the_map(path))
        return appeared, [*first_seen, *filter(self.includes, missing)]

    def _has_the_same_maps(self) -> bool:
        known = {path: self._snapshot.files[path] for path in self._policy.maps if path in self._snapshot.files}
        return len(known) == len(self._policy.maps) and not self._changed(self._touched(known))

    def _is_owned_by_the_map(self, path: str) -> bool:
        owner = self._policy.owner_of(path)
        return owner is not None and owner.source is OwnerSource.MAP

    def _unrecorded_files(self) -> tuple[list[str], list[str]]:
        """Return the guarded files without a record: those that were created, and those that are no longer ignored."""
        if any(files.stamp(self._tree.absolute(path)) != stamp for path, stamp in self._snapshot.ignore_files.items()):
            return self._list_all(was_guarded=self.includes)
        walk = Walk(self._scope, is_known=self._is_known, is_repository=self._is_repository)
        listing = walk.below(self._changed_folders())
        self._remember(listing)
        return listing.files + self._new_files_outside_walk(), []

    def _is_known(self, path: str, is_folder: bool) -> bool:
        return path in self._snapshot.ignored or path in (self._snapshot.folders if is_folder else self._snapshot.files)

    def _is_repository(self, folder: str) -> bool:
        """Whether to skip a folder with a `.git` as another repository. A new clone in an owned folder is a write."""
        is_whole = os.path.isdir(self._tree.absolute(folder) + "/.git")
        return not is_whole or folder in self._snapshot.nested or not self.includes(any_file_in(folder))

    def _changed_folders(self) -> list[str]:
        changed: list[str] = []
        gone: list[str] = []
        for folder, ctime in self._snapshot.folders.items():
            try:
                status = os.lstat(self._tree.absolute(folder))
            except OSError:
                gone.append(folder)
                continue
            if status.st_ctime_ns != ctime:
                is_there = stat.S_ISDIR(status.st_mode) or folder == _GIT_HOOKS
                (changed if is_there and self._reader.spelling_on_disk(folder) == folder else gone).append(folder)
        if lost := set(gone) - {_GIT_HOOKS}:
            self._forget_below(lost)
        return [folder for folder in changed if folder in self._snapshot.folders]

    def _forget_below(self, lost: set[str]) -> None:
        """Mark the files in vanished folders to be read again. Through a link to the new place they look untouched."""
        snapshot = self._snapshot
        snapshot.is_changed = True
        for folder in list(snapshot.folders):
            if not lost.isdisjoint([folder, *files.parents(folder)]):
                del snapshot.folders[folder]
        for path, record in snapshot.files.items():
            if not lost.isdisjoint(files.parents(path)):
                snapshot.files[path] = record._replace(ctime=None)

    def _new_files_outside_walk(self) -> list[str]:
        paths = [".git/config"]
        if not self._policy.is_nested:
            paths += [path for path in self._policy.maps if path.startswith("../")]
        return [
            path for path in paths if path not in self._snapshot.files and os.path.lexists(self._tree.absolute(path))
        ]

    def _list_all(self, was_guarded: Callable[[str], bool]) -> tuple[list[str], list[str]]:
        """Sort the files without a record into those that have appeared since the last scan, and the others."""
        snapshot = self._snapshot
        folders_before = set(snapshot.folders)
        ignored_before = snapshot.ignored
        unknown = self._list_everything()
        not_ignored = [path for path in unknown if ignored_before.isdisjoint([path, *files.parents(path)])]
        fresh = {path for path in not_ignored if was_guarded(path) and self._is_fresh(path, folders_before)}
        return sorted(fresh), [path for path in unknown if path not in fresh]

    def _list_everything(self) -> list[str]:
        """Walk the whole scope, and return the files without a record."""
        snapshot = self._snapshot
        snapshot.is_changed = True
        snapshot.folders = {_GIT_HOOKS: None}
        snapshot.ignore_files = {_EXCLUDE: files.stamp(self._tree.absolute(_EXCLUDE))}
        snapshot.ignored = set()
        snapshot.nested = []
        listing = Walk(self._scope).below(["", _GIT_HOOKS])
        self._remember(listing)
        return [path for path in listing.files if path not in snapshot.files] + self._new_files_outside_walk()

    def _is_fresh(self, path: str, folders_before: set[str]) -> bool:
        """Whether the file or a new folder above it changed since the last scan. A move keeps the file's own ctime."""
        places = [path, *(folder for folder in files.parents(path) if folder not in folders_before)]
        stamps = [files.stamp(self._tree.absolute(full_path)) for full_path in places]
        return any(stamp and stamp.ctime > self._snapshot.time - CLOCK_TICK for stamp in stamps)

    def _remember(self, listing: WalkResult) -> None:
        snapshot = self._snapshot
        if listing.folders:
            snapshot.is_changed = True
            snapshot.folders |= {folder: trusted_ctime(ctime, self._began) for folder, ctime in listing.folders.items()}
            snapshot.ignored.update(listing.ignored)
            snapshot.nested = sorted({*snapshot.nested, *listing.nested})
            snapshot.ignore_files |= {path: files.stamp(self._tree.absolute(path)) for path in listing.ignore_files}
