"""One module for each format. To add one, write a `base.Format` and name its suffixes here."""

from __future__ import annotations

import importlib
from functools import cache

from guards.core.text import counted
from guards.preview.formats import lfs
from guards.preview.formats.base import Description, Format, byte_counts

_MODULES = {
    "json_data": ".json .geojson .gltf .ldtk .tsj",
    "yaml_data": ".yaml .yml",
    "csv_data": ".csv .tsv",
    "tiled": ".tmx .tmj",
    "svg": ".svg",
    "images": ".png .jpg .jpeg .gif .webp .bmp .tga .tif .tiff .ico .psd .dds",
}
_MODULE_OF = {suffix: name for name, suffixes in _MODULES.items() for suffix in suffixes.split()}
_MOST_DETAILS = 200


def _name_for(path: str) -> str | None:
    return _MODULE_OF.get(path[path.rfind(".") :].lower())


@cache
def _format(name: str) -> Format:
    module: Format = importlib.import_module(f"guards.preview.formats.{name}")
    return module


def has_format(path: str) -> bool:
    return _name_for(path) is not None


def may_know(path: str, size: int) -> bool:
    return size in lfs.SIZES or has_format(path)


def describe(path: str, old: bytes | None, new: bytes | None) -> Description | None:
    """None if no format can read it."""
    if pointer := lfs.describe(old, new):
        return pointer
    name = _name_for(path)
    if name == "json_data" and all(data is None or b'"tilewidth"' in data for data in (old, new)):
        return _attempt("tiled", old, new) or _attempt(name, old, new)
    return _attempt(name, old, new) if name else None


def _attempt(name: str, old: bytes | None, new: bytes | None) -> Description | None:
    module = _format(name)
    try:
        if old is None or new is None:
            data = old or new or b""
            return Description([f"{module.summary(module.read(data))}, {byte_counts(None, len(data))}"])
        told = module.compare(module.read(old), module.read(new))
    except OverflowError:
        sizes = (None if data is None else len(data) for data in (old, new))
        return Description([byte_counts(*sizes)])
    except Exception:  # each parser has errors of its own, and a broken file must not stop the preview
        return None
    if (more := len(told.details) - _MOST_DETAILS) > 0:
        told.details[_MOST_DETAILS:] = [f"and {counted(more, 'more change')}"]
    return told
