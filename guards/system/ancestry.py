"""Inspects the processes that started the caller."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import psutil

_MAX_DEPTH = 24
# A sandbox may hide other processes, and Linux may have no /proc. On macOS, psutil 7.2.2 can raise SystemError.
_INSPECTION_ERRORS = (psutil.Error, OSError, SystemError)


class Ancestor(NamedTuple):
    pid: int
    words: list[str]  # its command line
    started: float  # by time.time(); on Linux up to a second too early


def _ancestors(pid: int) -> Iterator[psutil.Process]:
    with suppress(*_INSPECTION_ERRORS):
        process = psutil.Process(pid)
        for _ in range(_MAX_DEPTH):
            parent = process.ppid()
            if parent < 1:
                return
            process = psutil.Process(parent)
            yield process


def ancestors(pid: int) -> list[Ancestor]:
    """Return the parent, its parent, and so on."""
    found = []
    for process in _ancestors(pid):
        with suppress(*_INSPECTION_ERRORS):
            found.append(Ancestor(process.pid, process.cmdline(), process.create_time()))
    return found


def command_lines(pid: int) -> Iterator[list[str]]:
    """Yield the command line of each ancestor, nearest first."""
    for process in _ancestors(pid):
        with suppress(*_INSPECTION_ERRORS):
            yield process.cmdline()


def working_directories(pid: int) -> list[str]:
    """Return the working directory of each ancestor, nearest first."""
    found = []
    for process in _ancestors(pid):
        with suppress(*_INSPECTION_ERRORS):
            found.append(process.cwd())
    return found


def terminal(pid: int) -> str | None:
    """Return the path of a process's controlling terminal, or None if none is visible."""
    # psutil lists the terminals once, so a resident process would not know those that were opened later.
    with suppress(AttributeError):
        psutil._psposix.get_terminal_map.cache_clear()  # type: ignore[attr-defined]
    with suppress(*_INSPECTION_ERRORS):
        return psutil.Process(pid).terminal()
    return _own_terminal() if pid == os.getpid() else None


def _own_terminal() -> str | None:
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NOCTTY))
    except OSError:
        return None
    return "/dev/tty"


def environment(pid: int) -> dict[str, str] | None:
    with suppress(*_INSPECTION_ERRORS):
        return psutil.Process(pid).environ()
    return None


def job_start_time(pid: int) -> float | None:
    """Return when a process's shell job began. An interactive shell gives each job a process group."""
    with suppress(*_INSPECTION_ERRORS):
        return psutil.Process(os.getpgid(pid)).create_time()
    return None
