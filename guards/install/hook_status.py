"""Whether git's hooks run Guards in one work tree, after any repair."""

from __future__ import annotations

from dataclasses import dataclass

from guards.core.text import join_limited
from guards.system.worktree import WorkTree


def record_path(tree: WorkTree) -> str:
    """Return the file that records what `install` has done in this clone."""
    return tree.shared_state + "/install.json"


@dataclass(frozen=True)
class HookStatus:
    missing: tuple[str, ...] = ()  # the hooks that do not run Guards
    conflicting_runners: frozenset[str] = frozenset()  # they would replace the shims by installing themselves
    repair_error: str = ""  # why hooks are missing; "" if they were uninstalled on purpose
    fix_command: str = "guards install"
    is_newly_installed: bool = False
    notes: tuple[str, ...] = ()

    @property
    def problem(self) -> str:
        return f"git's hooks ({join_limited(self.missing)}) do not reach Guards in this work tree: {self.repair_error}"
