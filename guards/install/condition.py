"""How git's hooks stand in one work tree, after what repair was possible."""

from __future__ import annotations

from dataclasses import dataclass

from guards.core.text import join_limited
from guards.system.worktree import WorkTree


def record_path(tree: WorkTree) -> str:
    """What install has done in this clone."""
    return tree.shared_state + "/install.json"


@dataclass(frozen=True)
class Condition:
    unreached: tuple[str, ...] = ()  # the hooks that do not lead to Guards
    displaced_by: frozenset[str] = frozenset()  # the runners that would cut Guards off by installing themselves
    cause: str = ""  # why they are not repaired; "" where nobody wants them
    remedy: str = "guards install"
    is_first_wired: bool = False
    notes: tuple[str, ...] = ()

    @property
    def trouble(self) -> str:
        return f"git's hooks ({join_limited(self.unreached)}) do not reach Guards in this work tree: {self.cause}"
