"""Reads, hashes and stores the files of a work tree."""

from __future__ import annotations

import os
import stat
import time
import unicodedata
from contextlib import suppress

from guards.system import files
from guards.system.worktree import is_trackable
from guards.tracking.disk.snapshot import FileRecord, trusted_ctime
from guards.tracking.edits import FileVersion
from guards.tracking.store import MAX_TEXT_BYTES, MEGABYTE, ContentStore

# These limits are for unguarded files. docs/undo.md states them.
MAX_FILE_BYTES = 20 * MEGABYTE
MAX_TOTAL_BYTES = 200 * MEGABYTE
SMALL_FILE_BYTES = MEGABYTE // 4  # such a file is kept even when larger ones have used up the total
MAX_COPY_SECONDS = 10  # a host gives a hook 60, and other hooks wait 15 for the lock


class CopyBudget:
    """Limits what one scan copies of unguarded files."""

    def __init__(self, used: int = 0) -> None:
        self._room = MAX_TOTAL_BYTES - used
        self._deadline = time.monotonic() + MAX_COPY_SECONDS

    def take(self, size: int) -> bool:
        """Reserve room for a file, and return whether it may be copied."""
        fits = size <= SMALL_FILE_BYTES or size <= min(MAX_FILE_BYTES, self._room)
        if not fits or time.monotonic() > self._deadline:
            return False
        self._room -= size
        return True


class FileReader:
    """Reads files as git sees the tree. Make a new one after anything has changed it."""

    def __init__(self, store: ContentStore) -> None:
        self._store = store
        self._tree = store.tree
        self._began = time.time_ns()
        self.ignores_case = os.access(self._tree.root + "/.GIT", os.F_OK)
        self._is_folder: dict[str, bool] = {"": True}
        self._names: dict[str, set[str]] = {}

    def stat(self, path: str) -> os.stat_result | None:
        """Return the status of a regular file or a link. What lies behind a link is not in the tree."""
        if is_trackable(path) and not (self._is_real_folder(os.path.dirname(path)) and self._has_this_spelling(path)):
            return None
        with suppress(OSError, ValueError):
            status = os.lstat(self._tree.absolute(path))
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                return status
        return None

    def _is_real_folder(self, folder: str) -> bool:
        if folder not in self._is_folder:
            self._is_folder[folder] = False
            if self._is_real_folder(os.path.dirname(folder)) and self._has_this_spelling(folder):
                with suppress(OSError, ValueError):
                    self._is_folder[folder] = stat.S_ISDIR(os.lstat(self._tree.absolute(folder)).st_mode)
        return self._is_folder[folder]

    def _has_this_spelling(self, path: str) -> bool:
        """Whether the name is spelt so on disk. Where case is ignored, `x.sh` still opens after a rename to `X.sh`."""
        folder, name = os.path.split(path)
        return not self.ignores_case or _composed(name) in self._names_in(folder)

    def _names_in(self, folder: str) -> set[str]:
        if folder not in self._names:
            self._names[folder] = set()
            with suppress(OSError):
                self._names[folder] = set(map(_composed, os.listdir(self._tree.absolute(folder))))
        return self._names[folder]

    def spelling_on_disk(self, path: str) -> str:
        """Return the path with each name that exists spelt as it is stored."""
        if not self.ignores_case or not is_trackable(path):
            return path
        found = ""
        for name in path.split("/"):
            stored = [each for each in self._names_in(found) if each.casefold() == _composed(name).casefold()]
            found = os.path.join(found, stored[0] if stored else name)
        return found

    def hash(self, path: str, status: os.stat_result | None) -> FileRecord:
        """Identify the file's content without storing it."""
        return self._record(path, status, keeps=False)

    def keep(self, path: str, status: os.stat_result | None) -> FileRecord:
        """Store the file's content."""
        return self._record(path, status, keeps=True)

    def leave_unread(self, status: os.stat_result) -> FileRecord:
        return FileRecord(FileVersion.unread(status), status.st_ctime_ns, status.st_ino)

    def _record(self, path: str, status: os.stat_result | None, keeps: bool) -> FileRecord:
        if status is None:
            return FileRecord(None)
        read = self._store.add_file if keeps else self._store.id_of_file
        try:
            name = read(self._tree.absolute(path), status)
        except FileNotFoundError:
            return FileRecord(None)
        except OSError:
            return self.leave_unread(status)
        ctime = trusted_ctime(status.st_ctime_ns, self._began)
        return FileRecord(FileVersion(status.st_mode, name, name), ctime, status.st_ino)

    def time_of_change(self, path: str, since: int) -> tuple[int, int]:
        """Return the earliest and the latest time at which the path can have got its present state.

        A deletion, and the move of a folder, show only in the ctime of a folder above.
        """
        if (status := self.stat(path)) and status.st_ctime_ns >= since:
            return status.st_ctime_ns, status.st_ctime_ns
        for folder in [*files.parents(path), ""]:
            stamp = files.stamp(self._tree.absolute(folder))
            if stamp and stamp.ctime >= since:
                return since, stamp.ctime
        return (status.st_ctime_ns, status.st_ctime_ns) if status else (since, self._began)


def _composed(name: str) -> str:
    """Normalise a name to NFC. macOS may store it in another Unicode form than git does."""
    return unicodedata.normalize("NFC", name)


def small_file(path: str, limit: int = MAX_TEXT_BYTES) -> bytes | None:
    """Return a regular file's bytes: empty if there is no such file, and None if it is too large."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return b""
    if status.st_size > limit:
        return None
    return (files.read(path) or b"") if stat.S_ISREG(status.st_mode) else b""
