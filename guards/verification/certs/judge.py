"""Finds absence certificates in any output, and judges them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

HEADER = "ABSENCE-CERT v1"
AT_LEAST_ONE = ("domain_size", "control_expected", "planted_count", "refusal_checks", "assertions")
ZERO = ("census_result", "planted_unplanted")
EQUAL = {"control_found": "control_expected", "planted_found": "planted_count"}
KEYS = (*AT_LEAST_ONE, *ZERO, *EQUAL)
_HEADER = re.compile(r"ABSENCE-CERT v\d+")
_KNOWN_KEY = re.compile(rf"\b(?:{'|'.join(KEYS)})[ \t]*=")
_PAIR = re.compile(r"(\w+)[ \t]*=[ \t]*(.*)")
_INTEGER = re.compile(r"[-+]?[0-9]{1,4000}")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


@dataclass(frozen=True)
class Certificate:
    source: str
    line: int
    faults: list[str]  # empty if it is sound
    output: list[str] = field(default_factory=list)  # for a red one: what else the verifier printed


def find(text: str, source: str) -> list[Certificate]:
    lines = [line.strip().lstrip("\ufeff") for line in re.split(r"\r*\n|\r", _COLOUR.sub("", text))]
    found = []
    for at, line in enumerate(lines):
        header = _HEADER.search(line)
        if header is None or not (header[0] == line or _has_keys_near(lines, at)):
            continue
        if header[0] == HEADER:
            faults = _faults(_pairs(lines, at + 1))
        else:
            faults = [f"this Guards reads only {HEADER}"]
        found.append(Certificate(source, at + 1, faults))
    return found


def other_lines(text: str) -> list[str]:
    """Return the lines that are not part of a certificate, where a verifier says what it found."""
    lines = [line.rstrip() for line in _COLOUR.sub("", text).splitlines()]
    return [line for line in lines if line and not _HEADER.search(line) and not _KNOWN_KEY.match(line.lstrip())]


def _has_keys_near(lines: list[str], at: int) -> bool:
    """Whether certificate keys follow a header that shares its line with test dots or a timestamp."""
    return any(map(_KNOWN_KEY.search, lines[at : at + 2]))


def _pairs(lines: list[str], start: int) -> list[tuple[str, str]]:
    pairs = []
    for at in range(start, len(lines)):
        pair = _PAIR.fullmatch(lines[at])
        if pair is None or _HEADER.search(lines[at]):
            break
        pairs.append((pair[1], pair[2]))
    return pairs


def _faults(pairs: list[tuple[str, str]]) -> list[str]:
    values = {key: int(text) for key, text in pairs if _INTEGER.fullmatch(text)}
    times = Counter(key for key, _ in pairs)
    faults = [f"{key} is repeated" for key in times if times[key] > 1]
    for key in KEYS:
        if key not in times:
            faults.append(f"{key} is missing")
        elif key not in values:
            faults.append(f"{key} is not an integer")
        elif requirement := _unmet_requirement(key, values):
            faults.append(f"{key} is {values[key]}, and must {requirement}")
    return faults


def _unmet_requirement(key: str, values: dict[str, int]) -> str:
    if key in AT_LEAST_ONE and values[key] < 1:
        return "be at least 1"
    if key in ZERO and values[key] != 0:
        return "be 0"
    other = EQUAL.get(key, key)
    if other in values and values[key] != values[other]:
        return f"equal {other}, which is {values[other]}"
    return ""
