"""A person's standing yes: `guards allow` and `guards pause`. It holds for every work tree of the clone."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from guards.system import state
from guards.system.worktree import WorkTree

EVERYTHING = "*"


def active(tree: WorkTree) -> dict[str, float]:
    """Each open pattern, with the time at which it closes."""
    return _unexpired(state.read_tables(_path(tree), "until")["until"])


def is_paused(tree: WorkTree) -> bool:
    return EVERYTHING in active(tree)


def add(tree: WorkTree, pattern: str, seconds: float) -> float:
    with _changing(tree) as until:
        until[pattern] = time.time() + seconds
        return until[pattern]


def end_all(tree: WorkTree) -> list[str]:
    with _changing(tree) as until:
        ended = list(until)
        until.clear()
    return ended


@contextmanager
def _changing(tree: WorkTree) -> Iterator[dict[str, float]]:
    with state.update_tables(_path(tree), "until", lock=tree.shared_state + "/grants.lock") as tables:
        tables["until"] = _unexpired(tables["until"])
        yield tables["until"]


def _unexpired(until: dict[str, float]) -> dict[str, float]:
    return {pattern: end for pattern, end in until.items() if isinstance(end, int | float) and end > time.time()}


def _path(tree: WorkTree) -> str:
    return tree.shared_state + "/grants.json"
