"""The three outcomes of a spec, which are never merged, and what a run reports."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from guards.core.errors import OK, RED, UNCHECKED


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNVERIFIED = "unverified"


PASS = Outcome.PASS
FAIL = Outcome.FAIL
UNVERIFIED = Outcome.UNVERIFIED
EXIT_CODES: dict[str, int] = {PASS: OK, FAIL: RED, UNVERIFIED: UNCHECKED}


def worst_of(outcomes: Iterable[Outcome]) -> Outcome:
    found = set(outcomes)
    return next((each for each in (FAIL, UNVERIFIED) if each in found), PASS)


@dataclass(frozen=True)
class Counts:
    """What a runner says of its tests."""

    ran: int = 0  # with those that failed
    failed: int = 0
    skipped: int = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(self.ran + other.ran, self.failed + other.failed, self.skipped + other.skipped)

    def __str__(self) -> str:
        parts = [f"{self.ran} of {self.ran + self.skipped} tests ran"]
        if self.failed:
            parts.append(f"{self.failed} failed")
        if self.skipped:
            parts.append(f"{self.skipped} skipped")
        return ", ".join(parts)


@dataclass(frozen=True)
class RowResult:
    """One row of a prompt spec."""

    row: int
    given: str
    action: str
    expect: str
    outcome: Outcome
    reason: str = ""
    evidence: str = ""
    screenshot: str | None = None


@dataclass(frozen=True)
class Result:
    name: str
    outcome: Outcome
    reason: str = ""
    rows: list[RowResult] = field(default_factory=list)
    output: str = ""
    seconds: float = 0.0
    cost_usd: float = 0.0
    is_cost_known: bool = True  # an agent that is stopped at the time limit does not tell
    tests: Counts | None = None
    stand: str | None = None
    revision: str | None = None  # the commit that the stand ran
    evidence: str | None = None  # the folder that holds this result and its files
