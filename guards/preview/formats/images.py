"""Images: dimensions and size. Only the header is read."""

from __future__ import annotations

import io
import warnings

from PIL import Image

from guards.preview.formats.base import Description, resized

_READ = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "ICO", "PSD", "DDS", "TGA")


def read(data: bytes) -> tuple[str, int]:
    with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_READ) as image:
        return f"{image.width}x{image.height}", len(data)


def summary(content: tuple[str, int]) -> str:
    return f"{content[0]} pixels"


def compare(old: tuple[str, int], new: tuple[str, int]) -> Description:
    return resized(old, new, " pixels")
