"""Reads and writes files safely under parallel hooks and `kill -9`."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

_PATH_MAX = 4096

SECOND = 10**9  # times are in nanoseconds, by the clock that stamps files


class FileStamp(NamedTuple):
    """Metadata that changes whenever a file does. A rewrite can restore mtime, but never ctime."""

    ctime: int
    mtime: int
    size: int
    inode: int


def stamp(path: str) -> FileStamp | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return FileStamp(status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)


def read(path: str) -> bytes | None:
    """Return a file's content, or None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def write(path: str, data: bytes, mode: int | None = None) -> None:
    """Replace a file atomically."""
    with atomic_writer(path, mode) as file:
        file.write(data)


@contextmanager
def atomic_writer(path: str, mode: int | None = None) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces `path` when the block ends, so that no reader sees half of it."""
    temporary = temporary_beside(path, "writing")
    if not os.path.isdir(folder := os.path.dirname(temporary)):
        os.makedirs(folder, exist_ok=True)
    try:
        with open(temporary, "wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            yield file
        os.replace(temporary, path)
    except BaseException:
        remove(temporary)
        raise


def temporary_beside(path: str, purpose: str = "ready") -> str:
    return f"{os.path.dirname(path) or '.'}/.guards-{purpose}-{os.getpid()}-{threading.get_ident()}.tmp"


def is_temporary(path: str) -> bool:
    return path.endswith(".tmp") and path.rpartition("/")[2].startswith(".guards-")


def remove(path: str) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        os.unlink(path)


def parents(path: str) -> list[str]:
    """Return the directories above `path`, innermost first, without the root.

    Those longer than any system call accepts are left out: the result grows with the square of the depth.
    """
    path = path[:_PATH_MAX]
    found = []
    while (cut := path.rfind("/")) > 0:
        path = path[:cut]
        found.append(path)
    return found


def digest(data: bytes) -> str:
    """Return a short hash of some content."""
    return hashlib.blake2b(data, digest_size=10).hexdigest()
