"""Reads a map and its documents from the disk or from a commit."""

from __future__ import annotations

import os
import stat

from guards.system import files, trees
from guards.system.git import Git

_MAX_LINKS = 8
MAX_FILE_BYTES = 1 << 20


class DiskSource:
    """Reads files, and records their stamps so that a cache can tell when it is stale."""

    def __init__(self) -> None:
        self.stamps: dict[str, files.FileStamp | None] = {}

    def note(self, path: str) -> None:
        self.stamps[path] = files.stamp(path)

    def read(self, path: str) -> bytes | None:
        """Return up to one byte more than MAX_FILE_BYTES, or None if the path is no regular file."""
        self.note(path)
        if self.stamps[path] is None or not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)

    def files_below(self, folder: str) -> list[str]:
        self.note(folder)
        if os.path.isfile(folder):
            return [folder]
        found = []
        seen = set()
        for directory, below, names in os.walk(folder, followlinks=True):
            if (real := os.path.realpath(directory)) in seen:
                below.clear()
                continue
            seen.add(real)
            self.note(directory)
            below[:] = [name for name in below if name not in (".git", "node_modules", "__pycache__")]
            found += [f"{directory}/{name}" for name in names]
        return sorted(found)


class CommitSource(DiskSource):
    """Reads the repository's files as a commit has them, and other files from the disk."""

    def __init__(self, git: Git, revision: str) -> None:
        super().__init__()
        self._git = git
        self._entries = {f"{git.root}/{path}": entry for path, entry in trees.entries(git, revision).items()}
        self._blobs: dict[str, bytes] = {}

    def _holds(self, path: str) -> bool:
        above = [self._entries[folder] for folder in files.parents(path) if folder in self._entries]
        return path.startswith(self._git.root + "/") and not any(entry.is_submodule for entry in above)

    def read(self, path: str, links: int = _MAX_LINKS) -> bytes | None:
        if not self._holds(path):
            return super().read(path)
        entry = self._entries.get(path)
        if entry is None or entry.is_submodule or not links:
            return None
        if entry.id not in self._blobs:
            self._blobs |= self._git.blobs([entry.id])
        data = self._blobs[entry.id]
        if entry.is_link:
            return self.read(os.path.normpath(os.path.join(os.path.dirname(path), os.fsdecode(data))), links - 1)
        return data

    def files_below(self, folder: str) -> list[str]:
        if not self._holds(folder + "/x"):
            return super().files_below(folder)
        found = sorted(path for path in self._entries if path == folder or path.startswith(folder + "/"))
        self._blobs |= self._git.blobs(self._entries[path].id for path in found if path.endswith((".md", ".mdc")))
        return found
