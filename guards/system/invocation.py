"""The arguments, environment and directory of the process that called Guards."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from guards.system.activity import WatchRequest


@dataclass(frozen=True)
class Invocation:
    """Built by an entry point and passed down. The server answers many callers, so no other code asks `os`."""

    arguments: tuple[str, ...]  # the words after `guards`
    environ: Mapping[str, str]
    cwd: str
    pid: int
    deadline: float | None = None  # by time.monotonic()
    watch_activity: Callable[[WatchRequest], None] | None = None  # only the server can

    @classmethod
    def of_this_process(cls) -> Invocation:
        try:
            cwd = os.getcwd()
        except FileNotFoundError:  # an agent can remove the folder that its hooks start in
            cwd = "/"
        return cls(tuple(sys.argv[1:]), dict(os.environ), cwd, os.getpid())

    @property
    def home(self) -> str:
        return self.environ.get("HOME") or os.path.expanduser("~")

    @property
    def temporary_folder(self) -> str:
        return self.environ.get("TMPDIR") or "/tmp"

    @property
    def is_probe(self) -> bool:
        """Whether this is one of the test calls of `guards doctor`, which must leave no trace."""
        return bool(self.environ.get("GUARDS_PROBE"))

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, path))

    def with_home(self, path: str) -> str:
        """Expand a leading `~`."""
        if path == "~" or path.startswith("~/"):
            return self.home + path[1:]
        return os.path.expanduser(path)

    def seconds_left(self, at_most: float) -> float:
        """Return the time until the deadline, up to `at_most`."""
        if self.deadline is None:
            return at_most
        return max(0.0, min(at_most, self.deadline - time.monotonic()))
