"""`on_discard`: an agent throws away uncommitted work that is not its own."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import Discard
from guards.core.entries import OnDiscard, Severity
from guards.core.policy import Policy
from guards.core.text import join_limited
from guards.core.verdict import Checkpoint, Guard, Violation

_NARROWER = (
    "Next: name only the files that you changed yourself, or set the work aside with `git stash -u`. "
    "A person can run it themselves, or say yes with `guards pause`."
)


def judge(policy: Policy, checkpoint: Checkpoint, action: Discard) -> list[Violation]:
    if policy.on_discard is OnDiscard.KEEP or action.role == roles.HUMAN or checkpoint.is_paused:
        return []
    location = policy.on_discard_location
    message = (
        f"{action.role} may not throw away uncommitted work that is not its own: "
        f"`{action.why}` would discard {join_limited(action.paths)} ({location})."
    )
    return [
        Violation(
            Guard.DISCARD, Severity(policy.on_discard), action.role, message, location=location, next_step=_NARROWER
        )
    ]
