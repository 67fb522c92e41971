"""Other processes: whether they live, and how they were started."""

from __future__ import annotations

import os

from guards.system import files


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        return True
    return status(pid)[:1] != [b"Z"]


def status(pid: int) -> list[bytes]:
    """Linux's fields after the program's name, which may hold spaces: state, parent, group, session and more."""
    return (files.read(f"/proc/{pid}/stat") or b"").rpartition(b")")[2].split()


def ancestors(limit: int = 12) -> list[tuple[int, list[str]]]:
    """The id and command line of this process's parent, its parent, and so on."""
    found: list[tuple[int, list[str]]] = []
    pid = os.getppid()
    while pid > 1 and len(found) < limit:
        try:
            parent, argv = _from_proc(pid) if os.path.exists("/proc/self/stat") else _from_ps(pid)
        except (OSError, ValueError, IndexError):
            break
        found.append((pid, argv))
        pid = parent
    return found


def folders_of_ancestors() -> list[str]:
    """Their working directories. Only Linux shows them without another program."""
    links = [f"/proc/{pid}/cwd" for pid, _ in ancestors()] if os.path.exists("/proc/self/cwd") else []
    return [os.path.realpath(link) for link in links if os.path.isdir(link)]


def _from_proc(pid: int) -> tuple[int, list[str]]:
    return int(status(pid)[1]), os.fsdecode(files.read(f"/proc/{pid}/cmdline") or b"").split("\0")[:-1]


def _from_ps(pid: int) -> tuple[int, list[str]]:
    """macOS has no /proc, and ps joins the arguments with spaces."""
    with os.popen(f"ps -ww -o ppid=,args= -p {pid}") as listing:
        parent, *argv = listing.read().split()
    return int(parent), argv
