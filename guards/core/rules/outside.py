"""`outside`: writes that are in no guarded repository. Read-only roles may make none."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import OutsideWrite
from guards.core.entries import OutsideMode, Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation

_INSIDE = "Next: keep to the repository or a temporary folder. A person can say yes with `guards pause`."


def judge(policy: Policy, checkpoint: Checkpoint, action: OutsideWrite) -> list[Violation]:
    if action.role in roles.READ_ONLY:
        instead = f" Use {action.instead}." if action.instead else ""
        message = f"{action.role} may not write {action.path}.{instead}"
        return [Violation(Guard.OWNERSHIP, Severity.REFUSE, action.role, message)]
    role = policy.role(action.role)
    mode = role.outside or policy.outside
    if mode is OutsideMode.FREE or action.is_scratch_location or action.role == roles.HUMAN or checkpoint.is_paused:
        return []
    location = role.location if role.outside else policy.outside_location
    message = f"{action.role} may not write {action.path}: it lies outside every repository ({location})."
    return [Violation(Guard.OUTSIDE, Severity(mode), action.role, message, location=location, next_step=_INSIDE)]
