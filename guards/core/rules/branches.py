"""`branches`: who may commit to them and push to them."""

from __future__ import annotations

from collections.abc import Iterable

from guards.core import roles
from guards.core.actions import BranchUse
from guards.core.entries import Severity
from guards.core.policy import Policy
from guards.core.text import shell_quote
from guards.core.verdict import Checkpoint, Guard, Violation
from guards.core.wildcards import escaped, expand_braces, wildcard_match


def judge(policy: Policy, checkpoint: Checkpoint, use: BranchUse) -> list[Violation]:
    entry = next((each for each in policy.branches if matches_branch(each.names, use.branch)), None)
    if entry is None or use.role in (roles.HUMAN, *entry.roles):
        return []
    if checkpoint.is_paused or matches_branch(checkpoint.allowed_branches, use.branch):
        return []
    if use.is_approved and entry.others is Severity.ASK:
        return []
    message = f"{use.role} may not {use.verb} to the branch {use.branch}: {entry.reason}"
    step = (
        "Next: work on a branch of your own (`git switch -c NAME`), and push that. "
        f"A person can do it themselves, or allow it with `guards allow --branch {shell_quote(escaped(use.branch))}`."
    )
    return [
        Violation(
            Guard.BRANCH, entry.others, use.role, message, location=entry.location, owners=entry.roles, next_step=step
        )
    ]


def matches_branch(patterns: Iterable[str], branch: str) -> bool:
    return any(wildcard_match(spelling, branch) for pattern in patterns for spelling in expand_braces(pattern))
