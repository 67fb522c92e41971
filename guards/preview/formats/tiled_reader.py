"""Reads a Tiled map, TMX or JSON, into one shape."""

from __future__ import annotations

import base64
import re
import sys
import zlib
from array import array
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from guards.core.text import decode
from guards.preview.formats import json_data

MOST_TILES = 4 << 20
_LAYER_TAGS = ("layer", "objectgroup", "imagelayer", "group")
_OF_THE_EDITOR = ("nextobjectid", "nextlayerid", "tiledversion", "editorsettings", "compressionlevel")
Fields = dict[str, Any]


@dataclass
class Layer:
    name: str
    fields: Fields
    chunks: dict[tuple[int, int, int], array[int]]  # by x, y and width
    objects: dict[str, Fields]


@dataclass
class Map:
    fields: Fields
    editor: Fields
    layers: dict[str, Layer] = field(default_factory=dict)
    room: int = MOST_TILES


def read(data: bytes) -> Map:
    text = decode(data).lstrip()
    fields = _from_xml(text) if text.startswith("<") else json_data.parsed(text)
    layers = fields.pop("layers")
    found = Map(fields, {key: fields.pop(key) for key in _OF_THE_EDITOR if key in fields})
    _add_layers(found, layers, "")
    return found


def _add_layers(found: Map, layers: list[Fields], folder: str) -> None:
    for fields in layers:
        name, inner = folder + str(fields.get("name", "")), fields.pop("layers", [])
        objects = {str(each.get("id", f"#{at}")): each for at, each in enumerate(fields.pop("objects", ()))}
        parts = fields.pop("chunks", None) or (
            [{"data": fields.pop("data"), "width": fields["width"]}] if "data" in fields else []
        )
        compression = fields.get("compression", "")
        chunks = {
            (int(part.get("x", 0)), int(part.get("y", 0)), int(part["width"])): _tiles(found, part["data"], compression)
            for part in parts
        }
        for derived in ("encoding", "compression", "width", "height", "startx", "starty"):
            fields.pop(derived, None)
        key = str(fields.get("id") or name)
        found.layers[key if key not in found.layers else f"{key} {len(found.layers)}"] = Layer(
            name, fields, chunks, objects
        )
        _add_layers(found, inner, name + "/")


def _tiles(found: Map, data: str | list[int], compression: str) -> array[int]:
    tiles = array(
        "I", _unpacked(base64.b64decode(data), compression, found.room * 4 + 4) if isinstance(data, str) else data
    )
    if isinstance(data, str) and sys.byteorder == "big":
        tiles.byteswap()
    found.room -= len(tiles)
    if found.room < 0:
        raise OverflowError
    return tiles


def _unpacked(data: bytes, compression: str, most: int) -> bytes:
    if compression == "zstd":
        import zstandard

        return zstandard.ZstdDecompressor().stream_reader(data).read(most)
    if not compression:
        return data
    stream = zlib.decompressobj(47)  # zlib or gzip
    unpacked = stream.decompress(data, most)
    if not stream.eof and len(unpacked) < most:
        raise ValueError("the layer is cut short")
    return unpacked


def _from_xml(text: str) -> Fields:
    if "<!ENTITY" in text:
        raise OverflowError
    root = ElementTree.fromstring(re.sub(r"^<\?xml[^>]*>", "", text))
    return {"layers": [], **_fields(root)}


def _fields(element: ElementTree.Element) -> Fields:
    """An element as Tiled's JSON would hold it."""
    fields: Fields = {key: _value(value) for key, value in element.attrib.items()}
    if (element.text or "").strip():
        fields["text"] = element.text
    for child in element:
        if child.tag == "data":
            fields |= _data(child)
        elif child.tag == "properties":
            fields["properties"] = [_fields(each) for each in child]
        elif child.tag in _LAYER_TAGS and element.tag in ("map", "group"):
            fields.setdefault("layers", []).append(_fields(child))
        else:
            fields.setdefault(child.tag + "s" * (child.tag in ("object", "tileset", "tile")), []).append(_fields(child))
    return fields


def _value(text: str) -> Any:
    return json_data.parsed(text) if re.fullmatch(r"-?(?:0|[1-9]\d{0,20})(?:\.\d+)?", text) else text


def _data(element: ElementTree.Element) -> Fields:
    def tiles(holder: ElementTree.Element) -> str | list[int]:
        if element.get("encoding") == "csv":
            return [int(each[0]) for each in re.finditer(r"[^,\s]+", holder.text or "")]
        return holder.text or "" if element.get("encoding") else [int(tile.get("gid", 0)) for tile in holder]

    chunks = [{**chunk.attrib, "data": tiles(chunk)} for chunk in element.findall("chunk")]
    return {
        "compression": element.get("compression", ""),
        **({"chunks": chunks} if chunks else {"data": tiles(element)}),
    }
