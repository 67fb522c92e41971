"""`started_by`: who may start an agent."""

from __future__ import annotations

from guards.core.actions import Delegation
from guards.core.entries import Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation


def judge(policy: Policy, checkpoint: Checkpoint, action: Delegation) -> list[Violation]:
    wanted = policy.role_of(known_name(policy, action.agent))
    entry = policy.role(wanted)
    if entry.started_by is None or action.role in entry.started_by or checkpoint.is_paused:
        return []
    who = " or ".join(entry.started_by) or "a person"
    message = f"{action.role} may not start {wanted}: only {who} may ({entry.location})."
    step = f"Next: report what you need to {who}. A person can say yes with `guards pause`."
    return [Violation(Guard.OWNERSHIP, Severity.REFUSE, action.role, message, location=entry.location, next_step=step)]


def known_name(policy: Policy, agent: str) -> str:
    """Return the map's spelling of an agent's name. Claude Code ignores case and punctuation in it."""
    for name, role in policy.roles.items():
        for known in (name, *role.agents):
            if _normalized(known) == _normalized(agent):
                return known
    return agent


def _normalized(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
