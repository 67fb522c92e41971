"""Formats a rig's report for a terminal."""

from __future__ import annotations

from guards.core.text import join_limited, pluralize
from guards.verification.rig.report import GateReport, Mismatch, TrailLevel
from guards.verification.rig.values import brief, brief_state

MAX_BRANCHES = 40


def lines(report: GateReport) -> list[str]:
    details = []
    if report.stale:
        details.append("This report is stale: files have changed since. Run `guards rig gate` again.")
    if report.mismatch:
        details += _mismatch(report.mismatch)
    details += _totals_and_advice(report)
    if not report.reason:
        details += _caveats(report)
    return [f"{report.outcome}  {report.name}: {report.reason or _agreed(report)}", *(f"  {each}" for each in details)]


def _totals_and_advice(report: GateReport) -> list[str]:
    found = []
    if report.mismatches > 1:
        found.append(f"{report.mismatches} mismatches in all:")
        found += [f"  {state}" for state in report.mismatching]
        if more := report.mismatches - len(report.mismatching):
            found.append(f"  and {more} more")
    if report.disputed:
        found.append(
            f"The two judges disagree on {pluralize(report.disputed, 'published case')}, where no code can pass. "
            "A person must decide: correct the answer, or list the state in the rig's `known` file."
        )
    if report.mismatch and not report.is_disputed:
        found.append("Fix the code, never the oracle or the answers.")
    return found


def _agreed(report: GateReport) -> str:
    parts = [pluralize(report.published, "published case")]
    if report.inputs:
        parts.append(pluralize(report.inputs, "input"))
    if report.walked:
        parts.append(f"{pluralize(report.walked, 'state')} of the walk")
    verb = "agrees" if report.published + report.inputs + report.walked == 1 else "agree"
    return f"{' and '.join(parts)} {verb}"


def _caveats(report: GateReport) -> list[str]:
    """List what a pass has not checked."""
    found = []
    if not (report.inputs or report.walked):
        found.append("Nothing else was compared. Give the rig `inputs` to try generated states.")
    if report.rejected:
        found.append(f"Both sides answer {pluralize(report.rejected, 'input')} with an error.")
    if report.respelled:
        found.append(
            f"The subject spells {pluralize(report.respelled, 'next state')} differently, with the same counts."
        )
    if report.known:
        found.append(f"Allowed: {pluralize(report.known, 'known difference')}.")
    if report.skipped:
        found.append(f"Left out: {pluralize(report.skipped, 'slow case')}. Add --deep to check them too.")
    return found


def _mismatch(mismatch: Mismatch) -> list[str]:
    found = []
    for level in mismatch.trail:
        if level.branch is not None or not mismatch.differences:
            found += _level(level)
    found.append(f"The fault shows at: {brief_state(mismatch.state)}")
    if mismatch.shrunk_from is not None:
        found.append(f"  shrunk from: {brief_state(mismatch.shrunk_from)}")
    for label, branches in (("Missing", mismatch.missing), ("Extra", mismatch.extra)):
        if branches:
            found.append(f"{label} branches: {join_limited(branches, MAX_BRANCHES)}")
    return [*found, *_step(mismatch), *_differences(mismatch)]


def _level(level: TrailLevel) -> list[str]:
    totals = f"subject {brief(level.subject)}, oracle {brief(level.oracle)}"
    found = [f"depth {level.depth}: {totals}  at {brief_state(level.state)}"]
    if level.branch is not None:
        found.append(f"  into {level.branch}: subject {level.branch_subject}, oracle {level.branch_oracle}")
    return found


def _step(mismatch: Mismatch) -> list[str]:
    if mismatch.after is None:
        return []
    why = "Every deeper level agrees, and the mismatch stands. " if mismatch.trail else ""
    return [
        f"{why}Look at the step {mismatch.step}, which leads to:",
        f"  subject: {brief_state(mismatch.after.subject)}",
        f"  oracle:  {brief_state(mismatch.after.oracle)}",
    ]


def _differences(mismatch: Mismatch) -> list[str]:
    found = []
    for each in mismatch.differences:
        if each.field or mismatch.after is None:
            found.append(f"{each.field or 'value'}: subject {each.subject}, oracle {each.oracle}")
    if more := mismatch.differing - len(mismatch.differences):
        found.append(f"and {pluralize(more, 'more field')}; --json has the whole values")
    return found
