"""What the page shows of a file beside its details. A view holds all its data, so drawing it needs no repository."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @staticmethod
    def around(points: list[tuple[float, float]]) -> Box:
        left = math.floor(min(x for x, _ in points))
        top = math.floor(min(y for _, y in points))
        right = math.ceil(max(x for x, _ in points))
        bottom = math.ceil(max(y for _, y in points))
        return Box(left, top, max(1, right - left), max(1, bottom - top))

    @property
    def corners(self) -> tuple[tuple[float, float], ...]:
        right = self.x + self.width
        bottom = self.y + self.height
        return (self.x, self.y), (right, self.y), (right, bottom), (self.x, bottom)

    def overlaps(self, other: Box) -> bool:
        is_beside = self.x >= other.x + other.width or other.x >= self.x + self.width
        is_above_or_below = self.y >= other.y + other.height or other.y >= self.y + self.height
        return not is_beside and not is_above_or_below


class Outline(NamedTuple):
    kind: str  # added, removed or changed
    path: str  # SVG path data


class Figure(NamedTuple):
    caption: str
    media_type: str
    data: bytes
    width: float = 0  # 0 if it is not known
    height: float = 0
    outlines: tuple[Outline, ...] = ()


class FigureRow(NamedTuple):
    """Pictures side by side, at one scale."""

    pictures: list[Figure]
    title: str = ""
    note: str = ""
    is_overlaid: bool = False  # the browser draws the difference of the two
    is_map: bool = False


class Sound(NamedTuple):
    caption: str
    media_type: str
    data: bytes


class DiffLine(NamedTuple):
    kind: str  # added, removed, context or hunk
    text: str
    number: int | None = None


class TextDiff(NamedTuple):
    lines: list[DiffLine]
    more: int = 0


View = FigureRow | Sound | TextDiff | str  # a string is a note


def byte_size(view: View) -> int:
    """Return about how many bytes a view adds to the page."""
    if isinstance(view, FigureRow):
        return sum(len(each.data) * 4 // 3 + sum(len(line.path) for line in each.outlines) for each in view.pictures)
    if isinstance(view, Sound):
        return len(view.data) * 4 // 3
    if isinstance(view, TextDiff):
        return sum(len(line.text) + 60 for line in view.lines)
    return len(view)


@dataclass
class PageBudget:
    """How much more a page may embed before it is too large to open."""

    files: int = 400
    size: int = 40 << 20

    LEFT_OUT = "Its content is left out, to keep this page small."

    @property
    def is_spent(self) -> bool:
        return self.files <= 0 or self.size <= 0

    def admit(self, views: list[View]) -> list[View]:
        size = sum(map(byte_size, views))
        if not views:
            return []
        if self.is_spent or size > self.size:
            return [self.LEFT_OUT]
        self.files -= 1
        self.size -= size
        return views
