"""Finds changes to all files that are not guarded, by `git status`.

The snapshot lists the files that differ from HEAD, with their contents stored. It also lists, without their contents,
the ignored files that no tool has made.
"""

from __future__ import annotations

import heapq
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Protocol

from guards.core.policy import Policy
from guards.system import files, state, trees
from guards.system.trees import Blob, Delta
from guards.system.worktree import is_trackable
from guards.tracking.disk import artifacts, checkout
from guards.tracking.disk.changes import FileChange, with_git_blobs
from guards.tracking.disk.contents import SMALL_FILE_BYTES, CopyBudget, FileReader
from guards.tracking.disk.git_status import flagged_files, is_under, read_status
from guards.tracking.disk.named_files import TRACKED_FILES
from guards.tracking.disk.scope import Scope
from guards.tracking.disk.snapshot import GUARDED_FILES, OTHER_FILES, FileRecord
from guards.tracking.edits import FileVersion, is_same
from guards.tracking.tracker import Tracker

SAMPLE_SIZE = 100


class HeadMoves(Protocol):
    """What git has done since the last scan."""

    head: str

    @property
    def moved(self) -> dict[str, Delta]: ...

    @property
    def authored(self) -> dict[str, Delta]: ...

    @property
    def dropped(self) -> set[str]: ...


class OtherFiles:
    """The Watcher for all unguarded files. It relies on `git status`."""

    def __init__(self, tracker: Tracker, policy: Policy) -> None:
        self._tracker = tracker
        self._tree = tracker.tree
        self._scope = Scope(tracker.tree, policy, is_inverted=True)
        self._snapshot = tracker.snapshot(OTHER_FILES)
        self._reader = FileReader(tracker.store)
        self._began = tracker.clock()
        self._since = tracker.last_scan.time
        self._has_postponed = False
        has_same_index = self._snapshot.index_copy == checkout.index_copy_name(tracker.tree)
        self._flagged = self._snapshot.flagged if has_same_index else flagged_files(tracker.tree.git)
        self.status = read_status(tracker.tree.git, flagged=self._flagged)
        self._uncommitted = set(self.status.uncommitted)
        self._ignored = {*self.status.ignored, *self.status.nested}
        self._listed_ignored: list[str] = []
        self._ignored_files: set[str] = set()
        self.named = list(tracker.named)

    def includes(self, path: str) -> bool:
        return self._scope.includes(path)

    def changes(self, moves: HeadMoves) -> list[FileChange]:
        snapshot = self._snapshot
        if snapshot.scope != self._scope.name:
            snapshot.update(files={path: each for path, each in snapshot.files.items() if self.includes(path)})
        for path, record in self._tracker.named.items():
            snapshot.put(path, record)
        self._list_ignored_files()
        unknown = [path for path in self._candidates(moves) if path not in snapshot.files and self.includes(path)]
        touched = {path: self._reader.stat(path) for path in [*self._touched(), *unknown]}
        read = self._read(touched)
        at_head = trees.entries(self._tree.git, moves.head, list(filter(is_trackable, read)))
        at_head = {path: entry for path, entry in at_head.items() if not entry.is_submodule}
        visible = {path: now for path, now in read.items() if not self.is_ignored(path)}
        found = []
        for path, now in (read | with_git_blobs(self._tree, visible, at_head)).items():
            change = self._change(path, now, at_head.get(path), moves)
            if is_same(change.before, change.after) or (change.is_first_seen and self.is_ignored(path)):
                self.accept(change)
            else:
                found.append(change)
        return found

    def is_ignored(self, path: str) -> bool:
        return path not in self._uncommitted and is_under(path, self._ignored)

    def _list_ignored_files(self) -> None:
        for top in self.status.ignored:
            if (paths := artifacts.user_files_at(self._tree.root, top)) is not None:
                self._listed_ignored.append(top)
                self._ignored_files.update(paths)

    def _candidates(self, moves: HeadMoves) -> Iterable[str]:
        """Return the paths that may have been edited. Files that git merely checked out are left out."""
        found = self._uncommitted | self._ignored_files
        if moves.moved and (self._tracker.last_scan.role or self._tracker.unbounded_calls()):
            found |= moves.moved.keys() & (moves.authored.keys() | moves.dropped)
        return found

    def _touched(self) -> list[str]:
        """Return the snapshot's files that must be read again. Git has just found the untracked ones at their paths."""
        found = []
        root = self._tree.root + "/"
        untracked = set(self.status.untracked)
        has_new_rules = self._ignored != self._snapshot.ignored
        for path, record in self._snapshot.files.items():
            try:
                status = os.lstat(root + path) if path in untracked else self._reader.stat(path)
            except OSError:
                status = None
            if not record.is_current(status) or (has_new_rules and self._is_no_longer_ignored(path)):
                found.append(path)
        return [*found, *(path for path in self.named if path in self._uncommitted)]

    def _is_no_longer_ignored(self, path: str) -> bool:
        return path in self._uncommitted and is_under(path, self._snapshot.ignored)

    def _read(self, found: dict[str, os.stat_result | None]) -> dict[str, FileRecord]:
        """Read and store the files, smallest first, so that large ones cannot use up the copy budget."""
        budget = CopyBudget(used=self._bytes_kept(besides=found))
        read = {}
        for path in sorted(found, key=lambda path: getattr(found[path], "st_size", 0)):
            status = found[path]
            known = self._snapshot.files.get(path)
            has_copy = known is not None and known.version is not None and not known.version.is_unread
            if status and not ((has_copy or not self.is_ignored(path)) and budget.take(status.st_size)):
                read[path] = known if known and known.is_current(status) else self._reader.leave_unread(status)
            else:
                read[path] = self._reader.keep(path, status)
        return read

    def _bytes_kept(self, besides: dict[str, os.stat_result | None]) -> int:
        if not any(status and status.st_size > SMALL_FILE_BYTES for status in besides.values()):
            return 0
        kept = [path for path, each in self._snapshot.files.items() if each.version and not each.version.is_unread]
        stamps = (files.stamp(self._tree.absolute(path)) for path in kept if path not in besides)
        return sum(stamp.size for stamp in stamps if stamp)

    def _change(self, path: str, now: FileRecord, at_head: Blob | None, moves: HeadMoves) -> FileChange:
        snapshot = self._snapshot
        status = self._reader.stat(path)
        is_old = status is not None and status.st_ctime_ns < self._since
        was_ignored = is_under(path, snapshot.ignored)
        known = snapshot.files.get(path)
        version = known.version if known else None
        if version and version.is_unread and status and version == FileVersion.unread(status):
            known = None if was_ignored and path in self._uncommitted else now
        is_first_seen = snapshot.is_new or (is_old and (was_ignored or snapshot.scope != self._scope.name))
        if known is None:
            entry = moves.moved[path].before if path in moves.moved else at_head
            was_listed = is_under(path, snapshot.listed_ignored) and not artifacts.is_artifact(os.path.basename(path))
            window = self._reader.time_of_change(path, 0 if is_first_seen else self._earliest_arrival(now, status))
            old = FileRecord(FileVersion.from_git(None if entry and entry.is_submodule else entry))
            was_seen = was_listed or not was_ignored
            return FileChange(path, old, now, *window, at_head, is_first_seen=is_first_seen, was_seen=was_seen)
        window = self._reader.time_of_change(path, max(self._since, known.ctime or 0))
        return FileChange(path, known, now, *window, at_head)

    def _earliest_arrival(self, record: FileRecord, status: os.stat_result | None) -> int:
        """Return the time before which a file cannot have come to a path where the last scan did not find it.

        If it was saved during that scan and read elsewhere, it came later: the move of its folder leaves its ctime.
        """
        if status is None or not 0 <= status.st_ctime_ns - self._since <= self._tracker.last_scan.duration:
            return self._since
        was_read_elsewhere = self._versions_by_inode.get(record.inode) == record.version
        return status.st_ctime_ns + 1 if was_read_elsewhere else self._since

    @cached_property
    def _versions_by_inode(self) -> dict[int, FileVersion | None]:
        return {record.inode: record.version for record in self._snapshot.files.values()}

    def accept(self, change: FileChange) -> None:
        self._snapshot.put(change.path, change.new)

    def postpone(self, change: FileChange) -> None:
        self._snapshot.put(change.path, change.old._replace(ctime=None))
        self._uncommitted.add(change.path)
        self._has_postponed = True

    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        return path not in self._uncommitted and not self.is_ignored(path)

    def lost_staged_versions(self) -> dict[str, Blob]:
        """Return the entries that were staged at the last scan, and are no longer."""
        return {path: entry for path, entry in self._snapshot.staged.items() if self.status.staged.get(path) != entry}

    def newly_staged(self) -> dict[str, Blob]:
        return {path: entry for path, entry in self.status.staged.items() if self._snapshot.staged.get(path) != entry}

    def finish(self, head: str) -> None:
        """Bring the rest of the snapshot up to date. Call it when the changes have been recorded."""
        snapshot = self._snapshot
        tracker = self._tracker
        still_named = {path for call in tracker.calls.values() for path in call.paths}
        tracker.named = {path: snapshot.files[path] for path in tracker.named if path in still_named}
        usual = checkout.usual_permissions(self._tree)
        for path in snapshot.files.keys() - self._uncommitted - self._ignored_files:
            # Git would forget odd permissions, so such a file stays in the snapshot after it is committed.
            is_odd = checkout.has_odd_permissions(snapshot.files[path].version, usual)
            if not is_odd or self.is_ignored(path) or not self.includes(path):
                snapshot.put(path, None)
        if tracker.saves:
            self._list_folders(head)
            snapshot.update(index_copy=checkout.copy_index(self._tree), flagged=self._flagged)
        snapshot.update(scope=self._scope.name, staged=self.status.staged)
        snapshot.update(ignored=self._ignored, listed_ignored=self._listed_ignored)
        if not self._has_postponed:
            tracker.last_scan.time = self._began
        tracker.last_scan.branch = self.status.branch
        tracker.last_scan.head = head
        tracker.last_scan.sample_checked = self._began
        tracker.last_scan.folder_modes = self._odd_folder_modes()

    def _list_folders(self, head: str) -> None:
        """List the tree's folders, and choose the paths that are checked before each command."""
        snapshot = self._snapshot
        listing = f"{self._tree.state}/{TRACKED_FILES}"
        has_new_head = head != self._tracker.last_scan.head or snapshot.is_new or not os.path.exists(listing)
        if has_new_head:
            names = self._tree.git.output("ls-tree", "-r", "-z", "--name-only", head) if head else b""
            state.write(listing, b"\0" + names)
        elif not snapshot.is_changed:
            return
        tracked = os.fsdecode(files.read(listing) or b"").split("\0")[1:-1]
        inner = {path.rpartition("/")[0] for path in [*tracked, *snapshot.files]} - {""}
        snapshot.update(known_folders=sorted({each for folder in inner for each in (folder, *files.parents(folder))}))
        dirty = [path for path, record in snapshot.files.items() if record.version and path in self._uncommitted]
        sample = heapq.nlargest(SAMPLE_SIZE, dirty, key=lambda path: snapshot.files[path].ctime or self._began)
        if len(tracked) + len(dirty) + len(snapshot.known_folders) < SAMPLE_SIZE:
            sample = sorted({"", *dirty, *filter(self.includes, tracked), *snapshot.known_folders})
        self._tracker.last_scan.sample = sample

    def _odd_folder_modes(self) -> dict[str, int]:
        usual = stat.S_IMODE(os.stat(self._tree.common_dir).st_mode) & 0o777
        guarded_folders = filter(is_trackable, self._tracker.snapshot(GUARDED_FILES).folders)
        modes = {}
        for folder in {*self._snapshot.known_folders, *guarded_folders} - {""}:
            with suppress(OSError):
                mode = os.lstat(f"{self._tree.root}/{folder}").st_mode
                if stat.S_ISDIR(mode) and mode & 0o777 != usual:
                    modes[folder] = stat.S_IMODE(mode)
        return modes
