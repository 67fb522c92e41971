"""Reads the lines of a file that is too large to hold in memory."""

from __future__ import annotations

import io
import json
import os
import tempfile
from collections.abc import Iterator
from typing import BinaryIO

from guards.core.actions import LargeTexts
from guards.core.errors import FileTooLargeError
from guards.system.git import Git
from guards.system.trees import Blob

MAX_STREAMED_MEGABYTES = 100  # a hook has under a minute


def blob_texts(git: Git, before: Blob | None, after: Blob | None) -> LargeTexts:
    """Return the versions of a file for rules to stream. Nothing is read until they do."""
    old, new = ("" if blob is None or blob.is_submodule else blob.id for blob in (before, after))
    return LargeTexts(lambda: blob_lines(git, old), lambda: blob_lines(git, new))


def file_lines(path: str) -> Iterator[str]:
    with open(path, "rb") as file:
        _check_size(os.fstat(file.fileno()).st_size)
        yield from _lines(file)


def blob_lines(git: Git, name: str) -> Iterator[str]:
    """Yield the lines of a git object, or none if `name` is empty."""
    if not name:
        return
    size = git.run("cat-file", "-s", name).out.strip()
    if not size:
        raise FileTooLargeError("git does not have its content")
    _check_size(int(size))
    with tempfile.TemporaryFile() as file:
        if not git.copy_blob(name, file):
            raise FileTooLargeError("there is no room for a temporary copy of it")
        yield from _lines(file)


def _check_size(size: int) -> None:
    if size > MAX_STREAMED_MEGABYTES << 20:
        raise FileTooLargeError(f"it is over {MAX_STREAMED_MEGABYTES} MB")


def _lines(file: BinaryIO) -> Iterator[str]:
    """Decode as `core.text.decode` does."""
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as text:
        for line in text:
            yield line.removesuffix("\n")
