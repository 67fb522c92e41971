"""`commands`: who may run what. Also the deletions that no map allows."""

from __future__ import annotations

from collections.abc import Iterator

from guards.core import roles
from guards.core.actions import Disaster, Program, ToolUse
from guards.core.command_match import matches
from guards.core.entries import Restriction, Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation


def judge(policy: Policy, checkpoint: Checkpoint, use: ToolUse) -> list[Violation]:
    if checkpoint.is_paused or use.role == roles.HUMAN:
        return []
    first_matches = [next(_matching(policy, program), None) for program in use.programs if not _checks_syntax(program)]
    forbidden = {found: None for found in first_matches if found and use.role not in found[0].roles}
    return [_violation(use.role, entry, name) for entry, name in forbidden]


def judge_disaster(disaster: Disaster) -> list[Violation]:
    """Refuse it for every agent, even an admin or during a pause, since nothing could undo it."""
    if disaster.role == roles.HUMAN:
        return []
    message = f"{disaster.role} may not delete {disaster.folder}: it is {disaster.description}."
    step = "Next: name only what you mean to delete. If this is meant, a person must run it in their own terminal."
    return [Violation(Guard.COMMAND, Severity.REFUSE, disaster.role, message, next_step=step)]


def _checks_syntax(program: Program) -> bool:
    """Whether it is `bash -n deploy.sh`, which matches the script's name but runs none of it."""
    return any(argv[:2] in (("bash", "-n"), ("sh", "-n"), ("zsh", "-n")) for argv in program.spellings)


def _matching(policy: Policy, program: Program) -> Iterator[tuple[Restriction, str]]:
    for entry in policy.commands:
        for name in entry.names:
            if any(matches(name, argv) for argv in program.spellings):
                yield entry, name


def _violation(role: str, entry: Restriction, name: str) -> Violation:
    message = f"{role} may not run `{name}`: {entry.reason}"
    step = "Next: do not spell it another way. A person can run it themselves, or say yes with `guards pause`."
    return Violation(Guard.COMMAND, entry.others, role, message, place=entry.place, owners=entry.roles, next_step=step)
