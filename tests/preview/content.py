"""Small files in the formats that preview knows, and its reading of a change to one."""

import base64
import gzip
import io
import json
import struct
import zlib

import zstandard
from PIL import Image

from guards.preview import formats
from guards.preview.formats.base import FileContent
from guards.preview.formats.file_tree import FileTree, declared_id

SAME = "only formatting changed (reformatted, same data)"
PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}


class MemoryTree(FileTree):
    """Files in memory. `guids` has the paths of Unity assets whose .meta files do not matter."""

    def __init__(self, files=(), guids=()):
        super().__init__("/project")
        self.files = {f"{path}.meta": f"guid: {guid}\n" for guid, path in dict(guids).items()} | dict(files)

    @property
    def paths(self):
        return self.files

    def read(self, path):
        return as_bytes(self.files.get(path))

    def declared_ids(self, suffixes):
        return [(path, declared_id(path, self.read(path))) for path in self.files if path.endswith(suffixes)]

    def package_assets(self, project):
        return {}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def reading(name, old, new, tree=None, with_views=False):
    sides = [None if each is None else FileContent(name, as_bytes(each), tree or MemoryTree()) for each in (old, new)]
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
