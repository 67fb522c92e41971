"""Parses the answers of finders and sceptics, and decides which claims become findings."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from enum import StrEnum

from guards.core.text import decode
from guards.system import files

MIN_QUOTE_LENGTH = 12


class FindingSeverity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


@dataclass(frozen=True)
class AuditClaim:
    path: str
    line: int
    quote: str
    title: str
    dimension: str
    severity: FindingSeverity | None


@dataclass(frozen=True)
class Harm:
    what_breaks: str
    for_whom: str
    on_what_data: str


@dataclass(frozen=True)
class ScepticRuling:
    """A sceptic's answer."""

    is_confirmed: bool
    harm: Harm
    quote: str
    severity: FindingSeverity | None


@dataclass(frozen=True)
class AuditFinding:
    path: str
    line: int
    quote: str
    title: str
    severity: FindingSeverity
    dimensions: list[str]
    harm: Harm


def parse_claim(given: object) -> AuditClaim | None:
    if not isinstance(given, dict) or not _text(given, "path"):
        return None
    line = given.get("line")
    return AuditClaim(
        path=_text(given, "path").replace("\0", ""),
        line=line if isinstance(line, int) else 0,
        quote=_text(given, "quote"),
        title=_one_line(_text(given, "title")),
        dimension=_one_line(_text(given, "dimension")),
        severity=_severity(given),
    )


def parse_ruling(given: Mapping[str, object]) -> ScepticRuling | None:
    is_confirmed = given.get("confirmed")
    if not isinstance(is_confirmed, bool):
        return None
    harm = Harm(*(_one_line(_text(given, key)) for key in ("what_breaks", "for_whom", "on_what_data")))
    return ScepticRuling(is_confirmed, harm, _text(given, "quote"), _severity(given))


def _text(given: Mapping[str, object], key: str) -> str:
    value = given.get(key)
    return value if isinstance(value, str) else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _severity(given: Mapping[str, object]) -> FindingSeverity | None:
    return next((each for each in FindingSeverity if each == given.get("severity")), None)


def confirmed_finding(root: str, claim: AuditClaim, ruling: ScepticRuling) -> AuditFinding | None:
    """Return the finding if the sceptic confirmed it with a concrete harm and a quote that is in the file."""
    if not (ruling.is_confirmed and all(astuple(ruling.harm))):
        return None
    full = os.path.realpath(os.path.join(root, claim.path))
    if not full.startswith(root + "/") or not os.path.isfile(full):
        return None
    lines = decode(files.read(full) or b"").split("\n")
    line = min(_quote_lines(lines, ruling.quote), key=lambda number: abs(number - claim.line), default=None)
    if line is None:
        return None
    severity = ruling.severity or claim.severity or FindingSeverity.MEDIUM
    path = full.removeprefix(root + "/")
    return AuditFinding(path, line, lines[line - 1].strip(), claim.title, severity, [claim.dimension], ruling.harm)


def _quote_lines(lines: list[str], quote: str) -> list[int]:
    """Return the line numbers at which the quote begins. A very short part of a line does not count."""
    wanted = [_one_line(line) for line in quote.strip().replace("\r\n", "\n").split("\n")]
    present = list(map(_one_line, lines))
    if not wanted[0]:
        return []
    if len(wanted) == 1 and len(wanted[0]) >= MIN_QUOTE_LENGTH:
        return [number for number, line in enumerate(present, 1) if wanted[0] in line]
    return [at + 1 for at in range(len(present)) if present[at : at + len(wanted)] == wanted]
