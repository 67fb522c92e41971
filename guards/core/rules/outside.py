"""`outside`: writes that are in no guarded repository. Read-only roles may make none."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import OutsideWrite
from guards.core.entries import OutsideMode, Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation

_INSIDE = "Next: keep to the repository or a temporary folder. A person can say yes with `guards pause`."


def judge(policy: Policy, checkpoint: Checkpoint, act: OutsideWrite) -> list[Violation]:
    if act.role in roles.READ_ONLY:
        instead = f" Use {act.instead}." if act.instead else ""
        return [Violation(Guard.OWNERSHIP, Severity.REFUSE, act.role, f"{act.role} may not write {act.path}.{instead}")]
    role = policy.role(act.role)
    leeway = role.outside or policy.outside
    if leeway is OutsideMode.FREE or act.is_scratch_location or act.role == roles.HUMAN or checkpoint.is_paused:
        return []
    place = role.place if role.outside else policy.outside_place
    message = f"{act.role} may not write {act.path}: it lies outside every repository ({place})."
    return [Violation(Guard.OUTSIDE, Severity(leeway), act.role, message, place=place, next_step=_INSIDE)]
