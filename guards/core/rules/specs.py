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


def judge(checkpoint: Checkpoint, act: UnmetSpec) -> list[Violation]:
    action = Severity.WARN if act.role == roles.HUMAN or checkpoint.is_paused else Severity.REFUSE
    message = (
        f"the {act.kind} `{act.name}` must be green before a {checkpoint.stage} ({act.place}), and {_STATES[act.state]}"
    )
    message += f" ({act.reason})." if act.reason else "."
    if act.left_out:
        message += f" The work tree differs from what this {checkpoint.stage} holds in {join_limited(act.left_out)}."
    step = _next_step(checkpoint.stage, act)
    if action is Severity.WARN:  # a warning is shown without its next step
        message += f" {step}"
    return [Violation(Guard.SPEC, action, act.role, message, place=act.place, next_step=step)]


def _next_step(stage: Stage, act: UnmetSpec) -> str:
    if act.state is SpecState.MISSING:
        return "Next: `guards lint` says what is wrong with it."
    command = _command(act)
    if act.stand and stage is Stage.COMMIT:
        return "Next: tell the person. The spec needs a stand, which cannot run uncommitted work, so they must commit."
    if act.stand:
        return f"Next: commit, have that deployed to {act.stand}, and run `{command}`. If you cannot, tell the person."
    if act.left_out and stage is Stage.COMMIT:
        return f"Next: stage those files too or set them aside, and run `{command}`."
    if act.left_out:
        return f"Next: commit or set aside those changes, with the pushed branch checked out, and run `{command}`."
    if act.state is SpecState.DISPUTED:
        return "Next: tell the person. No code can pass until they decide which of the two is right."
    if act.state is SpecState.UNVERIFIED:
        return f"Next: fix what keeps it from running, and run `{command}`. If you cannot, tell the person."
    return f"Next: run `{command}`, and fix the code until it passes."


def _command(act: UnmetSpec) -> str:
    words = ["guards", "rig", "gate"] if act.kind == "rig" else ["guards", "spec", "run"]
    if act.stand:
        words += ["--stand", act.stand]
    if act.name.startswith("-"):
        words.append("--")
    return " ".join(map(shell_quote, [*words, act.name]))
