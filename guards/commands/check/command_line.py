"""The verdict on a shell command, of which nothing runs."""

from __future__ import annotations

from guards.checkpoints import before_call
from guards.commands.check.files import acting
from guards.commands.check.outcome import Outcome
from guards.core import roles
from guards.session.event import (
    Capabilities,
    Origin,
    ToolCall,
    ToolKind,
)
from guards.session.planning import plan_call
from guards.session.session import Session
from guards.tracking.policy_lookup import PolicyCache


def of_command(maps: PolicyCache, line: str, role: str | None) -> Outcome:
    cwd = maps.invocation.cwd
    guarded = maps.required(cwd)
    writer = acting(guarded, role)[0]
    if role is None and writer == roles.HUMAN:
        writer = roles.MAIN
    origin = Origin("check", "check", cwd, capabilities=Capabilities(can_ask=True))
    plan = plan_call(Session(origin, maps), ToolCall("", "", ToolKind.SHELL, command=line), writer)
    outcome = Outcome([each for judged in before_call.judge(plan) for each in judged.verdict.violations], writes={})
    outcome.note(guarded.notice)
    for part in plan.parts.values():
        outcome.add_bound(part.repo.policy, part.writes)
    if plan.effects:
        outcome.writes = {
            write.path.removeprefix(guarded.root + "/") + ("/" if write.tree else ""): write.why
            for write in plan.effects.writes
        }
        outcome.is_opaque = plan.effects.opaque or plan.effects.moves_history
    return outcome
