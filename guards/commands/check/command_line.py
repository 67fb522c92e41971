"""The verdict on a shell command, without running it."""

from __future__ import annotations

from guards.checkpoints import before_call
from guards.commands.check.files import acting_roles
from guards.commands.check.result import CheckResult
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


def check_command(policies: PolicyCache, line: str, role: str | None) -> CheckResult:
    cwd = policies.invocation.cwd
    repo = policies.required(cwd)
    writer = acting_roles(repo, role)[0]
    if role is None and writer == roles.HUMAN:
        writer = roles.MAIN
    origin = Origin("check", "check", cwd, capabilities=Capabilities(can_ask=True))
    plan = plan_call(Session(origin, policies), ToolCall("", "", ToolKind.SHELL, command=line), writer)
    result = CheckResult([each for judged in before_call.judge(plan) for each in judged.verdict.violations], writes={})
    result.note(repo.notice)
    for part in plan.parts.values():
        result.add_bound(part.repo.policy, part.writes)
    if plan.effects:
        result.writes = {
            write.path.removeprefix(repo.root + "/") + ("/" if write.tree else ""): write.why
            for write in plan.effects.writes
        }
        result.is_opaque = plan.effects.opaque or plan.effects.moves_history
    return result
