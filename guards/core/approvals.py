"""The digests in an `Approved-Change` trailer, which identify a change to a file in whichever commit holds it.

Each is a mark `PATH.CHANGE`. In a large commit, each mark stands for a batch of files.
"""

from __future__ import annotations

import hashlib
import itertools
from collections import Counter
from collections.abc import Collection, Mapping

MAX_MARKS = 64
_PATH_DIGITS = 8
_CHANGE_DIGITS = 16


def content_digest(before: bytes, after: bytes) -> str:
    """Return a digest of a change, by the pairs of neighbouring lines that it adds and removes.

    A rebase without a conflict keeps those, as git merges no changes that touch. Moving a line does not keep them.
    """
    balance = _line_pairs(after)
    balance.subtract(_line_pairs(before))
    return _digest(sorted((pair, count) for pair, count in balance.items() if count))


def _line_pairs(data: bytes) -> Counter[tuple[bytes, bytes]]:
    return Counter(itertools.pairwise([b"", *data.splitlines(keepends=True), b""]))


def marks(changes: Mapping[str, str]) -> list[str]:
    """Return the marks that approve one commit. `changes` describes the change to each path."""
    if len(changes) > MAX_MARKS:
        return sorted(_batch_marks(changes).values())
    return [_mark(path, change) for path, change in sorted(changes.items())]


def approved_paths(changes: Mapping[str, str], given: Collection[str]) -> set[str]:
    """Return the paths whose change one of the `given` marks approves."""
    batches = _batch_marks(changes)
    return {path for path, change in changes.items() if _mark(path, change) in given or batches[_batch(path)] in given}


def has_mark_for(path: str, given: Collection[str]) -> bool:
    """Return whether any change to the path was approved. No more can be known of a squash, which joins changes."""
    starts = (_path_prefix(path), _path_prefix(_batch(path)))
    return any(mark.startswith(starts) for mark in given)


def _batch_marks(changes: Mapping[str, str]) -> dict[str, str]:
    batches: dict[str, list[tuple[str, str]]] = {}
    for path, change in sorted(changes.items()):
        batches.setdefault(_batch(path), []).append((path, change))
    return {batch: _mark(batch, members) for batch, members in batches.items()}


def _batch(path: str) -> str:
    return f"/{int(_digest(path), 16) % MAX_MARKS}"


def _mark(path_or_batch: str, change: object) -> str:
    return _path_prefix(path_or_batch) + _digest((path_or_batch, change))[:_CHANGE_DIGITS]


def _path_prefix(path_or_batch: str) -> str:
    return _digest(path_or_batch)[:_PATH_DIGITS] + "."


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
