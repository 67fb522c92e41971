"""A person's standing yes: `guards allow` and `guards pause`. It holds for every work tree of the clone."""

from __future__ import annotations

import time

from guards.core import patterns
from guards.ledger.book import VERSION, read_json
from guards.system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Policy
    from guards.system.worktree import WorkTree

EVERYTHING = "*"


def active(tree: WorkTree) -> dict[str, float]:
    """Each open pattern, with the time at which it closes."""
    until = read_json(tree.shared_state + "/grants.json", ("until",))["until"]
    return {pattern: end for pattern, end in until.items() if end > time.time()}


def is_paused(tree: WorkTree) -> bool:
    return EVERYTHING in active(tree)


def covers(opened: dict[str, float], policy: Policy, path: str) -> bool:
    return patterns.Patterns(list(opened), policy.fold).matches(path)


def add(tree: WorkTree, opened: list[str], seconds: float) -> float:
    end = time.time() + seconds
    with files.Lock(tree.shared_state + "/grants.lock"):
        _save(tree, {**active(tree), **dict.fromkeys(opened, end)})
    return end


def end_all(tree: WorkTree) -> list[str]:
    with files.Lock(tree.shared_state + "/grants.lock"):
        ended = list(active(tree))
        _save(tree, {})
    return ended


def _save(tree: WorkTree, until: dict[str, float]) -> None:
    files.write(tree.shared_state + "/grants.json", fastjson.dumps({"version": VERSION, "until": until}).encode())
