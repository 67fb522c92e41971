"""Keeps a breached file out of every commit until it is restored or accepted."""

from __future__ import annotations

from dataclasses import replace

from guards.core import roles
from guards.core.actions import Acceptance, Change
from guards.core.entries import Severity
from guards.core.policy import Policy
from guards.core.rules import ownership
from guards.core.verdict import Checkpoint, Guard, Stage, Verdict, Violation

_COMMIT_THE_RESTORE = "Next: a commit holds that change, so commit the file again once it is put back."


def judge(policy: Policy, checkpoint: Checkpoint, changes: list[Change]) -> Verdict:
    """Refuse each open breach. A person who commits takes over an unknown writer's change."""
    violations = []
    taken_over = set()
    for change in changes:
        if change.breach_by == roles.UNKNOWN and checkpoint.is_by_person:
            taken_over.add(change.path)
        elif change.breach_by:
            next_step = _COMMIT_THE_RESTORE if checkpoint.stage is Stage.PUSH else ""
            violations.append(replace(_violation(policy, change), next_step=next_step))
    return Verdict(tuple(violations), taken_over=frozenset(taken_over))


def _violation(policy: Policy, change: Change) -> Violation:
    path = policy.display_path(change.path)
    if change.breach_by == roles.UNKNOWN:
        cause = f"{path} was changed by an unknown writer, and needs a person to commit it, or an owner to accept it"
    else:
        cause = f"{path} was changed by {change.breach_by}, a breach"
    owner = policy.owner_of(change.path)
    if owner is None:
        return Violation(Guard.BREACH, Severity.REFUSE, change.breach_by, f"{cause}.", path)
    message = f"{cause}: {owner.reason}"
    return Violation(Guard.BREACH, Severity.REFUSE, change.breach_by, message, path, owner.location, owner.roles)


def judge_acceptance(policy: Policy, action: Acceptance) -> list[Violation]:
    """Refuse `guards accept` by an agent that does not own the path."""
    objection = ownership.find_violation(policy, action.role, Change(action.path, (action.role,)))
    if action.role == roles.HUMAN or objection is None:
        return []
    step = "Only a person or an owner accepts it. Use `guards restore`."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, action.role, objection.message, next_step=step)]
