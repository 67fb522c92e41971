"""Reads an LDtk project, or one level that is saved apart from it."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from functools import cached_property

from guards.preview.formats import json_data
from guards.preview.formats.base import FileContent
from guards.preview.formats.keyed import Fields

Cell = tuple[int, int]  # in pixels


@dataclass
class LdtkProject:
    source: FileContent
    fields: Fields  # empty for a level's own file
    levels: list[Fields]

    @property
    def path(self) -> str:
        """The project's file, which relative paths start from. The levels of NAME.ldtk are in the folder NAME."""
        if self.fields:
            return self.source.path
        return posixpath.dirname(self.source.path) + ".ldtk"

    @cached_property
    def definitions(self) -> Fields:
        project = None if self.fields else self.source.other_file(self.path)
        fields = json_data.parse(project.text) if project else self.fields
        return dict(fields.get("defs", {}))

    def definition(self, kind: str, uid: object) -> Fields:
        return next((each for each in self.definitions.get(kind, []) if each.get("uid") == uid), {})


def read(source: FileContent) -> LdtkProject:
    fields = json_data.parse(source.text)
    if "layerInstances" in fields:
        return LdtkProject(source, {}, [fields])
    levels = list(fields["levels"])
    for world in fields.get("worlds") or []:
        levels += world["levels"]
    return LdtkProject(source, fields, levels)


def layers_of(level: Fields | None) -> list[Fields]:
    return (level or {}).get("layerInstances") or []


def entities_of(layer: Fields | None) -> list[Fields]:
    return (layer or {}).get("entityInstances") or []


def cells_of(layer: Fields | None, key: str) -> dict[Cell, object]:
    """Return the cells of gridTiles, autoLayerTiles or intGridCsv, by position."""
    if not layer:
        return {}
    if key == "intGridCsv":
        size = layer.get("__gridSize", 1)
        width = layer.get("__cWid") or 1
        values = enumerate(layer.get(key) or [])
        return {(at % width * size, at // width * size): value for at, value in values if value}
    stacks: dict[Cell, list[object]] = {}
    for tile in layer.get(key) or []:
        x, y = tile["px"]
        stacks.setdefault((x, y), []).append((tile.get("t"), tile.get("src"), tile.get("f", 0), tile.get("a", 1)))
    return dict(stacks)
