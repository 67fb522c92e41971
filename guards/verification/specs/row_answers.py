"""Judges the answer that a prompt spec's agent, or a command with `{rows}`, gives for each row of the spec's tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from guards.verification.specs.outcome import FAIL, PASS, UNVERIFIED, CheckOutcome, RowResult, worst_of
from guards.verification.specs.tables import SpecRow

MAX_REASON_LENGTH = 1000


@dataclass(frozen=True)
class RowAnswer:
    row: str
    outcome: str
    evidence: str
    screenshot: str

    @property
    def is_failure(self) -> bool:
        return self.outcome.startswith("fail")


def parse(answer: Mapping[str, Any]) -> list[RowAnswer]:
    """Read `{"rows": [...]}`, leaving out whatever has the wrong type."""
    given = answer.get("rows")
    return [_parse_row(each) for each in given if isinstance(each, dict)] if isinstance(given, list) else []


def _parse_row(given: Mapping[str, Any]) -> RowAnswer:
    def text(key: str) -> str:
        return given[key].strip() if isinstance(given.get(key), str) else ""

    return RowAnswer(str(given.get("row")), text("outcome").lower(), text("evidence"), text("screenshot"))


def judge(rows: Sequence[SpecRow], answers: list[RowAnswer]) -> list[RowResult]:
    """Return a result for each row, and one more for each failure that names no row of the table."""
    results = []
    for number, row in enumerate(rows, 1):
        results.append(_judge_row(number, row, [answer for answer in answers if answer.row == str(number)]))
    numbers = {str(result.row) for result in results}
    for answer in answers:
        if answer.is_failure and answer.row not in numbers:
            reason = f"a failure is reported outside the table, as row {answer.row}: {answer.evidence}"
            screenshot = answer.screenshot or None
            results.append(RowResult(len(results) + 1, "", "", "", FAIL, reason, answer.evidence, screenshot))
    return results


def _judge_row(number: int, row: SpecRow, answers: list[RowAnswer]) -> RowResult:
    result = RowResult(number, row.given, row.action, row.expect, UNVERIFIED)
    if not answers:
        return replace(result, reason="it was not answered")
    worst = min(answers, key=lambda each: (not each.is_failure, each.outcome == PASS))
    result = replace(result, evidence=worst.evidence, screenshot=worst.screenshot or None)
    if worst.is_failure:
        return replace(result, outcome=FAIL, reason=worst.evidence or "it failed")
    if worst.outcome != PASS:
        return replace(result, reason=worst.evidence or "it could not be carried out")
    if not worst.evidence:
        return replace(result, reason="a pass with no evidence")
    return replace(result, outcome=PASS)


def summarize(rows: list[RowResult]) -> tuple[CheckOutcome, str]:
    """Return the worst outcome among the rows, and its reasons."""
    outcome = worst_of(row.outcome for row in rows)
    reasons = [f"row {row.row}: {row.reason}" for row in rows if row.outcome is outcome and row.reason]
    return outcome, "; ".join(reasons)[:MAX_REASON_LENGTH]
