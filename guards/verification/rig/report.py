"""The result of a rig's run. `as_json` is both what `--json` prints and what is stored."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from guards.core.errors import UNCHECKED
from guards.verification.rig.values import FieldDifference, Json
from guards.verification.specs.outcome import EXIT_CODES, FAIL, PASS, UNVERIFIED, CheckOutcome


@dataclass(frozen=True)
class TrailLevel:
    """One state on the way down to a mismatch, with both totals, and the branch that was followed from it."""

    state: Json
    depth: int
    subject: Json
    oracle: Json
    branch: str | None = None
    branch_subject: int | None = None
    branch_oracle: int | None = None


@dataclass(frozen=True)
class NextStates:
    subject: Json
    oracle: Json


@dataclass(frozen=True)
class Mismatch:
    trail: list[TrailLevel]
    state: Json
    missing: list[str] = field(default_factory=list)  # branches
    extra: list[str] = field(default_factory=list)
    step: str | None = None
    after: NextStates | None = None
    differences: list[FieldDifference] = field(default_factory=list)  # the first few
    differing: int = 0  # how many there are
    shrunk_from: Json = None  # the generated input, if `state` is a smaller one

    def as_json(self) -> dict[str, Any]:
        found = asdict(self)
        for key in ("step", "after"):
            if found[key] is None:
                del found[key]
        return found

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Mismatch:
        return cls(
            trail=[TrailLevel(**level) for level in stored["trail"]],
            state=stored["state"],
            missing=stored["missing"],
            extra=stored["extra"],
            step=stored.get("step"),
            after=NextStates(**stored["after"]) if "after" in stored else None,
            differences=[FieldDifference(**each) for each in stored.get("differences", ())],
            differing=stored.get("differing", 0),
            shrunk_from=stored.get("shrunk_from"),
        )


@dataclass
class GateReport:
    name: str
    deep: bool
    time: float
    outcome: CheckOutcome = UNVERIFIED
    reason: str = ""
    published: int = 0  # how many cases were checked
    skipped: int = 0  # cases that wait for --deep
    inputs: int = 0
    rejected: int = 0  # inputs that both sides answered with an error
    walked: int = 0
    respelled: int = 0  # next states that the subject writes in its own way
    known: int = 0  # differences that the rig's `known` file allows
    mismatches: int = 0
    disputed: int = 0  # those of the mismatches in which the oracle contradicts a published answer
    mismatching: list[str] = field(default_factory=list)  # the states of the first few, for display
    mismatch: Mismatch | None = None  # the first that a change to the code can fix, or else the first
    stale: bool = False

    @property
    def exit_code(self) -> int:
        if self.stale and self.outcome == PASS:
            return UNCHECKED
        return EXIT_CODES[self.outcome]

    @property
    def is_disputed(self) -> bool:
        """Whether it fails only where no code could satisfy both the oracle and the published answers."""
        return 0 < self.disputed == self.mismatches

    def fail(self, reason: str) -> None:
        self.outcome = FAIL
        self.reason = f"{self.reason}; {reason}".removeprefix("; ")

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "mismatch": self.mismatch.as_json() if self.mismatch else None}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> GateReport:
        report = cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
        report.outcome = CheckOutcome(stored["outcome"])
        if stored["mismatch"]:
            report.mismatch = Mismatch.from_json(stored["mismatch"])
        return report
