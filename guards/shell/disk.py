"""A view of the file system with the changes of the command's earlier parts laid over it."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Set
from enum import Enum, auto
from typing import NamedTuple

from guards.core.wildcards import is_wild, wildcard_match
from guards.shell.effects import UNKNOWN
from guards.system.files import parents

MAX_PENDING = 2000
MAX_LINK_DEPTH = 8
MAX_READ_BYTES = 4 << 20
SAMPLE_FILES = ("Alpha/beta.md", "zoo_9/2/QUIZ")  # so unlike each other that no ordinary filter selects both


class EntryType(Enum):
    FILE = auto()
    DIRECTORY = auto()
    LINK = auto()
    GONE = auto()


FILE = EntryType.FILE
DIRECTORY = EntryType.DIRECTORY
LINK = EntryType.LINK
GONE = EntryType.GONE


class PendingEntry(NamedTuple):
    kind: EntryType
    detail: str = ""  # a file's text, a link's target, or a directory's real source


class OverlayDisk:
    """The real disk, which is only read, plus the pending changes."""

    def __init__(self) -> None:
        self.pending: dict[str, PendingEntry] = {}
        self.listed: set[str] = set()  # the real folders whose names have been read
        self.entries_left = 60_000  # a limit, so that `ls /**` cannot stall the hook

    def set_pending(self, path: str, kind: EntryType, detail: str = "") -> None:
        if len(self.pending) >= MAX_PENDING:
            return
        if kind is GONE and self.pending_kind(path) in (None, DIRECTORY):
            for inside in self.pending_below(path):
                del self.pending[inside]
        self.pending[path] = PendingEntry(kind, detail)
        while kind is not GONE and (path := os.path.dirname(path)) != "/" and not self.is_directory(path):
            self.pending[path] = PendingEntry(DIRECTORY)

    def pending_kind(self, path: str) -> EntryType | None:
        entry = self.pending.get(path)
        return entry.kind if entry else None

    def pending_text(self, path: str) -> str:
        entry = self.pending.get(path)
        return entry.detail if entry else UNKNOWN

    def pending_below(self, directory: str) -> list[str]:
        return [path for path in self.pending if path.startswith(directory + "/")]

    def resolve(self, path: str, follow_links: bool = True) -> str:
        """Follow the links that earlier commands created. Links on the real disk are not followed."""
        if not self.pending:
            return path
        for _ in range(MAX_LINK_DEPTH):
            places = [path, *parents(path)] if follow_links else parents(path)
            link = next((each for each in places if self.pending_kind(each) is LINK), None)
            if link is None:
                break
            target = os.path.join(os.path.dirname(link), self.pending[link].detail)
            path = os.path.normpath(target + path.removeprefix(link))
        return path

    def real_path(self, path: str) -> str | None:
        """Return the real path that holds the content of `path`, or None if a pending change hides it."""
        if not self.pending:
            return path
        for place in [path, *parents(path)]:
            if entry := self.pending.get(place):
                is_copy = entry.kind is DIRECTORY and entry.detail
                return entry.detail + path.removeprefix(place) if is_copy else None
        return path

    def kind(self, path: str, follow_links: bool = True) -> EntryType:
        path = self.resolve(path, follow_links)
        if path in self.pending:
            return self.pending[path].kind
        try:
            mode = os.stat(self.real_path(path) or "", follow_symlinks=follow_links).st_mode
        except (OSError, ValueError):
            return GONE
        if stat.S_ISDIR(mode):
            return DIRECTORY
        return LINK if stat.S_ISLNK(mode) else FILE

    def is_directory(self, path: str, follow_links: bool = True) -> bool:
        return self.kind(path, follow_links) is DIRECTORY

    def exists(self, path: str) -> bool:
        return self.kind(path, follow_links=False) is not GONE

    def existed_before(self, path: str) -> bool:
        """Whether the path exists before the command runs."""
        return os.path.lexists(path)

    def read_bytes(self, path: str, limit: int = MAX_READ_BYTES) -> bytes | None:
        real = self.real_path(self.resolve(path))
        try:
            if real and os.path.isfile(real) and os.path.getsize(real) <= limit and self.entries_left > 0:
                self.entries_left -= 1 + os.path.getsize(real) // 2000
                with open(real, "rb") as file:
                    return file.read()
        except (OSError, ValueError):
            pass
        return None

    def read_text(self, path: str, limit: int = MAX_READ_BYTES) -> str:
        entry = self.pending.get(self.resolve(path))
        if entry and entry.kind is FILE:
            return entry.detail
        data = self.read_bytes(path, limit)
        return UNKNOWN if data is None else os.fsdecode(data.replace(b"\0", b"\n"))

    def listdir(self, directory: str) -> list[str]:
        directory = self.resolve(directory)
        found = self._real_names(directory)
        for path in self.pending_below(directory.rstrip("/")):
            folder, name = os.path.split(path)
            if folder == directory and self.pending[path].kind is GONE:
                found.discard(name)
            elif folder == directory:
                found.add(name)
        self.entries_left -= len(found) + 1 + len(self.pending) // 50
        return sorted(found)

    def _real_names(self, directory: str) -> set[str]:
        real = self.real_path(directory)
        if not real or self.entries_left <= 0:
            return set()
        self.listed.add(real)
        try:
            return set(os.listdir(real))
        except (OSError, ValueError):
            return set()

    def files_below(self, directory: str, hidden: bool = True) -> list[str]:
        """List the files under a directory, as relative paths, skipping `.git`."""
        found = []
        waiting = [""]
        for folder in waiting:
            for name, is_directory in self._entries(f"{directory}/{folder}".rstrip("/") or "/"):
                if name == ".git" or (name.startswith(".") and not hidden):
                    continue
                if is_directory:
                    waiting.append(f"{folder}{name}/")
                else:
                    found.append(folder + name)
        return sorted(found)

    def _entries(self, directory: str) -> list[tuple[str, bool]]:
        """List a directory as (name, is_directory) pairs."""
        if self.pending or self.entries_left <= 0:
            names = self.listdir(directory)
            return [(name, self.is_directory(os.path.join(directory, name), follow_links=False)) for name in names]
        self.listed.add(directory)
        try:
            with os.scandir(directory) as listing:
                entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing)
        except (OSError, ValueError):
            entries = []
        self.entries_left -= len(entries) + 1
        return entries

    def glob(self, pattern: str, cwd: str, options: Set[str]) -> list[str]:
        """Expand a glob, honouring the shell options `globstar` and `dotglob`."""
        *folders, last = pattern.lstrip("/").split("/")
        bases = ["/"] if pattern.startswith("/") else [""]
        for segment in folders:
            bases = [each for base in bases for each in self._matching_directories(segment, base, cwd, options)]
        found = [base + name for base in bases for name in self._matching_names(last, os.path.join(cwd, base), options)]
        return sorted(path for path in found if path and self.exists(os.path.normpath(os.path.join(cwd, path))))

    def _matching_directories(self, segment: str, base: str, cwd: str, options: Set[str]) -> list[str]:
        folder = os.path.join(cwd, base)
        if segment in ("**", "***") and "globstar" in options:
            names = sorted(_parent_directories(self.files_below(os.path.normpath(folder), "dotglob" in options)))
        elif is_wild(segment):
            names = self._matching_names(segment, folder, options)
            names = [name for name in names if self.is_directory(os.path.normpath(os.path.join(folder, name)))]
        else:
            names = [segment]
        return [f"{base}{name}/" if name else base for name in names]

    def _matching_names(self, segment: str, folder: str, options: Set[str]) -> list[str]:
        if not is_wild(segment):
            return [segment]
        folder = os.path.normpath(folder)
        if segment == "**" and "globstar" in options and "zsh" not in options:  # zsh recurses only for `**/`
            files = self.files_below(folder, "dotglob" in options)
            return sorted({*files, *_parent_directories(files)})
        shows_hidden = segment.startswith(".") or "dotglob" in options
        return [
            name for name in self.listdir(folder) if (shows_hidden or name[0] != ".") and wildcard_match(segment, name)
        ]


class SampleDisk(OverlayDisk):
    """The real disk, except that a listing of some folders shows only the `SAMPLE_FILES`."""

    def __init__(self, folders: Collection[str]) -> None:
        super().__init__()
        self._folders = folders
        for folder in folders:
            for name in SAMPLE_FILES:
                self.set_pending(os.path.join(folder, name), FILE, UNKNOWN)
        self._samples = set(self.pending)

    def existed_before(self, path: str) -> bool:
        return path in self._samples or super().existed_before(path)

    def _real_names(self, directory: str) -> set[str]:
        return set() if directory in self._folders else super()._real_names(directory)


class UnknownDisk(OverlayDisk):
    """The disk of another machine, of which nothing can be read."""

    def __init__(self) -> None:
        super().__init__()
        self.entries_left = 0

    def real_path(self, path: str) -> None:
        return None


def _parent_directories(files: list[str]) -> set[str]:
    return {"", *(parent for path in files for parent in parents(path))}


def is_device(path: str) -> bool:
    """Whether the path is under /dev. /dev/shm holds ordinary files, and can hold a repository."""
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")
