"""`require`: a bound spec or rig must be green before an agent stops, commits or pushes."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import SpecState, UnmetSpec
from guards.core.entries import Severity
from guards.core.text import join_limited, shell_quote
from guards.core.verdict import Checkpoint, Guard, Stage, Violation

_STATES = {
    SpecState.MISSING: "it is missing or cannot be read",
    SpecState.NEVER_RUN: "it is stale: it has never run",
    SpecState.STALE: "it is stale: it has not run on this content",
    SpecState.UNKNOWN_REVISION: "it is stale: it ran on a stand that does not tell its revision",
    SpecState.RED: "it fails",
    SpecState.DISPUTED: "its oracle and its published answers disagree",
    SpecState.UNVERIFIED: "it is unverified, which is not a pass",
}


def judge(checkpoint: Checkpoint, unmet: UnmetSpec) -> list[Violation]:
    severity = Severity.WARN if unmet.role == roles.HUMAN or checkpoint.is_paused else Severity.REFUSE
    requirement = f"the {unmet.kind} `{unmet.name}` must be green before a {checkpoint.stage} ({unmet.location})"
    message = f"{requirement}, and {_STATES[unmet.state]}"
    message += f" ({unmet.reason})." if unmet.reason else "."
    if unmet.left_out:
        message += f" The work tree differs from what this {checkpoint.stage} holds in {join_limited(unmet.left_out)}."
    step = _next_step(checkpoint.stage, unmet)
    if severity is Severity.WARN:  # a warning is shown without its next step
        message += f" {step}"
    return [Violation(Guard.SPEC, severity, unmet.role, message, location=unmet.location, next_step=step)]


def _next_step(stage: Stage, unmet: UnmetSpec) -> str:
    if unmet.state is SpecState.MISSING:
        return "Next: `guards lint` says what is wrong with it."
    command = _command(unmet)
    if unmet.stand and stage is Stage.COMMIT:
        return "Next: tell the person. The spec needs a stand, which cannot run uncommitted work, so they must commit."
    if unmet.stand:
        return (
            f"Next: commit, have that deployed to {unmet.stand}, and run `{command}`. If you cannot, tell the person."
        )
    if unmet.left_out and stage is Stage.COMMIT:
        return f"Next: stage those files too or set them aside, and run `{command}`."
    if unmet.left_out:
        return f"Next: commit or set aside those changes, with the pushed branch checked out, and run `{command}`."
    if unmet.state is SpecState.DISPUTED:
        return "Next: tell the person. No code can pass until they decide which of the two is right."
    if unmet.state is SpecState.UNVERIFIED:
        return f"Next: fix what keeps it from running, and run `{command}`. If you cannot, tell the person."
    return f"Next: run `{command}`, and fix the code until it passes."


def _command(unmet: UnmetSpec) -> str:
    words = ["guards", "rig", "gate"] if unmet.kind == "rig" else ["guards", "spec", "run"]
    if unmet.stand:
        words += ["--stand", unmet.stand]
    if unmet.name.startswith("-"):
        words.append("--")
    return " ".join(map(shell_quote, [*words, unmet.name]))
