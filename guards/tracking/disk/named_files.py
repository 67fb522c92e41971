"""Finds changes to the unguarded files that a call names. It starts no process."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

from guards.system import files
from guards.system.trees import Blob
from guards.tracking.disk.changes import FileChange
from guards.tracking.disk.contents import CopyBudget, FileReader
from guards.tracking.disk.snapshot import OTHER_FILES, FileRecord
from guards.tracking.edits import is_same
from guards.tracking.tracker import Tracker

TRACKED_FILES = "tracked-files"  # the paths in HEAD at the last scan of the whole tree


class NamedFiles:
    """The Watcher for the unguarded files that calls name."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._reader = FileReader(tracker.store)
        self._budget = CopyBudget()

    def includes(self, path: str) -> bool:
        return path in self._tracker.named

    def has_unrecorded_change(self, path: str) -> bool:
        """Whether the file may have changed since the whole tree was scanned, so that its earlier state is unknown."""
        since = self._tracker.last_scan.time
        if self.includes(path):
            return False
        if status := self._reader.stat(path):
            return status.st_ctime_ns >= since
        return self._was_listed(path)

    def _was_listed(self, path: str) -> bool:
        """Whether a missing file may have been deleted since the last whole scan.

        The two listings are searched as text, since parsing them would cost more than the rest of the hook.
        """
        folder = self._tracker.tree.state
        if b"\0%s\0" % os.fsencode(path) in (files.read(f"{folder}/{TRACKED_FILES}") or b""):
            return self._has_changed_folder(path)
        return json.dumps(path).encode() + b":[" in (files.read(f"{folder}/{OTHER_FILES}") or b"")

    def _has_changed_folder(self, path: str) -> bool:
        folders = (files.stamp(self._tracker.tree.absolute(folder)) for folder in [*files.parents(path), ""])
        return any(stamp and stamp.ctime >= self._tracker.last_scan.time for stamp in folders)

    def watch(self, paths: Iterable[str]) -> None:
        """Store the files as they are before a call, the smallest first."""
        found = {path: self._reader.stat(path) for path in paths if not self.includes(path)}
        for path in sorted(found, key=lambda path: getattr(found[path], "st_size", 0)):
            self._tracker.named[path] = self._read(path, found[path])

    def _read(self, path: str, status: os.stat_result | None) -> FileRecord:
        if status and not self._budget.take(status.st_size):
            return self._reader.leave_unread(status)
        return self._reader.keep(path, status)

    def changes(self, paths: Iterable[str]) -> list[FileChange]:
        found = []
        for path in filter(self.includes, paths):
            known = self._tracker.named[path]
            status = self._reader.stat(path)
            if known.is_current(status):
                continue
            now = self._read(path, status)
            if not is_same(known.version, now.version):
                window = self._reader.time_of_change(path, max(self._tracker.last_scan.time, known.ctime or 0))
                found.append(FileChange(path, known, now, *window, knows_head=False))
        return found

    def accept(self, change: FileChange) -> None:
        self._tracker.named[change.path] = change.new

    def postpone(self, change: FileChange) -> None:
        """Do nothing: the old record stays, so the next scan finds the change again."""

    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        return False
