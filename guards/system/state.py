"""The files under `.git/guards/`: their permissions, their locks and their versions."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from guards.core.errors import GuardsError
from guards.system import files

VERSION = 1
LOCK_TIMEOUT_SECONDS = 15.0
CORRUPTION_ERRORS = (ValueError, EOFError, TypeError, LookupError, AttributeError, MemoryError)  # while a file is read
_FIRST_PAUSE_SECONDS = 0.0005
_MAX_PAUSE_SECONDS = 0.02
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


class DamagedError(Exception):
    pass


class BusyError(GuardsError):
    """Somebody holds a lock, and does not let go."""


def is_read_only(error: OSError) -> bool:
    """Whether the error means that we may not write, as in `.git` under Codex's sandbox."""
    return error.errno in _READ_ONLY


def make_folder(folder: str) -> int:
    """Create a folder if need be, and return its mode. It is that of the folder above, but ours is private."""
    with suppress(FileNotFoundError):
        return stat.S_IMODE(os.stat(folder).st_mode)
    mode = make_folder(os.path.dirname(folder))
    if os.path.basename(folder) == "guards":
        mode = _private(mode)
    with suppress(FileExistsError):
        os.mkdir(folder, mode)
        os.chmod(folder, mode)
    return mode


def _private(mode: int) -> int:
    """Leave access only to those who may write. Under core.sharedRepository, git opens its folders to a group."""
    return mode & (~0o007 if mode & stat.S_IWGRP else ~0o077)


def make_private(folder: str) -> None:
    """Restrict the permissions of an existing folder, and of the files directly in it."""
    with suppress(OSError):  # it may be another user's
        for path in [folder, *(entry.path for entry in os.scandir(folder) if not entry.is_symlink())]:
            os.chmod(path, _private(stat.S_IMODE(os.stat(path).st_mode)))


def mode_for(path: str) -> int:
    """Return the permissions for a new file, and create its folder."""
    return make_folder(os.path.dirname(path)) & 0o666


def write(path: str, data: bytes) -> None:
    files.write(path, data, mode_for(path))


def open_shared(path: str, flags: int) -> int:
    """Open a file that is changed in place, creating it if need be, and return its descriptor."""
    with suppress(FileNotFoundError):
        return os.open(path, flags)
    mode = mode_for(path)
    descriptor = os.open(path, flags | os.O_CREAT, mode)
    with suppress(PermissionError):  # another user has made it meanwhile
        os.fchmod(descriptor, mode)
    return descriptor


def json_line(fields: dict[str, Any]) -> bytes:
    """Encode a line of a log. The line break comes first, so that a line cut short by `kill -9` spoils no other."""
    return b"\n" + json.dumps(fields, separators=(",", ":")).encode()


def append(path: str, data: bytes) -> int:
    """Add to the end of a file, and return its size."""
    with open(open_shared(path, os.O_WRONLY | os.O_APPEND), "ab") as file:
        file.write(data)
        return file.tell()


def parse_json_lines(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    """Yield the lines that are whole."""
    for line in filter(None, lines):
        with suppress(ValueError):
            if isinstance(fields := json.loads(line), dict):
                yield fields


def read_json_lines(path: str) -> Iterator[dict[str, Any]]:
    return parse_json_lines((files.read(path) or b"").split(b"\n"))


class RotatingLog:
    """A log of JSON lines in two files of bounded size."""

    MAX_BYTES = 1 << 20

    def __init__(self, path: str) -> None:
        self._paths = (path, path + ".1")

    def add(self, fields: dict[str, Any]) -> None:
        if append(self._paths[0], json_line(fields)) > self.MAX_BYTES:
            os.replace(*self._paths)

    def newest_first(self) -> Iterator[dict[str, Any]]:
        for path in self._paths:
            yield from parse_json_lines(reversed((files.read(path) or b"").split(b"\n")))


class LastLineFile:
    """A small record that changes on every call. Its last line counts: on ext4, replacing a file flushes it to disk."""

    MAX_BYTES = 1 << 15

    def __init__(self, path: str) -> None:
        self._path = path
        self._data = files.read(path)

    def load(self, has_lock: bool) -> dict[str, Any]:
        """Read a stored JSON file, which is empty if it does not exist. Raises DamagedError."""
        if self._data is None:
            return {}
        earlier, _, last = self._data.rpartition(b"\n")
        if earlier and not has_lock:
            with suppress(DamagedError):
                return _parse(last, self._path)
            last = earlier.rpartition(b"\n")[2]
        return _parse(last, self._path)

    def save(self, tables: dict[str, Any]) -> None:
        line = b"\n" + dumps(tables)
        data = self._data or b""
        if data.endswith(line):
            return
        if data and len(data) < self.MAX_BYTES and os.path.exists(self._path):
            append(self._path, line)
            self._data = data + line
        else:
            write(self._path, line)
            self._data = line


@contextmanager
def locked(path: str, wait: float = LOCK_TIMEOUT_SECONDS) -> Iterator[None]:
    """Hold an exclusive lock, which the kernel releases if its holder dies."""
    descriptor = open_shared(path, os.O_RDWR)
    try:
        _acquire(descriptor, path, wait)
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, path: str, wait: float) -> None:
    end = time.monotonic() + wait
    pause = _FIRST_PAUSE_SECONDS
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        if time.monotonic() > end:
            raise BusyError(
                f"another process has held the lock {path} for {wait:.0f} seconds. "
                "If it is stuck, end it: `guards server stop`, or find it with `fuser` or `lsof`."
            )
        time.sleep(pause)
        pause = min(pause * 2, _MAX_PAUSE_SECONDS)


def load(path: str) -> dict[str, Any]:
    """Parse the last line, or raise DamagedError.

    Without the lock, fall back on the one before: the last may still be being written.
    """
    data = files.read(path)
    return {} if data is None else _parse(data, path)


def _parse(data: bytes, path: str) -> dict[str, Any]:
    try:
        stored: dict[str, Any] = json.loads(data)
        is_newer = stored["version"] > VERSION
    except (ValueError, TypeError, KeyError) as error:
        raise DamagedError(path) from error
    if is_newer:
        raise GuardsError(f"{path} was written by a newer Guards. Upgrade Guards.")
    return stored


def dumps(tables: dict[str, Any]) -> bytes:
    return json.dumps({"version": VERSION, **tables}, separators=(",", ":")).encode()


def read_tables(path: str, *names: str) -> dict[str, dict[str, Any]]:
    """Read some tables of a stored file. Those of a damaged file are empty, and the next change moves it aside."""
    try:
        return _tables(path, names)
    except DamagedError:
        return {name: {} for name in names}


def _tables(path: str, names: tuple[str, ...]) -> dict[str, dict[str, Any]]:
    stored = load(path)
    tables = {name: stored.get(name, {}) for name in names}
    if not all(isinstance(table, dict) for table in tables.values()):
        raise DamagedError(path)
    return tables


@contextmanager
def update_tables(path: str, *names: str, lock: str = "") -> Iterator[dict[str, dict[str, Any]]]:
    """Lock a stored file, yield its tables, and save them if they change."""
    with locked(lock or path + ".lock"):
        try:
            tables = _tables(path, names)
        except DamagedError:
            move_aside(path)
            tables = {name: {} for name in names}
        before = dumps(tables)
        yield tables
        if (after := dumps(tables)) != before:
            write(path, after)


def move_aside(path: str) -> None:
    """Rename a damaged file. `guards status` names it until somebody removes it."""
    os.replace(path, f"{path}.damaged-{int(time.time())}")


def damaged_files(folder: str) -> list[str]:
    """List the damaged files, whether or not they have been moved aside yet."""
    found = []
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):
            if ".damaged-" in name or (name.endswith(".json") and _is_damaged(f"{folder}/{name}")):
                found.append(f"{folder}/{name}")
    return found


def _is_damaged(path: str) -> bool:
    try:
        load(path)
    except DamagedError:
        return True
    except GuardsError:
        return False
    return False
