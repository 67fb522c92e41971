"""`commands`: who may run what. Also the deletions that no map allows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from guards.core import roles
from guards.core.actions import Disaster, Program, ToolUse
from guards.core.command_match import includes, matches
from guards.core.entries import Restriction, Severity
from guards.core.policy import Policy
from guards.core.text import shell_quote
from guards.core.verdict import Checkpoint, Guard, Violation


def judge(policy: Policy, checkpoint: Checkpoint, use: ToolUse) -> list[Violation]:
    if checkpoint.is_paused or use.role == roles.HUMAN:
        return []
    first_matches = [
        next(_matching(policy, checkpoint, program), None) for program in use.programs if not _checks_syntax(program)
    ]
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


def _matching(policy: Policy, checkpoint: Checkpoint, program: Program) -> Iterator[tuple[Restriction, str]]:
    for entry in policy.commands:
        for name in entry.names:
            if any(matches(name, argv) and not _is_allowed(checkpoint, name, argv) for argv in program.spellings):
                yield entry, name


def _is_allowed(checkpoint: Checkpoint, name: str, argv: Sequence[str]) -> bool:
    """Whether a person has lifted the entry's pattern `name`. Allowing `git push` does not lift `git push --force`."""
    return any(includes(name, allowed) and matches(allowed, argv) for allowed in checkpoint.allowed_commands)


def _violation(role: str, entry: Restriction, name: str) -> Violation:
    message = f"{role} may not run `{name}`: {entry.reason}"
    allow = f"guards allow --command {shell_quote(name)}"
    step = f"Next: do not spell it another way. A person can run it themselves, or allow it with `{allow}`."
    return Violation(
        Guard.COMMAND, entry.others, role, message, location=entry.location, owners=entry.roles, next_step=step
    )
