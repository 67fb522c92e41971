"""SVG images: dimensions and size."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from guards.preview.formats.base import FileContent, FormatError, byte_counts, from_to
from guards.preview.formats.description import Description
from guards.preview.views import Figure, FigureRow, View


@dataclass(frozen=True)
class SvgImage:
    data: bytes
    dimensions: str


def read(source: FileContent) -> SvgImage:
    tag = re.search(r"<svg\b[^>]*", source.text[:100_000])
    if tag is None:
        raise FormatError("it has no <svg> element")
    attributes = re.findall(r"""\s(\w+)\s*=\s*(["'])(.*?)\2""", tag[0])
    fields = {name: value.removesuffix("px") for name, _, value in attributes}
    if "width" in fields and "height" in fields and "%" not in fields["width"]:
        return SvgImage(source.data, f"{fields['width']}x{fields['height']}")
    box = fields.get("viewBox", "").replace(",", " ").split()
    return SvgImage(source.data, "x".join(box[2:]) or "scalable")


def summary(drawing: SvgImage) -> str:
    return f"a {drawing.dimensions} drawing"


def compare(old: SvgImage, new: SvgImage) -> Description:
    description = Description()
    description.add_text("", f"{from_to(old.dimensions, new.dimensions)}, {byte_counts(len(old.data), len(new.data))}")
    return description


def views(old: SvgImage | None, new: SvgImage | None) -> Iterator[View]:
    """Yield both drawings. They go into <img>, where a browser runs no script and loads nothing for an SVG."""
    sides = (("Before", old), ("After", new))
    pictures = [Figure(caption, "image/svg+xml", drawing.data) for caption, drawing in sides if drawing]
    yield FigureRow(pictures, is_overlaid=len(pictures) == 2)
