"""What the generated faults have shown of one spec. The field names are those of the JSON."""

from __future__ import annotations

from dataclasses import dataclass, field

from guards.core.text import pluralize
from guards.verification.proofs.faults.model import FaultKind
from guards.verification.proofs.outcome import ProofOutcome


@dataclass(frozen=True, order=True)
class Survivor:
    path: str
    line: int
    kind: FaultKind
    function: str
    change: str
    critical: bool = False


@dataclass(frozen=True, order=True)
class UnreachedCode:
    path: str
    line: int
    function: str
    branch: bool = False  # only a branch or a loop of the function is never run


@dataclass
class FaultReport:
    name: str
    outcome: ProofOutcome = ProofOutcome.PROVES_NOTHING
    reason: str = ""
    caught: int = 0
    timed_out: int = 0
    discarded: int = 0
    untried: int = 0
    survivors: list[Survivor] = field(default_factory=list)
    unreached: list[UnreachedCode] = field(default_factory=list)
    seconds: float = 0.0

    def conclude(self, verifier_problem: str = "") -> None:
        """Set the outcome. `verifier_problem` says why a verifier is unable to fail, whatever the faults have shown."""
        self.survivors.sort(key=lambda each: (not each.critical, each))
        self.unreached.sort()
        if critical := sum(each.critical for each in self.survivors):
            self.outcome = ProofOutcome.UNABLE_TO_FAIL
            self.reason = f"it stays green with {pluralize(critical, 'critical fault')}. {self._counts()}"
        elif verifier_problem:
            self.outcome = ProofOutcome.UNABLE_TO_FAIL
            self.reason = f"{verifier_problem}. {self._counts()}"
        elif self.caught:
            has_gaps = self.survivors or self.untried or self.unreached
            self.outcome = ProofOutcome.PARTLY_PROVEN if has_gaps else ProofOutcome.PROVEN
            self.reason = self._counts()
        elif self.survivors:
            self.reason = f"it proves nothing: no fault was caught. {self._counts()}"
        elif self.unreached and not (self.untried or self.discarded or self.timed_out):
            self.reason = (
                "it proves nothing: the spec runs none of the bound functions in the scratch copy. "
                "A running service still loads the original; see GUARDS_SCRATCH in the manual"
            )
        else:
            self.reason = f"it proves nothing: no fault came to a verdict. {self._counts()}"

    def _counts(self) -> str:
        parts = [f"{self.caught} caught", f"{len(self.survivors)} survived"]
        others = {"timed out": self.timed_out, "discarded": self.discarded, "left untried": self.untried}
        parts += [f"{count} {words}" for words, count in others.items() if count]
        unreached = f"; {pluralize(len(self.unreached), 'place')} never run" if self.unreached else ""
        return f"Faults: {', '.join(parts)}{unreached}"
