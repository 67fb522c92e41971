"""What a person has opened for a while with `guards allow` or `guards pause`, in every work tree of the clone."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum

from guards.core.verdict import Checkpoint
from guards.system import state
from guards.system.worktree import WorkTree

EVERYTHING = "*"  # the path pattern of a pause


class GrantKind(StrEnum):
    """What a grant opens. Each value names a table of the stored file."""

    PATH = "until"
    COMMAND = "commands"
    BRANCH = "branches"


Grants = dict[str, dict[str, float]]  # for each kind, the time at which each pattern expires


def all_active(tree: WorkTree) -> Grants:
    return _unexpired(state.read_tables(_path(tree), *GrantKind))


def active(tree: WorkTree) -> dict[str, float]:
    """Return each open path pattern, with the time at which it expires."""
    return all_active(tree)[GrantKind.PATH]


def is_paused(tree: WorkTree) -> bool:
    return EVERYTHING in active(tree)


def with_grants(tree: WorkTree, checkpoint: Checkpoint) -> Checkpoint:
    """Return the checkpoint with the pause, and the commands and branches that are open."""
    found = all_active(tree)
    return replace(
        checkpoint,
        is_paused=EVERYTHING in found[GrantKind.PATH],
        allowed_commands=tuple(found[GrantKind.COMMAND]),
        allowed_branches=tuple(found[GrantKind.BRANCH]),
    )


def add(tree: WorkTree, pattern: str, seconds: float, kind: GrantKind = GrantKind.PATH) -> float:
    """Open a pattern, and return the time at which it expires."""
    with _updating(tree) as tables:
        tables[kind][pattern] = time.time() + seconds
        return tables[kind][pattern]


def end_all(tree: WorkTree) -> list[str]:
    """End every grant, and return their patterns."""
    with _updating(tree) as tables:
        ended = [pattern for table in tables.values() for pattern in table]
        tables.update({kind: {} for kind in GrantKind})
    return ended


@contextmanager
def _updating(tree: WorkTree) -> Iterator[Grants]:
    with state.update_tables(_path(tree), *GrantKind, lock=tree.shared_state + "/grants.lock") as tables:
        tables.update(_unexpired(tables))
        yield tables


def _unexpired(tables: Grants) -> Grants:
    now = time.time()
    return {
        kind: {pattern: end for pattern, end in table.items() if isinstance(end, int | float) and end > now}
        for kind, table in tables.items()
    }


def _path(tree: WorkTree) -> str:
    return tree.shared_state + "/grants.json"
