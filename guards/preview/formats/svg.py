"""SVG images: dimensions and size."""

from __future__ import annotations

import re

from guards.core.text import decode
from guards.preview.formats.base import Description, resized


def read(data: bytes) -> tuple[str, int]:
    tag = re.findall(r"<svg\b[^>]*", decode(data[:100_000]))[0]
    fields = {name: value.removesuffix("px") for name, _, value in re.findall(r"""\s(\w+)\s*=\s*(["'])(.*?)\2""", tag)}
    has_size = "width" in fields and "height" in fields and "%" not in fields["width"]
    width, height = (fields["width"], fields["height"]) if has_size else fields["viewBox"].replace(",", " ").split()[2:]
    return f"{width}x{height}", len(data)


def summary(content: tuple[str, int]) -> str:
    return f"a {content[0]} drawing"


def compare(old: tuple[str, int], new: tuple[str, int]) -> Description:
    return resized(old, new)
