"""Runs the commands that a map or a spec names, so that none outlives its time limit or Guards. Not for the hook."""

from __future__ import annotations

import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from guards.core.errors import GuardsError
from guards.core.text import decode

Process = subprocess.Popen[bytes]

NOT_FOUND = (126, 127)  # the shell's codes for a program that is missing or not executable
CANNOT_CHECK = 77  # as in Automake: the command could not do its work here

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1.0
_LATE_OUTPUT_SECONDS = 0.3  # `exec > >(tee log)` writes after the shell has gone
_MAX_OUTPUT_BYTES = 64 << 20
_worker = threading.local()
_closing = threading.Event()


@dataclass(frozen=True)
class CommandResult:
    code: int | None  # None: stopped at the time limit
    out: str
    err: str
    seconds: float
    cut: bool = False  # there was too much output, and only its end was kept

    @property
    def timed_out(self) -> bool:
        return self.code is None

    @property
    def not_found(self) -> bool:
        return self.code in NOT_FOUND

    def last_line(self) -> str:
        lines = (self.err.strip() or self.out.strip()).splitlines()
        return lines[-1].strip()[:300] if lines else ""


class _ProcessRow(NamedTuple):
    """A row of the system's process table."""

    pid: int
    parent: int
    group: int
    session: int
    is_zombie: bool


def run(
    command: str,
    cwd: str,
    timeout: float,
    *,
    stdin: str = "",
    env: Mapping[str, str],
    merge: bool = False,
) -> CommandResult:
    """Run a shell command, then end what it left running. `merge` puts stderr into `out`, in order."""
    errors = subprocess.STDOUT if merge else subprocess.PIPE
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        with started(command, cwd, env=env, stdin=source, stdout=subprocess.PIPE, stderr=errors) as process:
            return _finish(process, timeout)


@contextmanager
def started(command: str, cwd: str, *, env: Mapping[str, str], **streams: Any) -> Iterator[Process]:
    """Start a shell command in its own process group, which ends with the block. `env` is the whole environment."""
    stop_if_cancelled()
    with interrupt_on_signals():
        try:
            process = subprocess.Popen(command, shell=True, cwd=cwd, env=env, start_new_session=True, **streams)
        except (OSError, ValueError) as error:
            raise GuardsError(f"cannot start `{command[:200]}`: {error}") from error
        try:
            yield process
        finally:
            _terminate(process)


@contextmanager
def workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """Give a thread pool for `run`. Leaving the block, also by Ctrl-C, cancels its tasks and ends their commands."""
    cancelled = threading.Event()
    pool = ThreadPoolExecutor(count, initializer=lambda: setattr(_worker, "cancelled", cancelled))
    with interrupt_on_signals():
        try:
            yield pool
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def interrupt_on_signals() -> Iterator[None]:
    """Treat SIGTERM and SIGHUP like Ctrl-C, so that `finally` blocks run. `timeout` sends its signal twice."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    taken = {number: each for number, each in earlier.items() if each in (signal.SIG_DFL, signal.default_int_handler)}
    has_come = False

    def interrupt(*_: object) -> None:
        nonlocal has_come
        if not has_come:
            has_come = True
            raise KeyboardInterrupt

    for number in taken:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in taken.items():
            signal.signal(number, handler)


def cancel_all() -> None:
    """Make every running command end. A server needs this, because signals reach only its main thread."""
    _closing.set()


def stop_if_cancelled() -> None:
    if _closing.is_set() or (hasattr(_worker, "cancelled") and _worker.cancelled.is_set()):
        raise KeyboardInterrupt


def _finish(process: Process, timeout: float) -> CommandResult:
    """Collect a process's output until it ends or the time is up."""
    start = time.monotonic()
    out = bytearray()
    err = bytearray()
    with selectors.DefaultSelector() as pipes:
        for pipe, received in ((process.stdout, out), (process.stderr, err)):
            if pipe:
                pipes.register(pipe, selectors.EVENT_READ, received)
        while process.poll() is None and time.monotonic() - start < timeout:
            stop_if_cancelled()
            _receive(pipes, _POLL_SECONDS if pipes.get_map() else 0.002)
        code = process.poll()
        end = time.monotonic()
        while pipes.get_map() and time.monotonic() - end < _LATE_OUTPUT_SECONDS:
            _receive(pipes, _POLL_SECONDS)
    is_cut = max(len(out), len(err)) >= _MAX_OUTPUT_BYTES
    return CommandResult(code, decode(bytes(out)), decode(bytes(err)), end - start, is_cut)


def _receive(pipes: selectors.BaseSelector, wait: float) -> None:
    for pipe, _ in pipes.select(wait):
        if chunk := os.read(pipe.fd, 1 << 20):
            pipe.data.extend(chunk)
            del pipe.data[:-_MAX_OUTPUT_BYTES]
        else:
            pipes.unregister(pipe.fileobj)


def _terminate(process: Process) -> None:
    """End a process and its descendants. SIGTERM comes first, so that a nested runner can end its own groups."""
    groups = {process.pid}
    if process.poll() is None:
        groups |= _groups_below(process.pid)
    deadline = time.monotonic() + _GRACE_SECONDS
    try:
        _signal(groups, signal.SIGTERM)
        while time.monotonic() < deadline and (process.poll() is None or _has_live_member(groups)):
            time.sleep(0.01)
    finally:
        _signal(groups, signal.SIGKILL)
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            with suppress(OSError):
                pipe.close()


def _has_live_member(groups: set[int]) -> bool:
    """Whether a process of the groups still runs. In a container, process 1 may leave orphans as zombies for long."""
    return _signal(groups, 0) and any(each.group in groups and not each.is_zombie for each in _processes())


def _signal(groups: set[int], number: int) -> bool:
    """Signal some process groups, and return whether any is still there."""
    reached = False
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):  # macOS says EPERM for a group of zombies
            os.killpg(group, number)
            reached = True
    return reached


def _groups_below(leader: int) -> set[int]:
    """Return the process groups of all descendants. `timeout`, `setsid` and agents' shells start new ones."""
    table = list(_processes())
    family = {each.pid for each in table if each.session == leader}
    while children := {each.pid for each in table if each.parent in family} - family:
        family |= children
    return {each.group for each in table if each.pid in family}


def _processes() -> Iterator[_ProcessRow]:
    import psutil  # slow to import, and needed only for a command that has not ended by itself

    with suppress(OSError, IndexError):  # psutil raises the second on an empty /proc
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                pid = process.pid
                is_zombie = process.status() == psutil.STATUS_ZOMBIE
                yield _ProcessRow(pid, process.ppid(), os.getpgid(pid), os.getsid(pid), is_zombie)
