"""The file system as it will be when the shell gets to a command: the real one, and what earlier commands did to it."""

from __future__ import annotations

import os

from guards.core.wildcards import fits, is_wild
from guards.shell.effects import UNKNOWN
from guards.system.files import parents

FILE, DIRECTORY, LINK, GONE = "file", "directory", "link", "gone"
_MOST_PLANNED = 2000
_LARGEST_READ = 4 << 20


class Disk:
    def __init__(self) -> None:
        self.planned: dict[str, tuple[str, str]] = {}  # a file's text, a link's target, or a directory's real source
        self.budget = 60_000  # directory entries, so that `ls /**` cannot stall the hook

    def plan(self, path: str, kind: str, detail: str = "") -> None:
        if len(self.planned) >= _MOST_PLANNED:
            return
        if kind == GONE and self.planned.get(path, (DIRECTORY,))[0] == DIRECTORY:
            for inside in self.planned_below(path):
                del self.planned[inside]
        self.planned[path] = kind, detail
        while kind != GONE and (path := os.path.dirname(path)) != "/" and not self.is_directory(path):
            self.planned[path] = DIRECTORY, ""

    def planned_below(self, directory: str) -> list[str]:
        return [path for path in self.planned if path.startswith(directory + "/")]

    def resolve(self, path: str, follows: bool = True) -> str:
        """Through the links that earlier commands made. Links that are on disk stay in the path."""
        for _ in range(8 if self.planned else 0):
            places = [path] * follows + _parents(path)
            link = next((each for each in places if self.planned.get(each, ("",))[0] == LINK), None)
            if link is None:
                break
            path = os.path.normpath(os.path.join(os.path.dirname(link), self.planned[link][1]) + path[len(link) :])
        return path

    def real(self, path: str) -> str | None:
        """Where on the real disk to look for `path`, if anywhere."""
        for place in [path, *_parents(path)] if self.planned else ():
            if place in self.planned:
                kind, source = self.planned[place]
                return source + path[len(place) :] if kind == DIRECTORY and source else None
        return path

    def kind(self, path: str, follows: bool = True) -> str:
        path = self.resolve(path, follows)
        if path in self.planned:
            return self.planned[path][0]
        try:
            mode = (os.stat if follows else os.lstat)(self.real(path) or "").st_mode >> 12
        except (OSError, ValueError):
            return GONE
        return {4: DIRECTORY, 10: LINK}.get(mode, FILE)

    def is_directory(self, path: str, follows: bool = True) -> bool:
        return self.kind(path, follows) == DIRECTORY

    def exists(self, path: str) -> bool:
        return self.kind(path, follows=False) != GONE

    def data(self, path: str) -> bytes | None:
        real = self.real(self.resolve(path))
        try:
            if real and os.path.isfile(real) and os.path.getsize(real) <= _LARGEST_READ and self.budget > 0:
                self.budget -= 1 + os.path.getsize(real) // 2000
                with open(real, "rb") as file:
                    return file.read()
        except (OSError, ValueError):
            pass
        return None

    def text(self, path: str) -> str:
        kind, text = self.planned.get(self.resolve(path), ("", ""))
        if kind == FILE:
            return text
        data = self.data(path)
        return UNKNOWN if data is None else os.fsdecode(data.replace(b"\0", b"\n"))

    def names(self, directory: str) -> list[str]:
        directory = self.resolve(directory)
        try:
            found = set(os.listdir(self.real(directory) or "") if self.budget > 0 else ())
        except (OSError, ValueError):
            found = set()
        for path in self.planned_below(directory.rstrip("/")):
            if os.path.dirname(path) == directory:
                (found.discard if self.planned[path][0] == GONE else found.add)(os.path.basename(path))
        self.budget -= len(found) + 1 + len(self.planned) // 50
        return sorted(found)

    def files_below(self, directory: str, hidden: bool = True) -> list[str]:
        """From `directory`, and without what is in `.git`."""
        found, waiting = list[str](), [""]
        for folder in waiting:
            for name in self.names(f"{directory}/{folder}".rstrip("/") or "/"):
                if name != ".git" and (hidden or name[0] != "."):
                    is_folder = self.is_directory(f"{directory}/{folder}{name}", follows=False)
                    (waiting if is_folder else found).append(folder + name + "/" * is_folder)
        return sorted(found)

    def glob(self, pattern: str, cwd: str, options: set[str]) -> list[str]:
        found = ["/"] if pattern.startswith("/") else [""]
        segments = pattern.lstrip("/").split("/")
        for number, segment in enumerate(segments, 1):
            slash = "/" * (number < len(segments))
            found = [
                base + name + slash * bool(name)
                for base in found
                for name in self._fitting(segment, os.path.join(cwd, base), options, bool(slash))
            ]
        return sorted(path for path in found if path and self.exists(os.path.normpath(os.path.join(cwd, path))))

    def _fitting(self, segment: str, folder: str, options: set[str], only_directories: bool) -> list[str]:
        if not is_wild(segment):
            return [segment]
        folder = os.path.normpath(folder)
        if segment == "**" and "globstar" in options:
            files = self.files_below(folder, "dotglob" in options)
            folders = {"", *(parent for path in files for parent in _parents(path))}
            return sorted(folders if only_directories else {*files, *folders})
        names = [name for name in self.names(folder) if name[0] != "." or segment[0] == "." or "dotglob" in options]
        names = [name for name in names if fits(segment, name)]
        return [name for name in names if not only_directories or self.is_directory(os.path.join(folder, name))]


def _parents(path: str) -> list[str]:
    return parents(path) if len(path) < 4096 else []
