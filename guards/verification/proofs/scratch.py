"""A copy of a repository's working state, in which a fault may break things."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from guards.core.errors import GuardsError
from guards.system import files, trees
from guards.system.git import Git
from guards.verification.specs.running import RunContext

_LARGEST_IGNORED = 100 << 20


class Scratch:
    """Each run gets a new copy, since what one run leaves behind could fail the next by itself."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._root = context.root
        self._git = Git(context.root, context.environ)
        folders = [f"{self._root}/{path[:-1]}" for path in trees.ignored(self._git) if path.endswith("/")]
        self._linked = set(filter(_is_large, folders))  # such as node_modules

    @contextmanager
    def copy(self) -> Iterator[RunContext]:
        """Yields the setting for a run in the copy."""
        with tempfile.TemporaryDirectory(prefix="guards-prove-", ignore_cleanup_errors=True) as folder:
            copy = f"{os.path.realpath(folder)}/{os.path.basename(self._root)}"
            options = ("--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin")
            self._git.output("clone", *options, "--", self._root, copy)
            there = Git(copy, self._context.environ)
            there.output("remote", "remove", "origin")
            there.run("read-tree", "HEAD")
            self._fill(self._root, copy)
            yield replace(self._context, root=copy, environ=self._environ(copy))

    def _environ(self, copy: str) -> dict[str, str]:
        """A search path that leads into the real tree would have the runner load the original."""
        environ = {**self._context.environ, "GUARDS_SCRATCH": copy}
        for name in environ.keys() & {"PYTHONPATH", "NODE_PATH"}:
            environ[name] = ":".join(self._inside(copy, path) for path in environ[name].split(":"))
        return environ

    def _inside(self, copy: str, path: str) -> str:
        return copy + path[len(self._root) :] if (path + "/").startswith(self._root + "/") else path

    def _fill(self, folder: str, copy: str) -> None:
        for entry in list(os.scandir(folder)):
            target = self._inside(copy, entry.path)
            if entry.name == ".git" or entry.name.startswith("guards-prove-"):  # TMPDIR may lie in the repository
                continue
            if entry.is_symlink():  # no link may lead back into the real tree
                os.symlink(self._inside(copy, os.path.realpath(entry.path)), target)
            elif entry.path in self._linked:
                os.symlink(entry.path, target)
            elif entry.is_dir():
                os.mkdir(target)
                self._fill(entry.path, copy)
            elif entry.is_file():
                shutil.copy2(entry.path, target)


def _is_large(folder: str) -> bool:
    size = 0
    for directory, _, names in os.walk(folder):
        size += sum(os.lstat(f"{directory}/{name}").st_size + 4096 for name in names)
        if size > _LARGEST_IGNORED:
            return True
    return False


def overwrite(root: str, path: str, data: bytes) -> None:
    """A linked folder leads out of the copy, to files that are somebody's own."""
    full = f"{root}/{path}"
    if not os.path.realpath(full).startswith(root + "/"):
        raise GuardsError(f"{path} lies outside the scratch copy")
    files.write(full, data, stat.S_IMODE(os.stat(full).st_mode))
    mark_as_new(root, [path])


def mark_as_new(root: str, paths: Iterable[str]) -> None:
    """Python's bytecode cache tells versions apart by size and whole seconds."""
    later = time.time() + 2
    for path in paths:
        if os.path.isfile(f"{root}/{path}"):
            os.utime(f"{root}/{path}", (later, later), follow_symlinks=False)
