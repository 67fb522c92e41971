"""Lays out a Tiled map's tiles and objects as sprites."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from guards.preview.formats import tiled_reader
from guards.preview.formats.base import FileContent, FormatError, resolve_relative
from guards.preview.formats.drawings import Drawing, PlacedSprite, Sprite
from guards.preview.formats.keyed import Fields
from guards.preview.formats.tiled_reader import TiledLayer, TiledMap
from guards.preview.formats.tiled_tileset import Tileset
from guards.preview.views import Box

_FLAG_SHIFT = 28  # a tile's four highest bits say how it is flipped
_POINT_SIZE = 8


class TiledTile(NamedTuple):
    tileset: int | None
    number: int
    flips: int


class TileNumbering:
    """Turns the numbers in a map's file into tiles. A tileset is known by its place in the list that is given."""

    def __init__(self, tilesets: Sequence[Fields | None]) -> None:
        known = [(int(each.get("firstgid", 1)), at) for at, each in enumerate(tilesets) if each is not None]
        self.starts: list[tuple[int, int | None]] = [(0, None), *sorted(known)]
        self.tile = cache(self._tile)

    def _tile(self, gid: int) -> TiledTile:
        flips, number = divmod(gid, 1 << _FLAG_SHIFT)
        first, tileset = self.starts[bisect_right(self.starts, number, key=lambda start: start[0]) - 1]
        return TiledTile(tileset, number - first, flips)


class MapLayout:
    def __init__(self, content: TiledMap) -> None:
        self.map = content
        self._width = int(content.fields.get("tilewidth", 16))
        self._height = int(content.fields.get("tileheight", 16))
        self._orientation = content.fields.get("orientation", "orthogonal")
        self._numbering = TileNumbering(content.tilesets)
        self._tilesets = [self._loaded(each) for each in content.tilesets]
        self._sprite = cache(self._sprite_of)

    def _loaded(self, fields: Fields) -> Tileset:
        source = self.map.source
        if "source" not in fields:
            return Tileset(source, fields)
        path = resolve_relative(source.path, str(fields["source"]))
        own = source.other_file(path) or FileContent(path, b"", source.tree)
        try:
            return Tileset(own, tiled_reader.parse(own.text))
        except (FormatError, ValueError, SyntaxError):  # its name then stands for the image that is missing
            size = {"tilewidth": self._width, "tileheight": self._height}
            return Tileset(source, {"image": fields["source"], **size})

    def cell(self, x: float, y: float) -> Box:
        if self._orientation == "isometric":
            return Box((x - y - 1) * self._width / 2, (x + y) * self._height / 2, self._width, self._height)
        if self._orientation in ("staggered", "hexagonal"):
            return self._staggered_cell(x, y)
        return Box(x * self._width, y * self._height, self._width, self._height)

    def _staggered_cell(self, x: float, y: float) -> Box:
        fields = self.map.fields
        side = int(fields.get("hexsidelength", 0))
        shifted = 0 if fields.get("staggerindex") == "even" else 1
        if fields.get("staggeraxis") == "x":
            down = self._height / 2 if x % 2 == shifted else 0
            return Box(x * (self._width + side) / 2, y * self._height + down, self._width, self._height)
        right = self._width / 2 if y % 2 == shifted else 0
        return Box(x * self._width + right, y * (self._height + side) / 2, self._width, self._height)

    def cell_corners(self, x: int, y: int) -> tuple[tuple[float, float], ...]:
        box = self.cell(x, y)
        if self._orientation not in ("isometric", "staggered"):
            return box.corners
        middle = box.x + box.width / 2
        level = box.y + box.height / 2
        return (middle, box.y), (box.x + box.width, level), (middle, box.y + box.height), (box.x, level)

    def object_box(self, fields: Fields) -> Box:
        x, y, width, height = (float(fields.get(key, 0)) for key in ("x", "y", "width", "height"))
        if self._orientation == "isometric":  # there, both of an object's coordinates count in tile heights
            cell = self.cell(x / self._height, y / self._height)
            x = cell.x + cell.width / 2 - width / 2
            y = cell.y
        if "gid" in fields:  # a tile object stands on its position
            return Box(x, y - (height or self._height), width or self._width, height or self._height)
        if not width or not height:
            return Box(x - _POINT_SIZE / 2, y - _POINT_SIZE / 2, width + _POINT_SIZE, height + _POINT_SIZE)
        return Box(x, y, width, height)

    def scene(self) -> Drawing:
        fields = self.map.fields
        areas = [Box(0, 0, int(fields.get("width", 1)), int(fields.get("height", 1)))]
        for layer in self.map.layers:
            areas += [Box(each.x, each.y, each.width, len(each.tiles) // each.width) for each in layer.chunks]
        last_cells = [Box(area.x, area.y, area.width - 1, area.height - 1) for area in areas]
        points = [point for area in last_cells for x, y in area.corners for point in self.cell(x, y).corners]
        return Drawing(Box.around(points), self._sprites(), self.map.source.tree)

    def _sprites(self) -> Iterator[PlacedSprite]:
        for layer in self.map.layers:
            if layer.is_visible:
                right, down = _offset(layer)
                for placed in self._of_layer(layer):
                    if right or down:
                        placed.box = placed.box._replace(x=placed.box.x + right, y=placed.box.y + down)
                    yield placed

    def _of_layer(self, layer: TiledLayer) -> Iterator[PlacedSprite]:
        opacity = _opacity(layer)
        path, size = Tileset(self.map.source, {}).image(layer.fields)
        if path and size.width:
            yield PlacedSprite(size, Sprite(path, opacity=opacity))
        for chunk in layer.chunks:
            for at, gid in enumerate(chunk.tiles):
                if gid:
                    row, column = divmod(at, chunk.width)
                    yield _place_in_cell(self.cell(chunk.x + column, chunk.y + row), self._sprite(gid, opacity))
        for fields in layer.objects:
            if "gid" in fields:
                yield PlacedSprite(self.object_box(fields), self._sprite(int(fields["gid"]), opacity))
            else:
                yield PlacedSprite(self.object_box(fields), Sprite(colour="#dddddd", is_hollow=True, opacity=0.5))

    def _sprite_of(self, gid: int, opacity: float) -> Sprite:
        tile = self._numbering.tile(gid)
        if tile.tileset is None:
            return Sprite(colour=f"tile {tile.number}", opacity=opacity)
        path, part = self._tilesets[tile.tileset].part(tile.number)
        return Sprite(path, part, bool(tile.flips & 8), bool(tile.flips & 4), bool(tile.flips & 2), opacity)


def _place_in_cell(cell: Box, sprite: Sprite) -> PlacedSprite:
    """Position a tile. One that is larger than its cell reaches up and to the right."""
    if sprite.part is None or not sprite.part.width:
        return PlacedSprite(cell, sprite)
    return PlacedSprite(
        Box(cell.x, cell.y + cell.height - sprite.part.height, sprite.part.width, sprite.part.height), sprite
    )


def _offset(layer: TiledLayer) -> tuple[float, float]:
    right, down = _offset(layer.group) if layer.group else (0, 0)
    return right + float(layer.fields.get("offsetx", 0)), down + float(layer.fields.get("offsety", 0))


def _opacity(layer: TiledLayer) -> float:
    return float(layer.fields.get("opacity", 1)) * (_opacity(layer.group) if layer.group else 1)
