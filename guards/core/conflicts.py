"""Reads files that hold conflict markers."""

from enum import Enum


class ConflictSide(Enum):
    """A part of a conflict, by the marker that opens it."""

    OURS = b"<<<<<<<"
    BASE = b"|||||||"
    THEIRS = b"======="
    OUTSIDE = b">>>>>>>"


_BY_MARKER = {side.value: side for side in ConflictSide}


def resolve_to_side(data: bytes, side: ConflictSide) -> bytes:
    """Resolve every conflict in favour of one side, whatever the labels and the conflict style."""
    kept = []
    inside = ConflictSide.OUTSIDE
    for line in data.splitlines(keepends=True):
        opened = _BY_MARKER.get(line[:7])
        if opened is ConflictSide.OURS or (opened and inside is not ConflictSide.OUTSIDE):
            inside = opened
        elif inside in (ConflictSide.OUTSIDE, side):
            kept.append(line.replace(b"\r\n", b"\n"))
    return b"".join(kept)


def is_same_merge(one: bytes, other: bytes) -> bool:
    """Whether two conflicted files agree on both sides."""
    return all(
        resolve_to_side(one, side) == resolve_to_side(other, side) for side in (ConflictSide.OURS, ConflictSide.THEIRS)
    )
