"""Describes what is wrong with a map or a document: where, why, and what to do about it."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

ERROR = "error"
WARNING = "warning"


@dataclass(frozen=True)
class Problem:
    level: str
    file: str
    line: int | None
    message: str
    remedy: str = ""

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def text(self) -> str:
        return f"{self.message.removesuffix('.')}. {self.remedy}".rstrip()

    def __str__(self) -> str:
        return f"{self.location}: {self.text}"

    def as_json(self) -> dict[str, object]:
        return asdict(self)


@dataclass
class ProblemCollector:
    """Gathers the problems of one file."""

    file: str
    problems: list[Problem] = field(default_factory=list)

    def error(self, line: int | None, message: str, remedy: str = "") -> None:
        self.problems.append(Problem(ERROR, self.file, line, message, remedy))

    def warning(self, line: int | None, message: str, remedy: str = "") -> None:
        self.problems.append(Problem(WARNING, self.file, line, message, remedy))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a question that suggests the nearest known word, or "" if none is near."""
    near = difflib.get_close_matches(word.lower()[:100], list(known), n=1)
    return f"Did you mean `{near[0]}`?" if near else ""


def shown(text: str) -> str:
    """Quote a user's word for a message, and shorten it if need be."""
    return f"`{text[:77]}...`" if len(text) > 80 else f"`{text}`"
