"""What a generated fault is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    EMPTIED = "emptied"
    NEGATED = "negated"
    COMPARISON = "comparison"
    BRANCH = "branch"


@dataclass(frozen=True, order=True)
class Edit:
    """Positions count characters."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Variant:
    change: str  # for people
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Function:
    path: str
    line: int
    name: str
    start: int
    opening: tuple[Edit, ...]  # puts a statement at its start, in the place of STATEMENT

    def beginning_with(self, statement: str) -> tuple[Edit, ...]:
        return tuple(Edit(each.start, each.end, each.text.replace("STATEMENT", statement)) for each in self.opening)


@dataclass(frozen=True)
class Fault:
    """It survives if any of its variants does. Only an emptied function has several, one for each empty value."""

    kind: Kind
    path: str
    line: int
    function: Function | None
    variants: tuple[Variant, ...]


def edited(text: str, edits: Iterable[Edit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
