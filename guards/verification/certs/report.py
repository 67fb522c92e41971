"""Collects the certificates of one `guards cert` run and works out its exit code."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from guards.core.counts import CheckedCount
from guards.core.errors import OK, RED, worst_exit_code
from guards.verification.certs import judge

MAX_OUTPUT_LINES = 20
MAX_LINE_LENGTH = 300


class CertificateNote(NamedTuple):
    exit_code: int
    text: str


@dataclass
class CertificateReport:
    expected: int | None = None
    certificates: list[judge.Certificate] = field(default_factory=list)
    notes: list[CertificateNote] = field(default_factory=list)

    def read(self, source: str, *texts: str, must_hold_one: bool = True) -> None:
        """Add the certificates in one source's output. Each source must print its own."""
        found = [each for text in texts for each in judge.find(text, source)]
        output = [line[:MAX_LINE_LENGTH] for text in texts for line in judge.other_lines(text)]
        if len(output) > MAX_OUTPUT_LINES:
            output = [f"({len(output) - MAX_OUTPUT_LINES} earlier lines are left out)", *output[-MAX_OUTPUT_LINES:]]
        self.certificates += [replace(each, output=output) if each.faults else each for each in found]
        if must_hold_one and not found:
            self.notes.append(CertificateNote(RED, f"{source} holds no certificate."))

    @property
    def count(self) -> CheckedCount:
        return CheckedCount("Certificates", len(self.certificates), self.expected)

    @property
    def exit_code(self) -> int:
        is_red = self.count.is_red or any(each.faults for each in self.certificates)
        return worst_exit_code(RED if is_red else OK, *(note.exit_code for note in self.notes))

    def as_json(self) -> dict[str, Any]:
        rows = [{**asdict(each), "sound": not each.faults} for each in self.certificates]
        return {"certificates": rows, "notes": [note.text for note in self.notes], **self.count.as_json()}
