"""The result of an audit: confirmed findings, and counts of the rejected ones."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from guards.core.errors import OK, RED, UNCHECKED
from guards.verification.audit.claims import AuditFinding, FindingSeverity


@dataclass
class AuditReport:
    findings: list[AuditFinding] = field(default_factory=list)
    rejected: int = 0
    duplicates: int = 0
    failures: list[str] = field(default_factory=list)  # any of them makes the run incomplete
    cost_usd: float = 0.0

    def add(self, finding: AuditFinding) -> None:
        same = next((each for each in self.findings if (each.path, each.line) == (finding.path, finding.line)), None)
        if same:
            self.duplicates += 1
            self.findings.remove(same)
            dimensions = sorted({*same.dimensions, *finding.dimensions})
            finding = replace(min(same, finding, key=_order), dimensions=dimensions)
        self.findings = sorted([*self.findings, finding], key=_order)

    @property
    def exit_code(self) -> int:
        if self.failures:
            return UNCHECKED
        return RED if self.findings else OK

    def as_json(self) -> dict[str, Any]:
        return {"version": 1, "complete": not self.failures, **asdict(self), "cost_usd": round(self.cost_usd, 4)}


def _order(finding: AuditFinding) -> tuple[int, str, int, str]:
    return list(FindingSeverity).index(finding.severity), finding.path, finding.line, finding.title
