"""Checks that a caller sees the same files and processes as the server. No other caller is answered.

On Linux the socket's name already differs between sandboxes (see `client.server_name`). This is the server's own check.
"""

from __future__ import annotations

import ctypes
import functools
import os
import sys


def may_serve() -> bool:
    return sys.platform != "darwin" or not _is_in_macos_sandbox(os.getpid())


def is_shared_with(pid: int) -> bool:
    if sys.platform == "darwin":
        return not _is_in_macos_sandbox(pid)
    # The id of a process in another PID namespace is 0. Landlock hides this link of every process outside its domain.
    return pid > 0 and _mounts(str(pid)) == _own_mounts()


def _mounts(process: str) -> str | None:
    try:
        return os.readlink(f"/proc/{process}/ns/mnt")
    except OSError:
        return None


@functools.cache
def _own_mounts() -> str | None:
    return _mounts("self")


@functools.cache
def _system_library() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _is_in_macos_sandbox(pid: int) -> bool:
    return bool(_system_library().sandbox_check(pid, None, 0))
