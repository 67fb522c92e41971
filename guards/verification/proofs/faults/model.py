"""The types of generated faults."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class FaultKind(StrEnum):
    EMPTIED = "emptied"
    LOOP = "loop"
    BRANCH = "branch"
    COMPARISON = "comparison"
    OPERATOR = "operator"
    CALL = "call"
    ARGUMENT = "argument"
    STATEMENT = "statement"
    ERROR_PATH = "error-path"
    VALUE = "value"


class FaultStatus(StrEnum):
    """In the order in which they decide a fault that has several variants."""

    SURVIVED = "survived"
    UNTRIED = "untried"
    CAUGHT = "caught"
    TIMED_OUT = "timed out"  # most often an endless loop
    DISCARDED = "discarded"  # it does not build, or it leaves the spec unverified


@dataclass(frozen=True, order=True)
class TextEdit:
    """Replaces the characters from `start` to `end`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Variant:
    """One changed version of a source file."""

    path: str
    description: str
    edits: tuple[TextEdit, ...]


@dataclass(frozen=True)
class CodeBlock:
    """The body of a function, or of a branch or loop inside one."""

    path: str
    line: int
    function_name: str
    opening: tuple[TextEdit, ...]  # inserts a statement at its start, in place of STATEMENT
    parent: CodeBlock | None = None  # None for a function, and for a block at the top level

    @property
    def function(self) -> CodeBlock:
        return self.parent.function if self.parent else self

    def starting_with(self, statement: str) -> tuple[TextEdit, ...]:
        return tuple(TextEdit(each.start, each.end, each.text.replace("STATEMENT", statement)) for each in self.opening)


@dataclass(frozen=True)
class Fault:
    """A fault survives if any of its variants does, such as one for each empty value of an emptied function."""

    kind: FaultKind
    path: str
    line: int
    block: CodeBlock | None  # the fault has no effect unless this runs
    variants: tuple[Variant, ...]
    is_critical: bool = False  # if it survives, the spec is unable to fail

    @property
    def function(self) -> CodeBlock | None:
        return self.block.function if self.block and self.block.function_name else None


def apply_edits(text: str, edits: Iterable[TextEdit]) -> str:
    for edit in sorted(edits, reverse=True):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text
