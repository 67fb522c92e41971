"""Reads Tiled's maps and tilesets, XML or JSON, into one shape."""

from __future__ import annotations

import base64
import re
import sys
import zlib
from array import array
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from guards.preview.formats import json_data, keyed, xml_data
from guards.preview.formats.base import FileContent, FormatError
from guards.preview.formats.keyed import Fields
from guards.preview.formats.values import RawValue

MAX_TILES = 4 << 20
EDITOR_KEYS = frozenset(
    "nextobjectid nextlayerid version tiledversion editorsettings compressionlevel firstgid".split()
)
_LAYER_TYPES = {"layer": "tilelayer", "objectgroup": "objectgroup", "imagelayer": "imagelayer", "group": "group"}
_PLURALS = {"object": "objects", "tileset": "tilesets", "tile": "tiles"}
_STORAGE_KEYS = ("layers", "objects", "chunks", "data", "encoding", "compression")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,20})(\.\d+)?")


@dataclass
class Chunk:
    x: int
    y: int
    width: int
    tiles: array[int]


@dataclass(eq=False)
class TiledLayer:
    name: str  # with its groups in front
    group: TiledLayer | None
    fields: Fields
    chunks: list[Chunk]
    objects: list[Fields]

    @property
    def is_visible(self) -> bool:
        return bool(self.fields.get("visible", True)) and (self.group is None or self.group.is_visible)


@dataclass
class TiledMap:
    source: FileContent
    fields: Fields
    tilesets: list[Fields]
    layers: list[TiledLayer] = field(default_factory=list)
    remaining: int = MAX_TILES


def parse(text: str) -> Fields:
    text = text.strip(" \t\n")
    if not text.startswith("<"):
        return dict(json_data.parse(text))
    root = xml_data.parse(text)
    if root.tag == "map":
        return {"layers": [], **_fields(root)}
    return _fields(root)


def read(source: FileContent) -> TiledMap:
    fields = parse(source.text)
    found = TiledMap(source, keyed.without(fields, "layers", "tilesets"), fields.get("tilesets", []))
    _add_layers(found, fields["layers"], None)
    return found


def _add_layers(found: TiledMap, layers: list[Fields], group: TiledLayer | None) -> None:
    for fields in layers:
        name = str(fields.get("name", ""))
        if group:
            name = f"{group.name}/{name}"
        own = keyed.without(fields, *_STORAGE_KEYS)
        for key in ("width", "height"):  # a layer repeats the map's size
            if own.get(key) == found.fields.get(key):
                own.pop(key, None)
        layer = TiledLayer(name, group, own, _chunks(found, fields), fields.get("objects", []))
        found.layers.append(layer)
        _add_layers(found, fields.get("layers", []), layer)


def _chunks(found: TiledMap, layer: Fields) -> list[Chunk]:
    parts = layer.get("chunks", [])
    if not parts and "data" in layer:
        parts = [{"data": layer["data"], "width": layer["width"]}]
    chunks = []
    for part in parts:
        tiles = _tiles(found, part["data"], layer.get("compression", ""))
        chunks.append(Chunk(int(part.get("x", 0)), int(part.get("y", 0)), max(1, int(part["width"])), tiles))
    return chunks


def _tiles(found: TiledMap, data: str | list[int], compression: str) -> array[int]:
    if isinstance(data, str):
        tiles = array("I", _decompress(base64.b64decode(data), compression, found.remaining * 4 + 4))
        if sys.byteorder == "big":
            tiles.byteswap()
    else:
        tiles = array("I", data)
    found.remaining -= len(tiles)
    if found.remaining < 0:
        raise FormatError(f"it is too large, with over {MAX_TILES:,} tiles")
    return tiles


def _decompress(data: bytes, compression: str, limit: int) -> bytes:
    if compression == "zstd":
        import zstandard  # few maps need it

        return zstandard.ZstdDecompressor().stream_reader(data).read(limit)
    if not compression or not data:
        return data
    stream = zlib.decompressobj(47)  # zlib or gzip
    unpacked = stream.decompress(data, limit)
    if not stream.eof and len(unpacked) < limit:
        raise ValueError("a layer is cut short")
    return unpacked


def _fields(element: ElementTree.Element) -> Fields:
    """Convert an XML element to the shape that it has in Tiled's JSON."""
    fields: Fields = {key: _value(key, value) for key, value in element.attrib.items()}
    if (element.text or "").strip():
        fields["text"] = element.text
    for child in element:
        if child.tag == "data" and element.tag == "layer":
            fields |= _data(child)
        elif child.tag == "properties":
            fields.setdefault("properties", []).extend(
                _fields(each) for each in child if each.tag in ("property", "item")
            )
        elif child.tag in _LAYER_TYPES and element.tag in ("map", "group"):
            fields.setdefault("layers", []).append({"type": _LAYER_TYPES[child.tag], **_fields(child)})
        else:
            fields.setdefault(_PLURALS.get(child.tag, child.tag), []).append(_fields(child))
    return fields


def _value(key: str, text: str) -> Any:
    number = _NUMBER.fullmatch(text)
    if not number:
        return text
    if not number[1]:
        return int(text)
    if key in ("name", "value", "type", "class"):  # these may be text, in which 1.10 is not 1.1
        return RawValue(text)
    return Decimal(text)


def _data(element: ElementTree.Element) -> Fields:
    encoding = element.get("encoding", "")
    fields: Fields = {"compression": element.get("compression", "")}
    if chunks := element.findall("chunk"):
        fields["chunks"] = [{**chunk.attrib, "data": _cells(chunk, encoding)} for chunk in chunks]
    else:
        fields["data"] = _cells(element, encoding)
    return fields


def _cells(holder: ElementTree.Element, encoding: str) -> str | list[int]:
    if encoding == "csv":
        return list(map(int, (holder.text or "").replace(",", " ").split(None, MAX_TILES + 1)[: MAX_TILES + 1]))
    if encoding:
        return holder.text or ""
    return [int(tile.get("gid", 0)) for tile in holder]
