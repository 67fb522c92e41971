"""Parses Git LFS pointer files."""

from __future__ import annotations

import re
from typing import NamedTuple

POINTER_START = b"version https://git-lfs"


class LfsPointer(NamedTuple):
    oid: str
    size: int


def parse_pointer(data: bytes) -> LfsPointer | None:
    if not data.startswith((POINTER_START, b"version https://hawser")):
        return None
    oid = re.search(rb"(?m)^oid sha256:([0-9a-f]{64})\r?$", data)
    size = re.search(rb"(?m)^size (\d{1,20})\r?$", data)
    if oid and size:
        return LfsPointer(oid[1].decode(), int(size[1]))
    return None
