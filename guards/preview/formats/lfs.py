"""Git LFS pointers stand for a file of any type."""

from __future__ import annotations

import re

from guards.preview.formats.base import Description, byte_counts

SIZES = range(100, 1024)


def size_of(data: bytes | None) -> int | None:
    if not data or not data.startswith((b"version https://git-lfs", b"version https://hawser")):
        return None
    found = re.search(rb"(?m)^size (\d{1,20})\r?$", data)
    return int(found[1]) if found else None


def describe(old: bytes | None, new: bytes | None) -> Description | None:
    before, after = size_of(old), size_of(new)
    if before is None and after is None:
        return None
    sizes = (len(data) if size is None and data is not None else size for size, data in ((before, old), (after, new)))
    return Description([f"Git LFS object, {byte_counts(*sizes)}"])
