"""Finding a running server, and stopping it."""

from __future__ import annotations

import fcntl
import os
import time
from contextlib import suppress

import psutil

from guards.server import client
from guards.server.address import Address

_START_SECONDS = 10
_STOP_SECONDS = 3
_PAUSE_SECONDS = 0.01


def processes(address: Address) -> list[psutil.Process]:
    """The server and then its workers, or nothing. Waits for a server that is still starting."""
    limit = time.monotonic() + _START_SECONDS
    found: list[psutil.Process] = []
    while _is_locked(address):
        found = _named_in_lock(address)
        if len(found) > 1 or time.monotonic() > limit:
            return found
        time.sleep(_PAUSE_SECONDS)
    return []


def stop(address: Address) -> bool:
    """Whether there was a server. A call that it has to drop is judged by its client."""
    found = processes(address)
    if not found:
        return False
    with suppress(psutil.NoSuchProcess):
        found[0].terminate()
    _wait_for_end(found)
    for process in found:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_for_end(found)
    return True


def is_running(process: psutil.Process) -> bool:
    """In a container with no init, a process that has ended stays a zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _wait_for_end(found: list[psutil.Process]) -> None:
    limit = time.monotonic() + _STOP_SECONDS
    while any(map(is_running, found)) and time.monotonic() < limit:
        time.sleep(_PAUSE_SECONDS)


def _is_locked(address: Address) -> bool:
    if not os.path.exists(address.lock) or not client.is_private(address.folder):
        return False
    try:
        with open(address.lock, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _named_in_lock(address: Address) -> list[psutil.Process]:
    try:
        with open(address.lock, "rb") as lock:
            server = psutil.Process(int(lock.read()))
        if address.name in server.cmdline():
            return [server, *server.children()]
    except (OSError, ValueError, psutil.Error):
        pass
    return []
