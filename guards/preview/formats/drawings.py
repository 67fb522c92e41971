"""A map or scene as a list of sprites, whichever editor made it. All lengths are in pixels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from guards.preview.formats.file_tree import FileTree
from guards.preview.views import Box, FigureRow

Cell = TypeVar("Cell", bound=Hashable)
BEFORE = ("Before",)
AFTER = ("After",)


@dataclass(frozen=True, slots=True)
class Sprite:
    sheet: str = ""  # an image's path in the repository
    part: Box | None = None  # None for the whole image
    flips_x: bool = False
    flips_y: bool = False
    is_transposed: bool = False
    opacity: float = 1
    tint: tuple[float, float, float] = (1, 1, 1)  # multiplies red, green and blue
    repeats: tuple[float, float] = (1, 1)  # how often the picture is tiled across and down
    degrees: float = 0  # turned anticlockwise, after any flips
    aspect: float = 1  # its width over its height before it is turned
    colour: str = ""  # for what has no image
    is_hollow: bool = False


@dataclass(slots=True)
class PlacedSprite:
    box: Box
    sprite: Sprite


@dataclass
class Drawing:
    box: Box
    sprites: Iterable[PlacedSprite]  # from the bottom up; read once
    tree: FileTree
    background: str = ""


@dataclass(frozen=True, slots=True)
class Highlight:
    kind: str  # added, removed or changed
    corners: tuple[tuple[float, float], ...]
    sides: tuple[str, ...] = BEFORE + AFTER


def changed_cells(old: Mapping[Cell, object], new: Mapping[Cell, object]) -> Iterator[tuple[Cell, str]]:
    for place, content in old.items():
        if place not in new:
            yield place, "removed"
        elif new[place] != content:
            yield place, "changed"
    for place in new:
        if place not in old:
            yield place, "added"


def object_highlights(old: Box | None, new: Box | None) -> Iterator[Highlight]:
    """Yield an object's outline for each side that has the object."""
    if old:
        yield Highlight("changed" if new else "removed", old.corners, BEFORE)
    if new:
        yield Highlight("changed" if old else "added", new.corners, AFTER)


def render(title: str, old: Drawing | None, new: Drawing | None, highlights: Iterable[Highlight]) -> FigureRow:
    from guards.preview.formats import canvas  # Pillow is slow to import, and only the page needs it

    return canvas.before_and_after(title, old, new, highlights)
