"""Reading and writing that is safe under parallel hooks and `kill -9`."""

from __future__ import annotations

import os

Stamp = tuple[int, int, int, int]


def read(path: str) -> bytes | None:
    """A file's content, or None if there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def write(path: str, data: bytes, mode: int = 0o666) -> None:
    """Replace a file in one step, so that no reader sees half of it."""
    temporary = f"{os.path.dirname(path) or '.'}/.guards-{os.getpid()}.tmp"
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    try:
        descriptor = os.open(temporary, flags, mode)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(temporary, flags, mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except OSError:
        remove(temporary)
        raise


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        pass


def stamp(path: str) -> Stamp | None:
    """What changes whenever a file does. A rewrite can put back mtime, but never ctime."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


class Lock:
    """An exclusive lock that the kernel lets go when its holder dies."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __enter__(self) -> None:
        import fcntl

        try:
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def __exit__(self, *error: object) -> None:
        os.close(self._descriptor)


def parents(path: str) -> list[str]:
    """The directories above `path`, innermost first, without the root."""
    found = []
    while (cut := path.rfind("/")) > 0:
        path = path[:cut]
        found.append(path)
    return found


def digest(data: bytes) -> str:
    """A short name for some content."""
    try:
        from _blake2 import blake2b
    except ImportError:  # hashlib loads OpenSSL, which is half of Python's start again
        from hashlib import blake2b
    return blake2b(data, digest_size=10).hexdigest()
