"""Images: dimensions and size. Only the header is read."""

from __future__ import annotations

import io
import warnings

from PIL import Image

from guards.preview.formats.base import Description, byte_counts

_READ = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "ICO", "PSD", "DDS", "TGA")


def read(data: bytes) -> tuple[str, int]:
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_READ) as image:
        return f"{image.width}x{image.height}", len(data)


def summary(content: tuple[str, int]) -> str:
    return f"{content[0]} pixels"


def compare(old: tuple[str, int], new: tuple[str, int]) -> Description:
    dimensions = old[0] if old[0] == new[0] else f"{old[0]} -> {new[0]}"
    return Description([f"{dimensions} pixels, {byte_counts(old[1], new[1])}"])
