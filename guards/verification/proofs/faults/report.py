"""What the generated faults have shown of one spec."""

from __future__ import annotations

from dataclasses import dataclass, field

from guards.core.text import pluralize
from guards.verification.proofs.control_proofs import ProofOutcome
from guards.verification.proofs.faults.model import Kind


@dataclass(frozen=True, order=True)
class Survivor:
    path: str
    line: int
    kind: Kind
    function: str
    change: str


@dataclass(frozen=True, order=True)
class Unreached:
    path: str
    line: int
    function: str


@dataclass
class Report:
    name: str
    outcome: ProofOutcome = ProofOutcome.NOTHING
    reason: str = ""
    caught: int = 0
    timed_out: int = 0  # neither caught nor missed: most often the fault is an endless loop
    discarded: int = 0  # they do not build, or leave the spec unverified
    untried: int = 0  # beyond the bounds
    survivors: list[Survivor] = field(default_factory=list)
    unreached: list[Unreached] = field(default_factory=list)
    seconds: float = 0.0

    def conclude(self) -> None:
        self.survivors.sort()
        self.unreached.sort()
        if emptied := [each for each in self.survivors if each.kind is Kind.EMPTIED]:
            self.outcome = ProofOutcome.UNABLE
            self.reason = f"it stays green without {pluralize(len(emptied), 'function')} that it runs. {self._counts()}"
        elif self.caught:
            self.outcome = ProofOutcome.PROVEN
            self.reason = self._counts()
        elif self.survivors:
            self.reason = f"it proves nothing: no fault was caught. {self._counts()}"
        elif self.unreached and not (self.untried or self.discarded or self.timed_out):
            self.reason = (
                "it proves nothing: the spec runs none of the bound functions in the scratch copy. "
                "A running service or an editable install still loads the original; see GUARDS_SCRATCH in the manual"
            )
        else:
            self.reason = f"it proves nothing: no fault came to a verdict. {self._counts()}"

    def _counts(self) -> str:
        parts = [f"{self.caught} caught", f"{len(self.survivors)} survived"]
        others = {"timed out": self.timed_out, "discarded": self.discarded, "left untried": self.untried}
        parts += [f"{count} {words}" for words, count in others.items() if count]
        return "Faults: " + ", ".join(parts)
