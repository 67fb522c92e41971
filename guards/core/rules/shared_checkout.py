"""A commit may take another running session's uncommitted file only by naming it."""

from __future__ import annotations

from guards.core.actions import SweepingCommit
from guards.core.entries import Severity
from guards.core.text import join_limited, shell_quote
from guards.core.verdict import Checkpoint, Guard, Violation


def judge(checkpoint: Checkpoint, action: SweepingCommit) -> list[Violation]:
    if checkpoint.is_paused:
        return []
    message = (
        f"This commit would take the unfinished work of another session in this checkout: "
        f"{join_limited(action.paths)}. {_narrower_commit(action)} To commit such a file on purpose, name it."
    )
    return [Violation(Guard.SESSION, Severity.ASK, action.role, message, may_be_allowed=False)]


def _narrower_commit(action: SweepingCommit) -> str:
    if not action.own_paths:
        return "No file is this session's alone."
    paths = " ".join(map(shell_quote, action.own_paths))
    commit = " ".join(["git commit", *map(shell_quote, action.options)])
    add = f"git add -- {' '.join(map(shell_quote, action.paths_to_add))} && " if action.paths_to_add else ""
    return f"This commits only this session's files: `{add}{commit} -- {paths}`."
