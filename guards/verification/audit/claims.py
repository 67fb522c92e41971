"""What finders and sceptics answer, and when that makes a finding."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from enum import StrEnum

from guards.core.text import decode
from guards.system import files

_SHORTEST_EXCERPT = 12


class Severity(StrEnum):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


@dataclass(frozen=True)
class Claim:
    path: str
    line: int
    quote: str
    title: str
    dimension: str
    severity: Severity | None


@dataclass(frozen=True)
class Harm:
    what_breaks: str
    for_whom: str
    on_what_data: str


@dataclass(frozen=True)
class Ruling:
    """A sceptic's answer."""

    is_confirmed: bool
    harm: Harm
    quote: str
    severity: Severity | None


@dataclass(frozen=True)
class Finding:
    path: str
    line: int
    quote: str
    title: str
    severity: Severity
    dimensions: list[str]
    harm: Harm


def claim_from(given: object) -> Claim | None:
    if not isinstance(given, dict) or not _text(given, "path"):
        return None
    line = given.get("line")
    return Claim(
        path=_text(given, "path").replace("\0", ""),
        line=line if isinstance(line, int) else 0,
        quote=_text(given, "quote"),
        title=_one_line(_text(given, "title")),
        dimension=_one_line(_text(given, "dimension")),
        severity=_severity(given),
    )


def ruling_from(given: Mapping[str, object]) -> Ruling | None:
    is_confirmed = given.get("confirmed")
    if not isinstance(is_confirmed, bool):
        return None
    harm = Harm(*(_one_line(_text(given, key)) for key in ("what_breaks", "for_whom", "on_what_data")))
    return Ruling(is_confirmed, harm, _text(given, "quote"), _severity(given))


def _text(given: Mapping[str, object], key: str) -> str:
    value = given.get(key)
    return value if isinstance(value, str) else ""


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _severity(given: Mapping[str, object]) -> Severity | None:
    return next((each for each in Severity if each == given.get("severity")), None)


def surviving(root: str, claim: Claim, ruling: Ruling) -> Finding | None:
    """A claim survives only with a concrete harm, and a quoted line that really is in the file."""
    if not (ruling.is_confirmed and all(astuple(ruling.harm))):
        return None
    full = os.path.realpath(os.path.join(root, claim.path))
    if not full.startswith(root + "/") or not os.path.isfile(full):
        return None
    lines = decode(files.read(full) or b"").split("\n")
    line = min(_places(lines, ruling.quote), key=lambda number: abs(number - claim.line), default=None)
    if line is None:
        return None
    severity = ruling.severity or claim.severity or Severity.MEDIUM
    path = full.removeprefix(root + "/")
    return Finding(path, line, lines[line - 1].strip(), claim.title, severity, [claim.dimension], ruling.harm)


def _places(lines: list[str], quote: str) -> list[int]:
    """Where the quote begins. A few letters of a longer line are no quote."""
    wanted = [_one_line(line) for line in quote.strip().replace("\r\n", "\n").split("\n")]
    present = list(map(_one_line, lines))
    if not wanted[0]:
        return []
    if len(wanted) == 1 and len(wanted[0]) >= _SHORTEST_EXCERPT:
        return [number for number, line in enumerate(present, 1) if wanted[0] in line]
    return [at + 1 for at in range(len(present)) if present[at : at + len(wanted)] == wanted]
