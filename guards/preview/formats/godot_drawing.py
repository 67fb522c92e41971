"""Draws the tile maps of a Godot 4 scene, if their tiles are square and come from atlases."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from guards.preview.formats import drawings, godot_document, godot_tiles
from guards.preview.formats.godot_document import GodotDocument
from guards.preview.formats.godot_reader import GodotSection, ResourceLink
from guards.preview.formats.godot_tiles import GodotTile
from guards.preview.views import Box, View

_NUMBER = re.compile(r"(?<![\w.])-?[0-9.]+")
_DEFAULT_SIZE = 16
# Bits of a cell's alternative tile.
_FLIPS_X = 1 << 12
_FLIPS_Y = 1 << 13
_IS_TRANSPOSED = 1 << 14


def _vector(value: Any, default: float = 0) -> tuple[float, float]:
    numbers = [float(each) for each in _NUMBER.findall(str(value))]
    if len(numbers) != 2:
        return default, default
    return numbers[0], numbers[1]


class _TileSet:
    def __init__(self, document: GodotDocument, link: ResourceLink) -> None:
        self._document = document
        self._section = document.resource(link) or GodotSection("")
        if self._section.tag == "ext_resource":
            self._load(godot_document.resolve_path(document.source, str(link)))
        self.size = _vector(self._section.properties.get("tile_size"), _DEFAULT_SIZE)
        self.is_square = "tile_shape" not in self._section.properties
        self.sprite = cache(self._sprite)

    def _load(self, path: str) -> None:
        source = self._document.source.other_file(path) if path.endswith(".tres") else None
        if source:
            self._document = godot_document.read(source)
            self._section = self._document.tagged("resource")[0]

    def _sprite(self, tile: GodotTile) -> drawings.Sprite:
        link = self._section.properties.get(f"sources/{tile.source}")
        atlas = self._document.resource(link) if link else None
        if atlas is None or "texture" not in atlas.properties:
            return drawings.Sprite(colour=str(tile))
        settings = atlas.properties
        width, height = _vector(settings.get("texture_region_size"), _DEFAULT_SIZE)
        left, top = _vector(settings.get("margins"))
        gap_x, gap_y = _vector(settings.get("separation"))
        columns, rows = _vector(settings.get(f"{tile.column}:{tile.row}/size_in_atlas"), 1)
        part = Box(
            left + tile.column * (width + gap_x), top + tile.row * (height + gap_y), width * columns, height * rows
        )
        flips_x, flips_y, is_transposed = (bool(tile.alternative & bit) for bit in (_FLIPS_X, _FLIPS_Y, _IS_TRANSPOSED))
        return drawings.Sprite(
            godot_document.resolve_path(self._document.source, str(settings["texture"])),
            part,
            flips_x,
            flips_y,
            is_transposed,
        )


@dataclass
class _TileLayer:
    tileset: _TileSet
    origin: tuple[float, float]
    cells: dict[tuple[int, int], GodotTile]

    def box(self, cell: tuple[int, int]) -> Box:
        width, height = self.tileset.size
        return Box(self.origin[0] + cell[0] * width, self.origin[1] + cell[1] * height, width, height)

    def sprites(self) -> Iterator[drawings.PlacedSprite]:
        """Yield each tile, centred on its cell as Godot draws it."""
        for cell, tile in self.cells.items():
            box = self.box(cell)
            sprite = self.tileset.sprite(tile)
            size = sprite.part or box
            left = box.x + (box.width - size.width) / 2
            top = box.y + (box.height - size.height) / 2
            yield drawings.PlacedSprite(Box(left, top, size.width, size.height), sprite)


def _layers(document: GodotDocument | None) -> dict[tuple[str, str], _TileLayer]:
    """Return the tile layers by node and property, from the bottom up."""
    if document is None:
        return {}
    found = {}
    origins: dict[str, tuple[float, float]] = {}
    for node in document.tagged("node"):
        left, top = origins.get(str(node.attributes.get("parent")), (0, 0))
        right, down = _vector(node.properties.get("position"))
        origins[node.label] = (left + right, top + down)
        link = node.properties.get("tile_set")
        if not isinstance(link, ResourceLink):
            continue
        tileset = _TileSet(document, link)
        for key, value in node.properties.items():
            is_of_godot_4 = key != "tile_data" and godot_tiles.is_tile_data(key)
            if is_of_godot_4 and tileset.is_square and (cells := godot_tiles.cells(value)):
                found[node.label, key] = _TileLayer(tileset, origins[node.label], cells)
    return found


def _drawing(document: GodotDocument | None, layers: list[_TileLayer]) -> drawings.Drawing | None:
    if document is None or not layers:
        return None
    box = Box.around([corner for layer in layers for cell in layer.cells for corner in layer.box(cell).corners])
    return drawings.Drawing(box, (placed for layer in layers for placed in layer.sprites()), document.source.tree)


def _highlights(
    old: dict[tuple[str, str], _TileLayer], new: dict[tuple[str, str], _TileLayer]
) -> Iterator[drawings.Highlight]:
    for key, layer in (old | new).items():
        before = old[key].cells if key in old else {}
        after = new[key].cells if key in new else {}
        for cell, kind in drawings.changed_cells(before, after):
            yield drawings.Highlight(kind, layer.box(cell).corners)


def tile_maps(old: GodotDocument | None, new: GodotDocument | None) -> Iterator[View]:
    before = _layers(old)
    after = _layers(new)
    highlights = list(_highlights(before, after))
    if highlights:
        outlined = highlights if old and new else []
        yield drawings.render(
            "Tile maps", _drawing(old, list(before.values())), _drawing(new, list(after.values())), outlined
        )
