"""Whether the code on disk is still the code that the server has loaded."""

from __future__ import annotations

import ctypes
import os
import select
import sys
import time

from guards.server.client import LAUNCHER

# IN_MODIFY, IN_ATTRIB, IN_MOVED_FROM, IN_MOVED_TO, IN_DELETE, IN_DELETE_SELF and IN_MOVE_SELF of inotify(7).
_CHANGES = 0x2 | 0x4 | 0x40 | 0x80 | 0x200 | 0x400 | 0x800

_Stamp = tuple[int, int, int] | None


class SourceWatch:
    """Guards' own files, and the folders of its libraries, as they are when this is made."""

    def __init__(self) -> None:
        self._folders = []
        self._files = []
        for folder, children, names in os.walk(os.path.dirname(LAUNCHER)):
            children[:] = [child for child in children if child != "__pycache__"]
            self._folders.append(folder)
            self._files += [os.path.join(folder, name) for name in names]
        self._libraries = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
        self._launcher = _stamp(LAUNCHER)
        self._stamps = list(map(_stamp, self._files))
        self._installed = self._distributions()
        self._notices = _watch([*self._folders, *self._libraries])

    def has_changed(self) -> bool:
        """Whether the code has changed, quickly enough for each request.

        Linux queues its event before the write returns, so none comes late.
        """
        if self._notices is None:
            return self.differs_on_disk()
        # No notice comes when a folder above the package is swapped for another.
        return bool(self._notices.poll(0)) or _stamp(LAUNCHER) != self._launcher

    def written_since(self, moment: float) -> bool:
        now = time.time()  # a file from an archive may be dated in the future
        return any(stamp and moment <= stamp[2] / 1e9 <= now for stamp in self._stamps)

    def differs_on_disk(self) -> bool:
        """Whether any file's stat has changed. It takes a millisecond, and sees changes on a network drive too."""
        return list(map(_stamp, self._files)) != self._stamps or self._distributions() != self._installed

    def _distributions(self) -> set[str]:
        try:
            return {name for folder in self._libraries for name in os.listdir(folder) if name.endswith(".dist-info")}
        except OSError:
            return set()


def _stamp(path: str) -> _Stamp:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_mtime_ns


def _watch(folders: list[str]) -> select.poll | None:
    """Return an inotify poller for the folders, or None without inotify.

    Nobody reads its events, so after the first change it stays ready for every worker.
    """
    if sys.platform != "linux":
        return None
    libc = ctypes.CDLL(None)
    descriptor = libc.inotify_init1(os.O_CLOEXEC)
    if descriptor < 0:
        return None
    for folder in folders:
        if libc.inotify_add_watch(descriptor, os.fsencode(folder), _CHANGES) < 0:
            os.close(descriptor)
            return None
    notices = select.poll()
    notices.register(descriptor, select.POLLIN)
    return notices
