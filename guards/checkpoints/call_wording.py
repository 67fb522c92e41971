"""Words and logs what was decided before a call."""

from __future__ import annotations

from typing import NamedTuple

from guards.core import advice
from guards.core.entries import Severity
from guards.core.text import escape_controls, shell_quote
from guards.core.verdict import Guard, Stage, Verdict, Violation
from guards.core.wildcards import escaped
from guards.session.plan import CallPlan, PlannedWrite, RepoPlan
from guards.shell.effects import UNKNOWN
from guards.tracking import log

_NOBODY_TO_ASK = "That needs a person's yes, and no prompt here can be trusted to reach one. Ask the person"
_OPEN_A_PATH = ": they can do it themselves, or say yes with `guards allow PATH` or `guards pause`."
_MOST_CAUSES = 3
_MOST_SPARED = 30


class Judged(NamedTuple):
    part: RepoPlan | None  # None for acts that no map governs
    verdict: Verdict


def _logged(plan: CallPlan, judged: list[Judged], action: Severity) -> list[Violation]:
    found = []
    for part, verdict in judged:
        violations = verdict.having(action)
        if part and violations:
            log.add_violations(part.repo.tree, violations, Stage.BEFORE_CALL, plan.call.summary)
        found += violations
    return found


def refusal(plan: CallPlan, judged: list[Judged], notices: list[str]) -> str:
    refusals = _logged(plan, judged, Severity.REFUSE)
    writes = _refused_writes(judged)
    lines = [advice.format_report(refusals), *_causes(writes), *_spared(writes)]
    if all(violation.refused_without_prompt and violation.guard is not Guard.SESSION for violation in refusals):
        has_own_remedy = all(violation.guard in (Guard.COMMAND, Guard.BRANCH) for violation in refusals)
        lines.append(_NOBODY_TO_ASK + ("." if has_own_remedy else _OPEN_A_PATH))
    return escape_controls("Guards: " + "\n".join(filter(None, [*lines, *dict.fromkeys(notices)])), keep="\n")


def _refused_writes(judged: list[Judged]) -> dict[str, PlannedWrite]:
    found = {}
    for part, verdict in judged:
        for violation in verdict.refusals:
            if part and (write := part.writes.get(violation.path.removeprefix(part.repo.policy.prefix))):
                found[violation.path] = write
    return found


def _causes(writes: dict[str, PlannedWrite]) -> list[str]:
    first_paths: dict[str, str] = {}
    for path, write in writes.items():
        if write.why:
            first_paths.setdefault(write.why, path)
    return [f"The command writes {path} by {why}." for why, path in first_paths.items()][:_MOST_CAUSES]


def _spared(writes: dict[str, PlannedWrite]) -> list[str]:
    """For `git clean`: the same command, with an exception for each refused file."""
    paths = [path for path, write in writes.items() if write.remedy]
    if not paths or len(paths) > _MOST_SPARED:
        return []
    head, sign, tail = writes[paths[0]].remedy.split(UNKNOWN)
    options = "".join(f" -e {shell_quote(f'{sign}/{escaped(path)}')}" for path in paths)
    return [f"This spares them: {head}{options}{tail}"]


def question(plan: CallPlan, judged: list[Judged]) -> str:
    lines = advice.reason_lines(_logged(plan, judged, Severity.ASK))
    return escape_controls("Guards asks you first. " + "\n".join(lines), keep="\n") if lines else ""


def warning(plan: CallPlan, judged: list[Judged]) -> str:
    violations = _logged(plan, judged, Severity.WARN)
    lines = advice.reason_lines(violations)
    if any(violation.guard is Guard.TESTS for violation in violations):
        lines.append("Keep tests as strong as they were, and fix the code. If this is meant, tell the person why.")
    return "Guards lets this through with a warning: " + "\n".join(lines) if lines else ""
