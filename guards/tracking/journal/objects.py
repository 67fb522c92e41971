"""The journal's contents, in a bare repository of its own that borrows nothing from the user's."""

from __future__ import annotations

import hashlib
import os
import zlib
from collections.abc import Iterable

from guards.system import files, state
from guards.system.git import Git, GitResult, Variables, join_fields

_LARGEST_UNCOMPRESSED = 1 << 20  # compressing would be most of a hook's time, and packing does it later


class BareGit(Git):
    """Names its repository outright, which `safe.bareRepository` demands."""

    def run(self, *args: str, stdin: bytes = b"", env: Variables | None = None) -> GitResult:
        return super().run(*args, stdin=stdin, env={"GIT_DIR": self.root, **(env or {})})


def make_bare(folder: str) -> None:
    state.make_folder(folder + "/objects/pack")
    state.make_folder(folder + "/refs")
    if files.read(folder + "/HEAD") != b"ref: refs/heads/none\n":
        state.write(folder + "/HEAD", b"ref: refs/heads/none\n")


def _header(data: bytes) -> bytes:
    return b"blob %d\0" % len(data)


def id_of(data: bytes) -> str:
    digest = hashlib.sha1(_header(data), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


class Objects:
    def __init__(self, repository: str, environ: Variables) -> None:
        self._repository = repository
        self._environ = environ
        self.folder = repository + "/objects"

    def git(self) -> Git:
        make_bare(self._repository)
        return BareGit(self._repository, self._environ)

    def add(self, data: bytes) -> str:
        """Writes a loose object, which takes no process."""
        name = id_of(data)
        path = f"{self.folder}/{name[:2]}/{name[2:]}"
        stamp = files.stamp(path)
        if stamp is None or not stamp.size:  # a power cut leaves empty files
            level = zlib.Z_BEST_SPEED if len(data) > _LARGEST_UNCOMPRESSED else zlib.Z_NO_COMPRESSION
            state.write(path, zlib.compress(_header(data) + data, level))
        return name

    def read(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The contents that are there and whole."""
        wanted = list(dict.fromkeys(ids))
        if not wanted:
            return {}
        result = self.git().run("cat-file", "--batch", stdin=join_fields(wanted, "\n"))
        found = {id_of(data): data for data in _contents(result.out)}
        if result.code and len(wanted) > 1:  # git stops at the first damaged object
            for name in set(wanted) - set(found):
                found |= self.read([name])
        return found

    def loose(self) -> dict[str, os.DirEntry[str]]:
        found: dict[str, os.DirEntry[str]] = {}
        for prefix in os.listdir(self.folder):
            if len(prefix) == 2:
                with os.scandir(f"{self.folder}/{prefix}") as listing:
                    found |= {prefix + entry.name: entry for entry in listing}
        return found


def _contents(out: bytes) -> Iterable[bytes]:
    start = 0
    while (end := out.find(b"\n", start)) >= 0:
        size = out[start:end].rpartition(b" ")[2]  # the line is "ID blob SIZE", or "ID missing"
        start = end + 1
        if size.isdigit():
            yield out[start : start + int(size)]
            start += int(size) + 1
