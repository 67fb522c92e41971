"""A commit may take another running session's uncommitted file only by naming it."""

from __future__ import annotations

from guards.core.actions import SweepingCommit
from guards.core.entries import Severity
from guards.core.text import join_limited, shell_quote
from guards.core.verdict import Checkpoint, Guard, Violation


def judge(checkpoint: Checkpoint, act: SweepingCommit) -> list[Violation]:
    if checkpoint.is_paused:
        return []
    message = (
        f"This commit would take the unfinished work of another session in this checkout: {join_limited(act.paths)}. "
        f"{_narrower_commit(act)} To commit such a file on purpose, name it."
    )
    return [Violation(Guard.SESSION, Severity.ASK, act.role, message, may_be_allowed=False)]


def _narrower_commit(act: SweepingCommit) -> str:
    if not act.own_paths:
        return "No file is this session's alone."
    paths = " ".join(map(shell_quote, act.own_paths))
    message = shell_quote(act.message or "MESSAGE")
    return f"This commits only this session's files: `git add -- {paths} && git commit -m {message} -- {paths}`."
