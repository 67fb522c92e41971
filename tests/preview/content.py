"""Small files in the formats that preview knows, and its reading of a change to one."""

import base64
import gzip
import io
import json
import struct
import zlib
from dataclasses import dataclass, field

import zstandard
from PIL import Image

from guards.preview import formats
from guards.preview.formats.base import FileContent

SAME = "only formatting changed (reformatted, same data)"
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}


@dataclass
class Neighbours:
    files: dict = field(default_factory=dict)
    unity_assets: dict = field(default_factory=dict)

    def read(self, path):
        return as_bytes(self.files.get(path))


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def reading(name, old, new, tree=None, with_views=False):
    sides = [None if each is None else FileContent(name, as_bytes(each), tree or Neighbours()) for each in (old, new)]
    return formats.describe(*sides, with_views)


def details(name, old, new, tree=None):
    """None if the file would get counts."""
    description = reading(name, old, new, tree).description
    return description and description.lines()


def problem(name, old, new):
    return reading(name, old, new).problem


def saved(image):
    data = io.BytesIO()
    image.save(data, "PNG")
    return data.getvalue()


def png(width, height, colour="red"):
    return saved(Image.new("RGB", (width, height), colour))


def tiled(tiles, objects=(), form="csv", infinite=False, next_id=9):
    """The name and text of a map that is two tiles wide. `form` is csv, xml, json, or FILE-COMPRESSION."""
    file, is_packed, packing = form.partition("-")
    data = tiles
    if is_packed:
        data = base64.b64encode(PACKERS[packing](struct.pack(f"<{len(tiles)}I", *tiles))).decode()
    if file == "json":
        body = {"chunks": [{"x": -16, "y": 0, "width": 2, "data": data}]} if infinite else {"data": data}
        things = [{"id": key, "name": name, "x": x, "y": 0} for key, name, x in objects]
        layers = [
            {"id": 1, "name": "ground", "width": 2, "compression": packing, **body},
            {"id": 2, "name": "things", "objects": things},
        ]
        return "a.json", json.dumps({"tilewidth": 8, "nextobjectid": next_id, "layers": layers})
    encoding = f'encoding="base64" compression="{packing}"'
    if file == "csv":
        encoding = 'encoding="csv"'
        data = ",".join(map(str, tiles))
    elif file == "xml":
        encoding = ""
        data = "".join(f'<tile gid="{each}"/>' for each in tiles)
    if infinite:
        data = f'<chunk x="-16" y="0" width="2">{data}</chunk>'
    things = "".join(f'<object id="{key}" name="{name}" x="{x}" y="0"/>' for key, name, x in objects)
    layers = f'<layer id="1" name="ground" width="2"><data {encoding}>{data}</data></layer>'
    layers += f'<objectgroup id="2" name="things">{things}</objectgroup>'
    return "a.tmx", f'<map nextobjectid="{next_id}">{layers}</map>'
