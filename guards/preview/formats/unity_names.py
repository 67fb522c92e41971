"""Finds the names of the scripts and assets that Unity refers to by GUID and fileID."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from pathlib import Path

from guards.preview.formats.base import FileContent

_SCRIPT_FILE_ID = "11500000"  # of a .cs file; a class in a DLL has a hash of its name instead
_UI_DLLS = ("f70555f144d8491a825f0804e09c671c", "f5f67c52d1564df4a8936ccd202a3bd8")
_BUILT_IN_ASSETS = {
    "10102": "Arial",
    "10202": "Cube",
    "10206": "Cylinder",
    "10207": "Sphere",
    "10208": "Capsule",
    "10209": "Plane",
    "10210": "Quad",
    "10303": "Default-Material",
    "10304": "Default-Skybox",
    "10754": "Sprites-Default",
    "10901": "Checkmark",
    "10905": "UISprite",
    "10907": "Background",
    "10911": "InputFieldBackground",
    "10913": "Knob",
}
# The tables in which a .meta file names the sprites, meshes and clips inside its asset, from old versions to new.
_NAME_TABLES = (
    re.compile(r"\n    (?P<id>\d+): (?P<name>[^\n]+)"),  # fileIDToRecycleName
    re.compile(r"\n      \d+: (?P<id>-?\d+)\n    second: (?P<name>[^\n]+)"),  # internalIDToNameTable
    re.compile(r"\n      name: (?P<name>[^\n]+)(?:\n      [^\n]*)*?\n      internalID: (?P<id>-?\d+)"),  # sprites
)


def stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def is_built_in(guid: str) -> bool:
    return guid.startswith("0" * 16) or guid in _UI_DLLS


@cache
def package_scripts() -> dict[str, str]:
    """Return the classes of Unity's own packages, by GUID, and those of its own DLLs, by fileID."""
    lines = Path(__file__).with_name("unity_scripts.txt").read_text().splitlines()
    return dict(line.split() for line in lines if line and not line.startswith("#"))


def script_name(source: FileContent, file_id: str, guid: str, class_identifier: str) -> str:
    """Return the class of a MonoBehaviour, or "". Unity 6 saves an identifier such as `Assembly::Namespace.Class`."""
    path = source.tree.unity_scripts.get(guid, "")
    if path.endswith(".cs"):
        return stem(path)
    if class_identifier:
        return re.split("[:.]", class_identifier.strip("'\""))[-1]
    if known := package_scripts().get(file_id if is_built_in(guid) else guid):
        return known
    path = path or _package_asset(source, guid)
    if path and file_id != _SCRIPT_FILE_ID:
        return f"{stem(path)} script"
    return stem(path)


def asset_name(source: FileContent, file_id: str, guid: str) -> str:
    """Return the path of an asset, with the name of the sprite or mesh in it that is meant."""
    if is_built_in(guid):
        name = _BUILT_IN_ASSETS.get(file_id) or package_scripts().get(file_id)
        return f"built-in {name or 'asset ' + file_id}"
    path = source.tree.unity_assets.get(guid)
    if path is None:
        return package_scripts().get(guid) or _package_asset(source, guid) or f"guid {guid} (not in this repository)"
    if path.endswith((".cs", ".prefab", ".asset", ".mat", ".anim", ".controller")):
        return path  # their .meta files name no parts, so they are not read
    meta = source.other_file(path + ".meta")
    part = part_names(meta.text).get(file_id) if meta else None
    return f"{path} ({part})" if part else path


@lru_cache(32)
def part_names(meta: str) -> dict[str, str]:
    """Return the name of each sprite, mesh or clip that a .meta file lists, by fileID."""
    return {row["id"]: row["name"].strip("'\"") for table in _NAME_TABLES for row in table.finditer(meta)}


def _package_asset(source: FileContent, guid: str) -> str:
    project = source.tree.unity_project(source.path)
    return "" if project is None else source.tree.package_assets(project).get(guid, "")
