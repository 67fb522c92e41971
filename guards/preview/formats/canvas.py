"""Draws a map from its tiles, before and after, and outlines what changed."""

from __future__ import annotations

import colorsys
import math
import zlib
from collections.abc import Iterable
from itertools import islice

from PIL import Image, ImageChops, ImageColor, ImageDraw

from guards.core.text import join_limited
from guards.preview.formats import images
from guards.preview.formats.base import FormatError
from guards.preview.formats.drawings import Drawing, Highlight, PlacedSprite, Sprite
from guards.preview.formats.file_tree import FileTree
from guards.preview.views import Box, Figure, FigureRow, Outline

_MAX_SIDE = 2048
_MAX_UNCROPPED_SIDE = 800
_MARGIN = 128
_MAX_SPRITES = 400_000
_MAX_HIGHLIGHTS = 20_000


def before_and_after(title: str, old: Drawing | None, new: Drawing | None, changed: Iterable[Highlight]) -> FigureRow:
    highlights = list(islice(changed, _MAX_HIGHLIGHTS))
    sides = [(caption, scene) for caption, scene in (("Before", old), ("After", new)) if scene]
    whole = Box.around([corner for _, scene in sides for corner in scene.box.corners])
    box = _crop_to_changes(whole, highlights)
    notes = ["Only the part around the changes is drawn."] if box != whole else []
    pictures = []
    missing: set[str] = set()
    for caption, scene in sides:
        canvas = _Canvas(box, scene.tree)
        if not canvas.draw(scene):
            notes.append(f"{caption}: only the first {_MAX_SPRITES:,} tiles are drawn.")
        missing |= canvas.missing
        pictures.append(
            Figure(
                caption,
                "image/png",
                images.as_png(canvas.image),
                box.width,
                box.height,
                _outlines(highlights, caption, box),
            )
        )
    if missing:
        notes.append(f"Plain colours stand for images that cannot be read here: {join_limited(sorted(missing), 3)}.")
    return FigureRow(pictures, title, " ".join(notes), is_map=True)


def _crop_to_changes(whole: Box, highlights: list[Highlight]) -> Box:
    """Return the area to draw. On a whole large map, a changed tile would be too small to see."""
    if not highlights or max(whole.width, whole.height) <= _MAX_UNCROPPED_SIDE:
        return whole
    near = Box.around([corner for mark in highlights for corner in mark.corners])
    left = max(whole.x, near.x - _MARGIN)
    top = max(whole.y, near.y - _MARGIN)
    right = min(whole.x + whole.width, near.x + near.width + _MARGIN)
    bottom = min(whole.y + whole.height, near.y + near.height + _MARGIN)
    if right <= left or bottom <= top:
        return whole
    return Box(left, top, right - left, bottom - top)


def _outlines(highlights: list[Highlight], side: str, box: Box) -> tuple[Outline, ...]:
    """Return one side's outlines. An edge between two highlights of one kind is left out, to merge their areas."""
    edges: dict[str, set[frozenset[tuple[float, float]]]] = {}
    for mark in dict.fromkeys(mark for mark in highlights if side in mark.sides):
        corners = [(x - box.x, y - box.y) for x, y in mark.corners]
        own = {frozenset(ends) for ends in zip(corners, corners[1:] + corners[:1], strict=True)}
        edges.setdefault(mark.kind, set()).symmetric_difference_update(own)
    found = []
    for kind in sorted(edges):
        lines = ["M" + " ".join(f"{x:g} {y:g}" for x, y in sorted(edge)) for edge in edges[kind]]
        found.append(Outline(kind, "".join(sorted(lines))))
    return tuple(found)


class _Canvas:
    def __init__(self, box: Box, tree: FileTree) -> None:
        self._box = box
        self._tree = tree
        self._scale = min(1, _MAX_SIDE / max(box.width, box.height))
        self._sheets: dict[str, Image.Image | None] = {}
        self._sprites: dict[tuple[object, int, int], Image.Image] = {}
        self.image = Image.new("RGBA", (self._pixels(box.width), self._pixels(box.height)))
        self.missing: set[str] = set()

    def _pixels(self, length: float) -> int:
        return min(2 * _MAX_SIDE, max(1, math.ceil(length * self._scale)))

    def draw(self, scene: Drawing) -> bool:
        """Paint the sprites. Return False if there were too many to paint them all."""
        if scene.background:
            self.image.paste(_colour(scene.background), (0, 0, *self.image.size))
        remaining = _MAX_SPRITES
        for placed in scene.sprites:
            if not placed.box.overlaps(self._box):
                continue
            remaining -= 1
            if remaining < 0:
                return False
            x = math.floor((placed.box.x - self._box.x) * self._scale)
            y = math.floor((placed.box.y - self._box.y) * self._scale)
            self.image.alpha_composite(self._image_of(placed), (x, y))
        return True

    def _image_of(self, placed: PlacedSprite) -> Image.Image:
        sprite = placed.sprite
        size = (self._pixels(placed.box.width), self._pixels(placed.box.height))
        key = (sprite, *size)
        if key in self._sprites:
            return self._sprites[key]
        image = self._cut_out(sprite) or _placeholder(sprite, size)
        if sprite.degrees:
            image = _rotate(image, sprite, max(size))
        image = image.resize(size, Image.Resampling.BOX)
        if sprite.tint != (1, 1, 1):
            tint = (*(int(channel * 255) for channel in sprite.tint), 255)
            image = ImageChops.multiply(image, Image.new("RGBA", size, tint))
        if sprite.opacity < 1:
            image.putalpha(image.getchannel("A").point(lambda value: int(value * sprite.opacity)))
        if max(size) <= 256:
            self._sprites[key] = image
        return image

    def _cut_out(self, sprite: Sprite) -> Image.Image | None:
        image = self._sheet(sprite.sheet) if sprite.sheet else None
        if image is None:
            return None
        if part := sprite.part:
            width = min(part.width, image.width)
            height = min(part.height, image.height)
            image = image.crop((part.x, part.y, part.x + width, part.y + height))
        if sprite.repeats != (1, 1):
            image = _repeat(image, *sprite.repeats)
        for is_wanted, turn in (
            (sprite.is_transposed, Image.Transpose.TRANSPOSE),
            (sprite.flips_x, Image.Transpose.FLIP_LEFT_RIGHT),
            (sprite.flips_y, Image.Transpose.FLIP_TOP_BOTTOM),
        ):
            if is_wanted:
                image = image.transpose(turn)
        return image

    def _sheet(self, path: str) -> Image.Image | None:
        if path not in self._sheets:
            try:
                self._sheets[path] = images.load_rgba(self._tree.read(path) or b"")
            except (FormatError, OSError):
                self._sheets[path] = None
                self.missing.add(path)
        return self._sheets[path]


def _repeat(image: Image.Image, across: float, down: float) -> Image.Image:
    """Tile an image from the bottom left, as Unity does."""
    shrink = math.ceil(max(image.width * across, image.height * down) / _MAX_SIDE)
    image = image.reduce(max(1, shrink))
    tiled = Image.new("RGBA", (math.ceil(image.width * across), math.ceil(image.height * down)))
    for x in range(0, tiled.width, image.width):
        for bottom in range(tiled.height, 0, -image.height):
            tiled.paste(image, (x, bottom - image.height))
    return tiled


def _rotate(image: Image.Image, sprite: Sprite, side: int) -> Image.Image:
    """Stretch an image to its proportions in the world, with `side` as its longer side, and turn it."""
    width, height = (side, side / sprite.aspect) if sprite.aspect > 1 else (side * sprite.aspect, side)
    stretched = image.resize((max(1, round(width)), max(1, round(height))), Image.Resampling.BOX)
    return stretched.rotate(sprite.degrees, expand=True)


def _placeholder(sprite: Sprite, size: tuple[int, int]) -> Image.Image:
    colour = _colour(sprite.colour or repr((sprite.sheet, sprite.part)))
    if not sprite.is_hollow:
        return Image.new("RGBA", size, colour)
    image = Image.new("RGBA", size, (*colour[:3], 30))
    ImageDraw.Draw(image).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=colour)
    return image


def _colour(name: str) -> tuple[int, ...]:
    """Return a colour by its name. Any other text gets a colour made from its hash."""
    try:
        return (*ImageColor.getrgb(name)[:3], 255)
    except ValueError:
        hue = zlib.crc32(name.encode(errors="replace")) % 360 / 360
        return (*(int(part * 255) for part in colorsys.hsv_to_rgb(hue, 0.35, 0.75)), 255)
