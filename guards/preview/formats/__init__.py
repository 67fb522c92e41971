"""Picks the module for a file's format and runs it. To add a format, write a `base.Format` and list it here."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Any

from guards.core.text import REPLACEMENT_CHARACTER, decode
from guards.preview.formats.base import FileContent, Format, FormatError, byte_counts
from guards.preview.formats.description import ContentChange, Description
from guards.preview.formats.values import truncate
from guards.preview.views import View

MEGABYTE = 1 << 20
MAX_FILE_BYTES = 8 * MEGABYTE
UNITY_SUFFIXES = (
    ".unity .prefab .asset .mat .anim .controller .overrideController .mask .mixer .playable .signal .preset "
    ".physicMaterial .physicsMaterial .physicsMaterial2D .spriteatlas .spriteatlasv2 .lighting .giparams .guiskin "
    ".fontsettings .renderTexture .terrainlayer .brush .flare .cubemap .shadervariants .scenetemplate .vfx"
)


@dataclass(frozen=True)
class FileType:
    module: str
    name: str
    suffixes: str
    is_text: bool = True
    max_bytes: int = MAX_FILE_BYTES


_JSON = FileType("json_data", "JSON", ".json .jsonc .geojson .gltf .asmdef .asmref .inputactions")
_XML = FileType("xml_data", "XML", ".xml")
_TILED = FileType("tiled", "a Tiled map", ".tmx .tmj")
_TILESET = FileType("tiled_tileset", "a Tiled tileset", ".tsx .tsj")
_FILE_TYPES = (
    _JSON,
    _XML,
    _TILED,
    _TILESET,
    FileType("yaml_data", "YAML", ".yaml .yml"),
    FileType("csv_data", "a table", ".csv .tsv"),
    FileType("workbook", "a workbook", ".xlsx .xlsm", is_text=False),
    FileType("ldtk", "an LDtk project", ".ldtk .ldtkl", max_bytes=32 * MEGABYTE),
    FileType("godot", "a Godot file", ".tscn .tres .escn .godot .import", max_bytes=32 * MEGABYTE),
    FileType("unity_meta", "a Unity .meta file", ".meta"),
    FileType("unity", "a Unity asset", UNITY_SUFFIXES, max_bytes=64 * MEGABYTE),
    FileType("gettext_po", "a gettext catalogue", ".po .pot"),
    FileType("notebook", "a notebook", ".ipynb", max_bytes=32 * MEGABYTE),
    FileType("markdown", "Markdown", ".md .markdown"),
    FileType("svg", "SVG", ".svg"),
    FileType(
        "images",
        "an image",
        ".png .jpg .jpeg .gif .webp .bmp .tga .tif .tiff .ico .psd .dds",
        is_text=False,
        max_bytes=32 * MEGABYTE,
    ),
    FileType("audio", "audio", ".wav .ogg .oga .opus .mp3 .flac .m4a .aif .aiff", False, 64 * MEGABYTE),
)
_BY_SUFFIX = {suffix: file_type for file_type in _FILE_TYPES for suffix in file_type.suffixes.lower().split()}
# These can be well-formed XML, but they are code, and white space between their elements can matter.
_MARKUP_CODE = (".html", ".htm", ".vue", ".svelte", ".jsx", ".tsx", ".php", ".erb", ".astro", ".razor", ".cshtml")
_JSON_OR_XML = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(?:([\[{])|<)")  # after any byte order mark
_WITH_COMMON_SUFFIXES = ("json_data", "xml_data", "unity", "unity_meta")  # other tools use .asset and .meta too
_NOT_UNICODE = "it is not UTF-8, so some of its bytes are shown as \\xNN"


@dataclass(slots=True)
class FormatResult:
    """Without a description the file gets line or byte counts, and `problem` may say why."""

    description: Description | None = None
    page_description: Description | None = None  # the same, with the names that the format's editor shows
    views: list[View] = field(default_factory=list)
    problem: str = ""
    note: str = ""


@lru_cache(1 << 14)
def file_type_of(path: str) -> FileType | None:
    """Return the file type that a path's suffix stands for."""
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())


def describe(old: FileContent | None, new: FileContent | None, with_views: bool = False) -> FormatResult:
    """Describe a change with the first format that can read both versions."""
    sides = [side for side in (old, new) if side]
    by_suffix = file_type_of(sides[-1].path)
    result = FormatResult()
    for file_type in _candidates(by_suffix, sides[-1]):
        attempt = _run_format(file_type, old, new, with_views)
        if attempt.description or file_type is by_suffix:  # a wrong guess from the content is not worth a message
            result = attempt
            if file_type.is_text and any(map(_has_stray_bytes, sides)):
                result.note = _NOT_UNICODE
        if result.description:
            break
    return result


def _candidates(by_suffix: FileType | None, source: FileContent) -> Iterator[FileType]:
    """Yield the types to try: the suffix's own, then JSON or XML if the content starts like that."""
    start = _JSON_OR_XML.match(source.data)
    if start and by_suffix in (None, _JSON, _XML) and b"tilewidth" in source.data:  # Tiled also saves .json and .xml
        yield from (_TILED, _TILESET)
    is_typescript = by_suffix is _TILESET and not source.text.lstrip().startswith(("<?xml", "<tileset", "{"))
    if by_suffix and not is_typescript:
        yield by_suffix
    has_common_suffix = by_suffix is None or by_suffix.module in _WITH_COMMON_SUFFIXES
    if start and has_common_suffix and not source.path.endswith(_MARKUP_CODE):
        by_content = _JSON if start[1] else _XML
        if by_content is not by_suffix:
            yield by_content


def _has_stray_bytes(source: FileContent) -> bool:
    return "\\x" in source.text and REPLACEMENT_CHARACTER in decode(source.data)


@cache
def _import_format(module: str) -> Format:
    """Import a format, and its library, only when a file needs it."""
    found: Format = importlib.import_module(f"guards.preview.formats.{module}")
    return found


def _run_format(
    file_type: FileType, old: FileContent | None, new: FileContent | None, with_views: bool
) -> FormatResult:
    module = _import_format(file_type.module)
    try:
        before = module.read(old) if old else None
        after = module.read(new) if new else None
        if old and new:
            description = module.compare(before, after)
        else:
            size = next(len(side.data) for side in (old, new) if side)
            whole = ContentChange("", f"{module.summary(before if old else after)}, {byte_counts(None, size)}")
            if new and hasattr(module, "main_values"):
                whole.main_values = module.main_values(after)
            description = Description([whole])
    except Exception as error:  # each parser has errors of its own, and a broken file must not stop the preview
        return FormatResult(problem=_error_message(file_type, error))
    if not description.changes and not description.remark:
        return FormatResult(problem="what changed is outside the parts that are compared")
    if not with_views:
        return FormatResult(description)
    return FormatResult(description, _relabelled(module, description), _views(module, before, after))


def _error_message(file_type: FileType, error: Exception) -> str:
    if isinstance(error, FormatError):
        return str(error)
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
    return f"it cannot be read as {file_type.name} ({truncate(cause, 150)})"


def _relabelled(module: Any, description: Description) -> Description:
    if not hasattr(module, "relabel"):
        return description
    return replace(description, changes=list(map(module.relabel, description.changes)))


def _views(module: Any, old: Any, new: Any) -> list[View]:
    if not hasattr(module, "views"):
        return []
    try:
        return list(module.views(old, new))
    except Exception as error:  # the details are still right if an image is damaged
        return [f"It could not be drawn: {truncate(str(error))}"]
