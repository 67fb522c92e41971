"""What a format provides."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

from guards.core.text import counted

ONLY_FORMATTING = "only formatting changed (reformatted, same data)"


@dataclass
class Table:
    head: list[str]
    rows: Iterable[list[str]]  # read once, and only for the HTML page


@dataclass
class Grid:
    """A layer: `box` is (x, y, width, height), and each mark is (x, y, added | removed | changed)."""

    title: str
    box: tuple[int, int, int, int]
    marks: list[tuple[int, int, str]]


View = Table | Grid


@dataclass
class Description:
    details: list[str]
    views: list[View] = field(default_factory=list)  # for the HTML page


class Format(Protocol):
    def read(self, data: bytes) -> Any:
        """Raises anything if it cannot, and OverflowError if the content is too large."""

    def summary(self, content: Any) -> str:
        """For a file that is added or deleted."""

    def compare(self, old: Any, new: Any) -> Description: ...


def byte_counts(old: int | None, new: int | None) -> str:
    return counted(old or new or 0, "byte") if old is None or new is None else f"{old} -> {new} bytes"


def resized(old: tuple[str, int], new: tuple[str, int], unit: str = "") -> Description:
    """Compares two pictures, each given as its dimensions and its bytes."""
    dimensions = old[0] if old[0] == new[0] else f"{old[0]} -> {new[0]}"
    return Description([f"{dimensions}{unit}, {byte_counts(old[1], new[1])}"])
