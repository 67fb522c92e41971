"""`branches`: who may commit to them and push to them."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import BranchUse
from guards.core.entries import Restriction, Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation
from guards.core.wildcards import expand_braces, fits

_OTHER_BRANCH = (
    "Next: work on a branch of your own (`git switch -c NAME`), and push that. "
    "A person can do it themselves, or say yes with `guards pause`."
)


def judge(policy: Policy, checkpoint: Checkpoint, use: BranchUse) -> list[Violation]:
    entry = next((each for each in policy.branches if _names(each, use.branch)), None)
    if entry is None or use.role in (roles.HUMAN, *entry.roles) or checkpoint.is_paused:
        return []
    if use.is_approved and entry.others is Severity.ASK:
        return []
    message = f"{use.role} may not {use.verb} to the branch {use.branch}: {entry.reason}"
    return [
        Violation(
            Guard.BRANCH,
            entry.others,
            use.role,
            message,
            place=entry.place,
            owners=entry.roles,
            next_step=_OTHER_BRANCH,
        )
    ]


def _names(entry: Restriction, branch: str) -> bool:
    return any(fits(spelling, branch) for name in entry.names for spelling in expand_braces(name))
