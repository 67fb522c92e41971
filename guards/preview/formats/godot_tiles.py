"""The cells of Godot's tile maps, which it saves as one long array."""

from __future__ import annotations

import base64
import struct
from typing import Any, NamedTuple

from guards.preview.formats.values import RawValue, Tagged

_CELL = struct.Struct("<hhHHHH")


class GodotTile(NamedTuple):
    """One cell's tile. In Godot 3, the first two fields are its number and flips, the rest its place in an autotile."""

    source: int
    column: int
    row: int
    alternative: int


def is_tile_data(key: object) -> bool:
    return str(key).rpartition("/")[2] in ("tile_data", "tile_map_data")


def cells(value: Any) -> dict[tuple[int, int], GodotTile] | None:
    """Return the tiles by position, or None if the data is in an unknown form."""
    try:
        data = _bytes(value)
        found = {(x, y): GodotTile(*rest) for x, y, *rest in _CELL.iter_unpack(data)}
    except (ValueError, struct.error):
        return None
    return found if len(found) * _CELL.size == len(data) else None


def _bytes(value: Any) -> bytes:
    """Return twelve bytes for each cell. TileMap saves them as three integers, TileMapLayer after a version."""
    if value is None:
        return b""
    if isinstance(value, Tagged) and value.tag == "PackedByteArray" and isinstance(value.value, str):
        return base64.b64decode(value.value)[2:]
    if not isinstance(value, RawValue):
        raise ValueError
    kind, _, arguments = value.text.removesuffix(")").partition("(")
    numbers = [int(each) for each in arguments.split(",") if each]
    if kind == "PackedByteArray":
        return bytes(numbers)[2:]
    return struct.pack(f"<{len(numbers)}i", *numbers)
