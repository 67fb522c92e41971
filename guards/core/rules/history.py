"""Refuses an agent's push that would drop somebody else's commits."""

from __future__ import annotations

from collections.abc import Sequence

from guards.core import roles
from guards.core.actions import DroppedCommit, HistoryRewrite
from guards.core.entries import Severity
from guards.core.verdict import Checkpoint, Guard, Violation

MAX_LISTED_COMMITS = 20
_NEXT_STEP = (
    "Next: fetch, and rebase or merge onto them. A person can push this themselves, or approve it with `guards pause`."
)


def judge(checkpoint: Checkpoint, action: HistoryRewrite) -> list[Violation]:
    if action.pushers == (roles.HUMAN,) or checkpoint.is_paused:
        return []
    pusher = action.pushers[0]
    if action.commits is None:
        message = f"{action.branch} has commits on the remote that cannot be fetched, and this may drop them."
        return [Violation(Guard.OWNERSHIP, Severity.REFUSE, pusher, message, next_step=_NEXT_STEP)]
    others = [commit for commit in action.commits if not _may_drop(action, commit)]
    if not others:
        return []
    message = f"{pusher} may not drop somebody else's commits from {action.branch}:\n{named(others)}"
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, pusher, message, next_step=_NEXT_STEP)]


def _may_drop(action: HistoryRewrite, commit: DroppedCommit) -> bool:
    """Whether the pusher may drop the commit.

    An agent may drop its own commits. On a topic branch it may also squash those of its subagents.
    """
    if not commit.is_by_pusher:
        return False
    if commit.role in action.pushers:
        return True
    return commit.is_kept and not action.is_default_branch and commit.role not in (roles.HUMAN, roles.MAIN)


def named(commits: Sequence[DroppedCommit]) -> str:
    lines = [f"  {commit.label}" for commit in commits[:MAX_LISTED_COMMITS]]
    if len(commits) > MAX_LISTED_COMMITS:
        lines.append(f"  and {len(commits) - MAX_LISTED_COMMITS} more")
    return "\n".join(lines)
