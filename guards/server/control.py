"""Finds a running server, and stops it."""

from __future__ import annotations

import time
from contextlib import suppress

import psutil

from guards.server.address import Address

_START_SECONDS = 10
_STOP_SECONDS = 3
_PAUSE_SECONDS = 0.01


def processes(address: Address) -> list[psutil.Process]:
    """Return the server and then its workers, or nothing. Waits for a server that is still starting."""
    limit = time.monotonic() + _START_SECONDS
    found: list[psutil.Process] = []
    while address.is_locked():
        found = _named_in_lock(address)
        if len(found) > 1 or is_suspended(found) or time.monotonic() > limit:
            return found
        time.sleep(_PAUSE_SECONDS)
    return []


def stop(address: Address) -> bool:
    """Stop the server, and return whether there was one. A call that it drops is judged by its client."""
    found = processes(address)
    if not found:
        return False
    if not is_suspended(found):
        with suppress(psutil.NoSuchProcess):
            found[0].terminate()
        _wait_for_end(found)
    _kill(found)
    return True


def kill_if_suspended(address: Address) -> None:
    """Kill a server that SIGSTOP has frozen. It answers nobody, and its lock keeps a new one from starting."""
    found = _named_in_lock(address)
    if is_suspended(found):
        _kill(found)


def is_suspended(found: list[psutil.Process]) -> bool:
    for process in found:
        with suppress(psutil.Error):
            if process.status() == psutil.STATUS_STOPPED:
                return True
    return False


def _kill(found: list[psutil.Process]) -> None:
    for process in found:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_for_end(found)


def is_running(process: psutil.Process) -> bool:
    """Whether a process is alive. In a container with no init, one that has ended stays a zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _wait_for_end(found: list[psutil.Process]) -> None:
    limit = time.monotonic() + _STOP_SECONDS
    while any(map(is_running, found)) and time.monotonic() < limit:
        time.sleep(_PAUSE_SECONDS)


def _named_in_lock(address: Address) -> list[psutil.Process]:
    try:
        with open(address.lock, "rb") as lock:
            server = psutil.Process(int(lock.read()))
        if address.name in server.cmdline():
            return [server, *server.children()]
    except (OSError, ValueError, psutil.Error, SystemError):  # psutil 7.2.2 raises the last on macOS
        pass
    return []
