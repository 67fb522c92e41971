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


def judge(policy: Policy, checkpoint: Checkpoint, action: Evasion) -> list[Violation]:
    if action.role == roles.HUMAN or (_may_switch_off(policy, checkpoint, action.role) and not action.raises_role):
        return []
    message = f"{action.role} may not step round the guard: {action.what}."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, action.role, message, next_step=_NEXT_STEP)]


def judge_unchecked(policy: Policy, checkpoint: Checkpoint, action: UncheckedOperation) -> list[Violation]:
    if action.role == roles.HUMAN or _may_switch_off(policy, checkpoint, action.role):
        return []
    message = f"This cannot be checked, because {action.why}."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, action.role, message, next_step=action.next_step)]


def judge_uninstall(policy: Policy, checkpoint: Checkpoint, action: Uninstall) -> list[Violation]:
    if action.role == roles.HUMAN or _may_switch_off(policy, checkpoint, action.role):
        return []
    message = f"{action.role} may not uninstall Guards: that is for a person or one of `admins`."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, action.role, message)]


def judge_request(action: PersonOnlyCommand) -> list[Violation]:
    if action.role == roles.HUMAN:
        return []
    return [Violation(Guard.OWNERSHIP, Severity.ASK, action.role, f"The agent wants to run `{' '.join(action.argv)}`.")]


def _may_switch_off(policy: Policy, checkpoint: Checkpoint, role: str) -> bool:
    return role in policy.admins or checkpoint.is_paused
