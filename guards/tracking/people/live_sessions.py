"""Records the sessions whose hooks are known to run. Only for those does "no call is open" prove anything."""

from __future__ import annotations

import os
from contextlib import suppress

from guards.system import files, state
from guards.system.worktree import WorkTree


def _path(tree: WorkTree, session: str, host_pid: int) -> str:
    """Return the marker file. It names the process too: a session that is resumed elsewhere may have no hooks."""
    return f"{tree.shared_state}/sessions/{files.digest(os.fsencode(session))}.{host_pid}.live"


def record(tree: WorkTree, session: str, host_pid: int) -> None:
    if not is_live(tree, session, host_pid):
        with suppress(OSError):
            state.write(_path(tree, session, host_pid), b"")


def forget(tree: WorkTree, session: str, host_pid: int) -> None:
    with suppress(OSError):
        files.remove(_path(tree, session, host_pid))


def is_live(tree: WorkTree, session: str, host_pid: int) -> bool:
    return os.access(_path(tree, session, host_pid), os.F_OK)
