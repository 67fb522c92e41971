"""Lays out an LDtk level's tiles and entities as sprites."""

from __future__ import annotations

from collections.abc import Iterator

from guards.preview.formats.base import resolve_relative
from guards.preview.formats.drawings import Drawing, PlacedSprite, Sprite
from guards.preview.formats.keyed import Fields
from guards.preview.formats.ldtk_reader import Cell, LdtkProject, cells_of, entities_of, layers_of
from guards.preview.views import Box


def drawing(project: LdtkProject, level: Fields) -> Drawing:
    box = Box(0, 0, level.get("pxWid", 256), level.get("pxHei", 256))
    return Drawing(box, _sprites(project, level), project.source.tree, level.get("__bgColor") or "")


def cell_box(layer: Fields, cell: Cell) -> Box:
    size = layer.get("__gridSize", 16)
    return Box(cell[0] + layer.get("__pxTotalOffsetX", 0), cell[1] + layer.get("__pxTotalOffsetY", 0), size, size)


def entity_box(layer: Fields, entity: Fields) -> Box:
    place = cell_box(layer, entity["px"])
    width = entity.get("width", place.width)
    height = entity.get("height", place.height)
    right, down = map(float, entity.get("__pivot", (0, 0)))
    return Box(place.x - width * right, place.y - height * down, width, height)


def _sprites(project: LdtkProject, level: Fields) -> Iterator[PlacedSprite]:
    for layer in reversed(layers_of(level)):  # the file has the top layer first
        if layer.get("visible", True):
            yield from _tiles(project, layer)
            for entity in entities_of(layer):
                yield PlacedSprite(entity_box(layer, entity), _entity_sprite(project, entity))


def _tiles(project: LdtkProject, layer: Fields) -> Iterator[PlacedSprite]:
    opacity = float(layer.get("__opacity", 1))
    tiles = layer.get("autoLayerTiles", []) + layer.get("gridTiles", [])
    tileset = project.definition("tilesets", layer.get("__tilesetDefUid"))
    sheet = _sheet(project, layer.get("__tilesetRelPath") or tileset.get("embedAtlas"))
    size = tileset.get("tileGridSize") or layer.get("__gridSize", 16)
    for tile in tiles:
        flips = tile.get("f", 0)
        part = Box(tile["src"][0], tile["src"][1], size, size)
        sprite = Sprite(sheet, part, bool(flips & 1), bool(flips & 2), opacity=opacity * float(tile.get("a", 1)))
        place = cell_box(layer, tile["px"])
        yield PlacedSprite(Box(place.x, place.y, size, size), sprite)
    if not tiles:
        values = project.definition("layers", layer.get("layerDefUid")).get("intGridValues", [])
        colours = {each.get("value"): each.get("color") for each in values}
        for cell, value in cells_of(layer, "intGridCsv").items():
            yield PlacedSprite(
                cell_box(layer, cell), Sprite(colour=colours.get(value) or f"value {value}", opacity=opacity)
            )


def _entity_sprite(project: LdtkProject, entity: Fields) -> Sprite:
    tile = entity.get("__tile") or {}
    sheet = _sheet(project, project.definition("tilesets", tile.get("tilesetUid")).get("relPath"))
    if sheet and "w" in tile:
        return Sprite(sheet, Box(tile["x"], tile["y"], tile["w"], tile["h"]))
    return Sprite(colour=entity.get("__smartColor") or str(entity.get("__identifier")), is_hollow=True)


def _sheet(project: LdtkProject, relative: str | None) -> str:
    return resolve_relative(project.path, relative) if relative else ""
