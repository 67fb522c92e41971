"""One module for each format. To add one, write a `base.Format` and name its suffixes here."""

from __future__ import annotations

import importlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from guards.preview.formats.base import FileContent, Format, FormatError, byte_counts
from guards.preview.formats.description import Description
from guards.preview.formats.encodings import read_alike
from guards.preview.formats.values import truncate
from guards.preview.views import View

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 8 * MEGABYTE


@dataclass(frozen=True)
class FileType:
    module: str
    name: str
    suffixes: str
    is_text: bool = True
    max_bytes: int = MAX_FILE_BYTES


_JSON = FileType("json_data", "JSON", ".json .jsonc .geojson .gltf .asmdef .asmref .inputactions")
_TILED = FileType("tiled", "a Tiled map", ".tmx .tmj")
_TILESET = FileType("tiled_tileset", "a Tiled tileset", ".tsx .tsj")
_FILE_TYPES = (
    _JSON,
    _TILED,
    _TILESET,
    FileType("yaml_data", "YAML", ".yaml .yml"),
    FileType("csv_data", "a table", ".csv .tsv"),
    FileType("workbook", "a workbook", ".xlsx .xlsm", is_text=False),
    FileType("ldtk", "an LDtk project", ".ldtk .ldtkl", max_bytes=32 * MEGABYTE),
    FileType("godot", "a Godot file", ".tscn .tres .escn .godot .import", max_bytes=32 * MEGABYTE),
    FileType("unity_meta", "a Unity .meta file", ".meta"),
    FileType(
        "unity",
        "a Unity asset",
        ".unity .prefab .asset .mat .anim .controller .overridecontroller .mask .mixer .playable .signal .preset "
        ".physicmaterial .physicsmaterial .physicsmaterial2d .spriteatlas .spriteatlasv2 .lighting .giparams .guiskin "
        ".fontsettings .rendertexture .terrainlayer .brush .flare .cubemap .shadervariants .scenetemplate .vfx",
        max_bytes=64 * MEGABYTE,
    ),
    FileType("gettext_po", "a gettext catalogue", ".po .pot"),
    FileType("notebook", "a notebook", ".ipynb", max_bytes=32 * MEGABYTE),
    FileType("markdown", "Markdown", ".md .markdown"),
    FileType("svg", "SVG", ".svg"),
    FileType(
        "images", "an image", ".png .jpg .jpeg .gif .webp .bmp .tga .tif .tiff .ico .psd .dds", False, 32 * MEGABYTE
    ),
    FileType("audio", "audio", ".wav .ogg .oga .opus .mp3 .flac .m4a .aif .aiff", False, 64 * MEGABYTE),
)
_BY_SUFFIX = {suffix: kind for kind in _FILE_TYPES for suffix in kind.suffixes.split()}


@dataclass(slots=True)
class FormatResult:
    """What a format made of a change. With no description the file gets counts, and `problem` may say why."""

    description: Description | None = None
    views: list[View] = field(default_factory=list)
    problem: str = ""


def kind_of(path: str) -> FileType | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


@cache
def _format(module: str) -> Format:
    """Imported only when a file needs it, and its library with it."""
    found: Format = importlib.import_module(f"guards.preview.formats.{module}")
    return found


def describe(old: FileContent | None, new: FileContent | None, with_views: bool = False) -> FormatResult:
    sides = [side for side in (old, new) if side]
    kind = kind_of(sides[-1].path)
    if kind is None:
        return FormatResult()
    recoded = _fill_in_text(old, new) if kind.is_text else ""
    reading = FormatResult()
    for candidate in _candidates(kind, sides):
        reading = _attempt(candidate, old, new, with_views)
        if reading.description:
            if recoded:
                reading.description.add_text("", recoded)
            break
    return reading


def _fill_in_text(old: FileContent | None, new: FileContent | None) -> str:
    """Returns a remark if the encoding has changed to or from one that had to be guessed."""
    before, after = read_alike(old.data if old else b"", new.data if new else b"")
    if old:
        old.text = before.text
    if new:
        new.text = after.text
    if old and new and before.encoding != after.encoding and not (old.data.isascii() or new.data.isascii()):
        return f"the encoding seems to have changed: {before.encoding} -> {after.encoding}"
    return ""


def _candidates(kind: FileType, sides: list[FileContent]) -> list[FileType]:
    """Tiled also saves as .json, and shares .tsx with TypeScript."""
    if kind is _JSON and '"tilewidth"' in sides[-1].text:
        return [_TILED, _TILESET, _JSON]
    if kind is _TILESET and not sides[-1].text.lstrip().startswith(("<?xml", "<tileset", "{")):
        return []
    return [kind]


def _attempt(kind: FileType, old: FileContent | None, new: FileContent | None, with_views: bool) -> FormatResult:
    module = _format(kind.module)
    try:
        before = module.read(old) if old else None
        after = module.read(new) if new else None
        description = _description(module, old, new, before, after)
    except Exception as error:  # each parser has errors of its own, and a broken file must not stop the preview
        return FormatResult(problem=_reason(kind, error))
    if not description.changes and not description.remark:
        return FormatResult(problem="what changed is outside the parts that are compared")
    return FormatResult(description, _views(module, before, after) if with_views else [])


def _description(
    module: Format, old: FileContent | None, new: FileContent | None, before: Any, after: Any
) -> Description:
    if old and new:
        return module.compare(before, after)
    description = Description()
    for source, content in ((old, before), (new, after)):
        if source:
            description.add_text("", f"{module.summary(content)}, {byte_counts(None, len(source.data))}")
    return description


def _reason(kind: FileType, error: Exception) -> str:
    if isinstance(error, FormatError):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
    return f"it cannot be read as {kind.name} ({truncate(cause, 150)})"


def _views(module: Any, old: Any, new: Any) -> list[View]:
    if not hasattr(module, "views"):
        return []
    try:
        return list(module.views(old, new))
    except Exception as error:  # the details stand even if an image is damaged
        return [f"It could not be drawn: {truncate(str(error))}"]
