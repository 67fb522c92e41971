"""Tiled tilesets, by tile."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from guards.core.text import pluralize
from guards.preview.formats import drawings, keyed, tiled_reader, xml_data
from guards.preview.formats.base import FileContent, FormatError, resolve_relative
from guards.preview.formats.description import Description
from guards.preview.formats.keyed import Fields
from guards.preview.formats.values import ABSENT
from guards.preview.views import Box, View


@dataclass
class Tileset:
    source: FileContent  # the file that its paths start from
    fields: Fields

    def __post_init__(self) -> None:
        self.tiles = tiles_of(self.fields)

    def image(self, fields: Fields) -> tuple[str, Box]:
        """Return the path and size of the image of the tileset, or of one tile."""
        image = fields.get("image")
        if isinstance(image, list):  # XML has an element where JSON has three keys
            size = Box(0, 0, int(image[0].get("width", 0)), int(image[0].get("height", 0)))
            image = image[0].get("source")
        else:
            size = Box(0, 0, int(fields.get("imagewidth", 0)), int(fields.get("imageheight", 0)))
        return resolve_relative(self.source.path, str(image)) if image else "", size

    def part(self, number: int) -> tuple[str, Box]:
        """Return the image that holds a tile, and the tile's area in it."""
        own = self.tiles.get(str(number), {})
        if "image" in own:
            path, size = self.image(own)
            width = int(own.get("width", size.width))
            return path, Box(int(own.get("x", 0)), int(own.get("y", 0)), width, int(own.get("height", size.height)))
        path, size = self.image(self.fields)
        width, height, margin, spacing = (
            int(self.fields.get(key, 0)) for key in ("tilewidth", "tileheight", "margin", "spacing")
        )
        columns = int(self.fields.get("columns") or (size.width - margin + spacing) // (width + spacing or 1))
        row, column = divmod(number, columns or 1)
        return path, Box(margin + column * (width + spacing), margin + row * (height + spacing), width, height)


def tiles_of(fields: Fields) -> dict[str, Fields]:
    tiles = fields.get("tiles", [])
    if isinstance(tiles, dict):  # before Tiled 1.2
        return tiles
    found: dict[str, Fields] = {}
    for tile in tiles:
        found[keyed.unique_key(str(tile.get("id")), found)] = keyed.without(tile, "id")
    return found


def read(source: FileContent) -> Tileset:
    fields = tiled_reader.parse(source.text)
    if "tilewidth" not in fields or "layers" in fields:
        raise FormatError("it is no Tiled tileset")
    return Tileset(source, fields)


def summary(tileset: Tileset) -> str:
    fields = tileset.fields
    count = int(fields.get("tilecount", len(tileset.tiles)))
    return f"a tileset with {pluralize(count, 'tile')} of {fields['tilewidth']}x{fields.get('tileheight')}"


def compare(old: Tileset, new: Tileset) -> Description:
    description = Description(noise_label="the editor's counters")
    xml_data.compare_outside_elements(description, old.source.text, new.source.text)
    compare_fields(keyed.DataComparer(description, tiled_reader.EDITOR_KEYS), old.fields, new.fields, "tileset")
    return description


def compare_fields(comparer: keyed.DataComparer, old: Fields, new: Fields, label: str) -> None:
    compare_with_properties(comparer, _settings(old), _settings(new), f"{label}.")
    before = tiles_of(old)
    after = tiles_of(new)
    owner = "" if label == "tileset" else f"{label}: "
    for number in before | after:
        was = before.get(number, {})
        now = after.get(number, {})
        if was or now:
            compare_with_properties(comparer, was, now, f"{owner}tile {number} ")
        elif number not in before or number not in after:
            comparer.description.add_value(
                f"{owner}tile {number}", before.get(number, ABSENT), after.get(number, ABSENT)
            )


def _settings(fields: Fields) -> Fields:
    settings = keyed.without(fields, "tiles")
    if isinstance(settings.get("image"), list) and len(settings["image"]) == 1:
        settings["image"] = settings["image"][0]
    return settings


def compare_with_properties(comparer: keyed.DataComparer, old: Fields, new: Fields, owner: str) -> None:
    """Compare fields and custom properties. A property is never noise, whatever its name."""
    comparer.compare(keyed.without(old, "properties"), keyed.without(new, "properties"), owner)
    replace(comparer, noise=()).compare(properties_of(old), properties_of(new), owner, "properties")


def properties_of(fields: Fields) -> Any:
    """Return the custom properties by name."""
    listed = fields.get("properties", [])
    if not isinstance(listed, list):  # before Tiled 1.2
        return listed
    properties: Fields = {}
    for each in listed:
        properties[keyed.unique_key(str(each.get("name")), properties)] = keyed.without(each, "name")
    return properties


def views(old: Tileset | None, new: Tileset | None) -> Iterator[View]:
    highlights = []
    if old and new:
        for number, _ in drawings.changed_cells(old.tiles, new.tiles):
            highlights.append(drawings.Highlight("changed", new.part(int(number))[1].corners))
    before = _drawing(old) if old else None
    after = _drawing(new) if new else None
    if before or after:
        yield drawings.render("", before, after, highlights)


def _drawing(tileset: Tileset) -> drawings.Drawing | None:
    path, size = tileset.image(tileset.fields)
    if not path or not size.width:
        return None
    return drawings.Drawing(size, [drawings.PlacedSprite(size, drawings.Sprite(path))], tileset.source.tree)
