"""The rules against bypassing Guards, lifting its restrictions and uninstalling it."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import Evasion, PersonOnlyCommand, UncheckedOperation, Uninstall
from guards.core.entries import Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation

_NEXT_STEP = (
    "Next: run it without that, and deal with what Guards then says. "
    "A person can run it themselves, or say yes with `guards allow PATH` or `guards pause`."
)


def judge(policy: Policy, checkpoint: Checkpoint, act: Evasion) -> list[Violation]:
    if act.role == roles.HUMAN or (_may_switch_off(policy, checkpoint, act.role) and not act.raises_role):
        return []
    message = f"{act.role} may not step round the guard: {act.what}."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, act.role, message, next_step=_NEXT_STEP)]


def judge_unchecked(policy: Policy, checkpoint: Checkpoint, act: UncheckedOperation) -> list[Violation]:
    if act.role == roles.HUMAN or _may_switch_off(policy, checkpoint, act.role):
        return []
    message = f"This cannot be checked, because {act.why}."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, act.role, message, next_step=act.next_step)]


def judge_uninstall(policy: Policy, checkpoint: Checkpoint, act: Uninstall) -> list[Violation]:
    if act.role == roles.HUMAN or _may_switch_off(policy, checkpoint, act.role):
        return []
    message = f"{act.role} may not uninstall Guards: that is for a person or one of `admins`."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, act.role, message)]


def judge_request(act: PersonOnlyCommand) -> list[Violation]:
    if act.role == roles.HUMAN:
        return []
    return [Violation(Guard.OWNERSHIP, Severity.ASK, act.role, f"The agent wants to run `{' '.join(act.argv)}`.")]


def _may_switch_off(policy: Policy, checkpoint: Checkpoint, role: str) -> bool:
    return role in policy.admins or checkpoint.is_paused
