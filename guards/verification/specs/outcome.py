"""The three outcomes of a check (pass, fail, unverified) and the result of running a spec."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum

from guards.core.errors import OK, RED, UNCHECKED


class CheckOutcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNVERIFIED = "unverified"


PASS = CheckOutcome.PASS
FAIL = CheckOutcome.FAIL
UNVERIFIED = CheckOutcome.UNVERIFIED
EXIT_CODES: dict[str, int] = {PASS: OK, FAIL: RED, UNVERIFIED: UNCHECKED}


def worst_of(outcomes: Iterable[CheckOutcome]) -> CheckOutcome:
    found = set(outcomes)
    return next((each for each in (FAIL, UNVERIFIED) if each in found), PASS)


@dataclass(frozen=True)
class RunnerCounts:
    """How many tests a runner ran, failed and skipped."""

    ran: int = 0  # with those that failed
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: RunnerCounts) -> RunnerCounts:
        return RunnerCounts(self.ran + other.ran, self.failed + other.failed, self.skipped + other.skipped)

    def __str__(self) -> str:
        parts = [f"{self.ran} of {self.ran + self.skipped} tests ran"]
        if self.failed:
            parts.append(f"{self.failed} failed")
        if self.skipped:
            parts.append(f"{self.skipped} skipped")
        return ", ".join(parts)


@dataclass(frozen=True)
class RowResult:
    """The outcome of one row of a spec's table."""

    row: int
    given: str
    action: str
    expect: str
    outcome: CheckOutcome
    reason: str = ""
    evidence: str = ""
    screenshot: str | None = None


@dataclass(frozen=True)
class SpecRunResult:
    name: str
    outcome: CheckOutcome
    reason: str = ""
    rows: list[RowResult] = field(default_factory=list)
    output: str = ""
    seconds: float = 0.0
    cost_usd: float = 0.0
    is_cost_known: bool = True  # an agent that is stopped at the time limit does not tell
    tests: RunnerCounts | None = None
    stand: str | None = None
    revision: str | None = None  # the commit that the stand ran
    evidence: str | None = None  # the folder that holds this result and its files

    def without_cells(self) -> SpecRunResult:
        """Return it without the text of the spec's table, for a caller who may not read that."""
        return replace(self, rows=[replace(row, given="", action="", expect="") for row in self.rows])
