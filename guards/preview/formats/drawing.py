"""Draws a map from its tiles, before and after, and outlines what changed."""

from __future__ import annotations

import colorsys
import math
import zlib
from collections.abc import Iterable
from itertools import islice

from PIL import Image, ImageColor, ImageDraw

from guards.core.text import join_limited
from guards.preview.formats import images
from guards.preview.formats.base import Neighbours, UnreadableError
from guards.preview.formats.scenes import Mark, Scene, Stamp
from guards.preview.views import Box, Outline, Picture, Pictures

_LONGEST_SIDE = 2048
_LARGEST_SEEN_WHOLE = 800
_MARGIN = 128
_MOST_STAMPS = 400_000
_MOST_MARKS = 20_000


def before_and_after(title: str, old: Scene | None, new: Scene | None, changed: Iterable[Mark]) -> Pictures:
    marks = list(islice(changed, _MOST_MARKS))
    sides = [(caption, scene) for caption, scene in (("Before", old), ("After", new)) if scene]
    whole = Box.around([corner for _, scene in sides for corner in scene.box.corners])
    box = _close_up(whole, marks)
    notes = ["Only the part around the changes is drawn."] if box != whole else []
    pictures = []
    missing: set[str] = set()
    for caption, scene in sides:
        canvas = _Canvas(box, scene.neighbours)
        if not canvas.draw(scene):
            notes.append(f"{caption}: only the first {_MOST_STAMPS:,} tiles are drawn.")
        missing |= canvas.missing
        pictures.append(
            Picture(
                caption, "image/png", images.as_png(canvas.image), box.width, box.height, _outlines(marks, caption, box)
            )
        )
    if missing:
        notes.append(
            f"Plain colours stand for tiles whose image cannot be read here: {join_limited(sorted(missing), 3)}."
        )
    return Pictures(pictures, title, " ".join(notes), is_a_map=True)


def _close_up(whole: Box, marks: list[Mark]) -> Box:
    """On a large map, a changed tile would be too small to see."""
    if not marks or max(whole.width, whole.height) <= _LARGEST_SEEN_WHOLE:
        return whole
    near = Box.around([corner for mark in marks for corner in mark.corners])
    left = max(whole.x, near.x - _MARGIN)
    top = max(whole.y, near.y - _MARGIN)
    right = min(whole.x + whole.width, near.x + near.width + _MARGIN)
    bottom = min(whole.y + whole.height, near.y + near.height + _MARGIN)
    if right <= left or bottom <= top:
        return whole
    return Box(left, top, right - left, bottom - top)


def _outlines(marks: list[Mark], side: str, box: Box) -> tuple[Outline, ...]:
    """An edge that two marks of one kind share is left out, so an area gets one line around it."""
    edges: dict[str, set[frozenset[tuple[float, float]]]] = {}
    for mark in dict.fromkeys(mark for mark in marks if side in mark.sides):
        corners = [(x - box.x, y - box.y) for x, y in mark.corners]
        own = {frozenset(ends) for ends in zip(corners, corners[1:] + corners[:1], strict=True)}
        edges.setdefault(mark.kind, set()).symmetric_difference_update(own)
    found = []
    for kind in sorted(edges):
        lines = ["M" + " ".join(f"{x:g} {y:g}" for x, y in sorted(edge)) for edge in edges[kind]]
        found.append(Outline(kind, "".join(sorted(lines))))
    return tuple(found)


class _Canvas:
    def __init__(self, box: Box, neighbours: Neighbours) -> None:
        self._box = box
        self._neighbours = neighbours
        self._scale = min(1, _LONGEST_SIDE / max(box.width, box.height))
        self._sheets: dict[str, Image.Image | None] = {}
        self._sprites: dict[tuple[object, int, int], Image.Image] = {}
        self.image = Image.new("RGBA", (self._pixels(box.width), self._pixels(box.height)))
        self.missing: set[str] = set()

    def _pixels(self, length: float) -> int:
        return min(2 * _LONGEST_SIDE, max(1, math.ceil(length * self._scale)))

    def draw(self, scene: Scene) -> bool:
        """False if there was too much to draw it all."""
        if scene.background:
            self.image.paste(_colour(scene.background), (0, 0, *self.image.size))
        room = _MOST_STAMPS
        for stamp in scene.stamps:
            if not stamp.box.overlaps(self._box):
                continue
            room -= 1
            if room < 0:
                return False
            x = math.floor((stamp.box.x - self._box.x) * self._scale)
            y = math.floor((stamp.box.y - self._box.y) * self._scale)
            self.image.alpha_composite(self._sprite(stamp), (x, y))
        return True

    def _sprite(self, stamp: Stamp) -> Image.Image:
        size = (self._pixels(stamp.box.width), self._pixels(stamp.box.height))
        key = (stamp.look, *size)
        if key in self._sprites:
            return self._sprites[key]
        sprite = self._cut_out(stamp, size) or _plain(stamp, size)
        if stamp.look.opacity < 1:
            sprite.putalpha(sprite.getchannel("A").point(lambda value: int(value * stamp.look.opacity)))
        if max(size) <= 256:
            self._sprites[key] = sprite
        return sprite

    def _cut_out(self, stamp: Stamp, size: tuple[int, int]) -> Image.Image | None:
        look = stamp.look
        sprite = self._sheet(look.sheet) if look.sheet else None
        if sprite is None:
            return None
        if part := look.part:
            width = min(part.width, sprite.width)
            height = min(part.height, sprite.height)
            sprite = sprite.crop((part.x, part.y, part.x + width, part.y + height))
        for is_wanted, turn in (
            (look.is_transposed, Image.Transpose.TRANSPOSE),
            (look.flips_x, Image.Transpose.FLIP_LEFT_RIGHT),
            (look.flips_y, Image.Transpose.FLIP_TOP_BOTTOM),
        ):
            if is_wanted:
                sprite = sprite.transpose(turn)
        return sprite.resize(size, Image.Resampling.BOX)

    def _sheet(self, path: str) -> Image.Image | None:
        if path not in self._sheets:
            try:
                self._sheets[path] = images.pixels(self._neighbours.read(path) or b"")
            except (UnreadableError, OSError):
                self._sheets[path] = None
                self.missing.add(path)
        return self._sheets[path]


def _plain(stamp: Stamp, size: tuple[int, int]) -> Image.Image:
    look = stamp.look
    colour = _colour(look.colour or repr((look.sheet, look.part)))
    if not look.is_hollow:
        return Image.new("RGBA", size, colour)
    sprite = Image.new("RGBA", size, (*colour[:3], 30))
    ImageDraw.Draw(sprite).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=colour)
    return sprite


def _colour(name: str) -> tuple[int, ...]:
    """Any text that is no colour gets one of its own, the same each time."""
    try:
        return (*ImageColor.getrgb(name)[:3], 255)
    except ValueError:
        hue = zlib.crc32(name.encode(errors="replace")) % 360 / 360
        return (*(int(part * 255) for part in colorsys.hsv_to_rgb(hue, 0.35, 0.75)), 255)
