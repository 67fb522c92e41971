"""Tiled refers to tilesets, images, templates and the files in properties by relative paths."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from guards.preview.formats.base import FileContent, FormatError, resolve_relative
from guards.preview.formats.keyed import Fields
from guards.preview.references.base import Engine, FileReference

_TILE_DATA = re.compile(r"<data\b[^>]*>[^<]*</data>")  # most of a map, and it refers to no file
_PATH_KEYS = ("source", "image", "template", "fileName")
_OBJECT_LISTS = {"layers": "layer", "objects": "object", "tilesets": "tileset", "tiles": "tile"}


class TiledEngine(Engine):
    suffixes = (".tmx", ".tmj", ".tsx", ".tsj", ".tx", ".tj", ".world", ".json")

    def scan(self, source: FileContent) -> Iterator[FileReference]:
        return (reference for reference, _ in _references(source))

    def resolve(self, source: FileContent, reference: FileReference) -> str | None:
        if reference.path.startswith("/") or ":" in reference.path:  # absolute, a URL, or one of Tiled's own images
            return None
        return source.tree.normalize(resolve_relative(source.path, reference.path))

    def locate(self, source: FileContent, references: list[FileReference]) -> list[str]:
        return [place for reference, place in _references(source) if reference == references[0]]


def _references(source: FileContent) -> Iterator[tuple[FileReference, str]]:
    """Yield each reference with the layer, object and property that hold it."""
    if source.path.endswith((".json", ".tsx")) and b"tilewidth" not in source.data:  # other JSON, or TypeScript
        return
    from guards.preview.formats import tiled_reader  # slow to import, and few repositories need it

    try:
        fields = tiled_reader.parse(_TILE_DATA.sub("", source.text))
    except (FormatError, ValueError, SyntaxError, TypeError, RecursionError):  # its description says why
        return
    if "tilewidth" in fields or source.path.endswith((".tx", ".tj", ".world")):
        yield from _walk(fields, ())


def _walk(fields: Fields, place: tuple[str, ...]) -> Iterator[tuple[FileReference, str]]:
    for key, value in fields.items():
        if key in _PATH_KEYS and isinstance(value, str) and value:
            yield FileReference(path=value), " > ".join(place) or ("map" if key == "fileName" else "image")
        elif key == "properties":
            yield from _in_properties(value, place)
        elif key != "data":
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    yield from _walk(item, (*place, _name(key, item)) if key in _OBJECT_LISTS else place)


def _in_properties(properties: Any, place: tuple[str, ...]) -> Iterator[tuple[FileReference, str]]:
    if isinstance(properties, dict):  # before Tiled 1.2, and the members of a class in JSON
        properties = [{"name": name, "value": value} for name, value in properties.items()]
    for each in properties if isinstance(properties, list) else []:
        if not isinstance(each, dict):
            continue
        value = each.get("value")
        own_place = (*place, f"property {each.get('name')}")
        is_file = each.get("type") == "file"
        if isinstance(value, str) and value and (is_file or "." in value):
            yield FileReference(path=value, is_certain=is_file), " > ".join(own_place)
        yield from _in_properties(each.get("properties", value), own_place)


def _name(key: str, fields: Fields) -> str:
    return f"{_OBJECT_LISTS[key]} {fields.get('name') or fields.get('id', '')}".rstrip()
