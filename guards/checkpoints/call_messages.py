"""Formats and logs the verdicts from before a call."""

from __future__ import annotations

from typing import NamedTuple

from guards.core import advice
from guards.core.entries import Severity
from guards.core.text import escape_controls, shell_quote
from guards.core.verdict import Guard, Stage, Verdict, Violation
from guards.core.wildcards import escaped
from guards.session.plan import CallPlan, PlannedWrite, RepoPlan
from guards.tracking import decision_log

_NOBODY_TO_ASK = "That needs a person's approval, and no prompt here is sure to reach one. Ask the person"
_OPEN_A_PATH = ": they can do it themselves, or say yes with `guards allow PATH` or `guards pause`."
_MAX_CAUSES = 3
_MAX_CLEAN_EXCEPTIONS = 30


class RepoVerdict(NamedTuple):
    """The verdict for one repository."""

    part: RepoPlan | None  # None for actions that no map governs
    verdict: Verdict


def _log_violations(plan: CallPlan, judged: list[RepoVerdict], severity: Severity) -> list[Violation]:
    """Log the violations of one severity, and return them."""
    found = []
    for part, verdict in judged:
        violations = verdict.with_severity(severity)
        if part and violations:
            decision_log.add_violations(part.repo.tree, violations, Stage.BEFORE_CALL, plan.call.summary)
        found += violations
    return found


def refusal(plan: CallPlan, judged: list[RepoVerdict], notices: list[str]) -> str:
    """Log the refusals, and return the message for the agent."""
    refusals = _log_violations(plan, judged, Severity.REFUSE)
    writes = _refused_writes(judged)
    lines = [advice.format_report(refusals), *_causes(writes), *_clean_with_exceptions(writes)]
    if all(violation.refused_without_prompt and violation.guard is not Guard.SESSION for violation in refusals):
        has_own_remedy = all(violation.guard in (Guard.COMMAND, Guard.BRANCH) for violation in refusals)
        lines.append(_NOBODY_TO_ASK + ("." if has_own_remedy else _OPEN_A_PATH))
    return escape_controls("Guards: " + "\n".join(filter(None, [*lines, *dict.fromkeys(notices)])), keep="\n")


def _refused_writes(judged: list[RepoVerdict]) -> dict[str, PlannedWrite]:
    found = {}
    for part, verdict in judged:
        for violation in verdict.refusals:
            if part and (write := part.writes.get(violation.tree_path)):
                found[violation.path] = write
    return found


def _causes(writes: dict[str, PlannedWrite]) -> list[str]:
    first_paths: dict[str, str] = {}
    for path, write in writes.items():
        if write.why:
            first_paths.setdefault(write.why, path)
    return [f"The command writes {path} by {why}." for why, path in first_paths.items()][:_MAX_CAUSES]


def _clean_with_exceptions(writes: dict[str, PlannedWrite]) -> list[str]:
    """Suggest the same `git clean` with an exception for each refused file."""
    commands = {path: write.clean_command for path, write in writes.items() if write.clean_command}
    if not commands or len(commands) > _MAX_CLEAN_EXCEPTIONS:
        return []
    command = next(iter(commands.values()))
    options = "".join(f" -e {shell_quote(f'{command.pattern_prefix}/{escaped(path)}')}" for path in commands)
    return [f"This spares them: {command.start}{options}{command.end}"]


def question(plan: CallPlan, judged: list[RepoVerdict]) -> str:
    """Log what needs approval, and return the question for the person, or ""."""
    lines = advice.reason_lines(_log_violations(plan, judged, Severity.ASK))
    return escape_controls("Guards asks you first. " + "\n".join(lines), keep="\n") if lines else ""


def warning(plan: CallPlan, judged: list[RepoVerdict]) -> str:
    """Log the warnings, and return the message for the agent, or ""."""
    violations = _log_violations(plan, judged, Severity.WARN)
    lines = advice.reason_lines(violations)
    if any(violation.guard is Guard.TESTS for violation in violations):
        lines.append("Keep tests as strong as they were, and fix the code. If this is meant, tell the person why.")
    return "Guards lets this through with a warning: " + "\n".join(lines) if lines else ""
