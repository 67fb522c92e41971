"""Where the journal lies, and its lock."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from guards.system import files, state
from guards.system.worktree import WorkTree
from guards.tracking.journal.objects import Objects


class Journal:
    """One work tree's view of the clone's journal. It outlives a linked worktree, whose `root` may be gone."""

    def __init__(self, tree: WorkTree, root: str = "") -> None:
        self.tree = tree
        self.root = root or tree.root
        self.folder = tree.shared_state + "/journal"
        # The main checkout goes by no path, so that its journal survives a move.
        self.name = "" if self.root == tree.common_dir.removesuffix("/.git") else self.root
        self.own_folder = f"{self.folder}/trees/{files.digest(os.fsencode(self.name))}"
        self.objects = Objects(self.folder + "/store", tree.invocation.environ)

    def of(self, name: str) -> Journal:
        """That of the work tree which goes by this name."""
        return Journal(self.tree, name or self.tree.common_dir.removesuffix("/.git"))

    def own_folders(self) -> list[str]:
        """Of every work tree."""
        with suppress(FileNotFoundError):
            return [f"{self.folder}/trees/{name}" for name in os.listdir(self.folder + "/trees")]
        return []

    def make(self) -> None:
        """It holds uncommitted work and secrets, so only those who may write in the repository can read it."""
        is_shared = state.make_folder(self.tree.shared_state) & stat.S_IWGRP
        mode = state.make_folder(self.folder)
        with suppress(PermissionError):  # another user has made it
            os.chmod(self.folder, mode & (~0o007 if is_shared else ~0o077))
        state.write(self.own_folder + "/name", os.fsencode(self.name))

    def exists(self) -> bool:
        return os.access(self.own_folder + "/name", os.F_OK)

    @contextmanager
    def locked(self, wait: float = state.LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
        if not self.exists():
            self.make()
        with state.locked(self.folder + "/lock", self.tree.invocation.seconds_left(wait)):
            yield

    def clock(self) -> int:
        """Now, by the clock that stamps files, which lags the system's by up to a tick."""
        path = self.folder + "/lock"
        # Since Linux 6.13 a file whose times were just read gets an exact stamp, and no later stamp is older.
        os.stat(path)
        os.utime(path)
        now = os.stat(path).st_ctime_ns
        os.utime(path)
        return now
