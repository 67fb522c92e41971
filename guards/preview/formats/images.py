"""Images: dimensions and size from the header, and for the page both sides and their difference."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from PIL import Image, ImageChops, UnidentifiedImageError

from guards.preview.formats.base import FileContent, FormatError, byte_counts, from_to
from guards.preview.formats.description import Description
from guards.preview.views import Figure, FigureRow, View

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "ICO", "PSD", "DDS", "TGA")
_BROWSER_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_MAX_PIXELS = 20_000_000
_MAX_EMBEDDED_BYTES = 2 << 20
_MAX_SIDE = 1600
_HIGHLIGHT = (255, 0, 110, 255)


@dataclass(frozen=True)
class ImageFile:
    data: bytes
    format: str
    width: int
    height: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def dimensions(self) -> str:
        return f"{self.width}x{self.height}"


def _open(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Image.open(io.BytesIO(data), formats=_FORMATS)
    except UnidentifiedImageError:
        raise FormatError("it cannot be read as an image") from None


def load_rgba(data: bytes) -> Image.Image:
    image = _open(data)
    if image.width * image.height > _MAX_PIXELS:
        raise FormatError(f"it has over {_MAX_PIXELS:,} pixels")
    if image.mode.startswith("I"):  # Pillow would clip 16 bits of grey to 8, not scale them
        return image.convert("I").point(lambda value: value / 256).convert("RGBA")
    return image.convert("RGBA")


def as_png(image: Image.Image) -> bytes:
    data = io.BytesIO()
    image.save(data, "PNG", compress_level=3)
    return data.getvalue()


def read(source: FileContent) -> ImageFile:
    image = _open(source.data)
    return ImageFile(source.data, image.format or "", image.width, image.height)


def summary(header: ImageFile) -> str:
    return f"{header.dimensions} pixels"


def compare(old: ImageFile, new: ImageFile) -> Description:
    description = Description()
    description.add_text(
        "", f"{from_to(old.dimensions, new.dimensions)} pixels, {byte_counts(len(old.data), len(new.data))}"
    )
    return description


def views(old: ImageFile | None, new: ImageFile | None) -> Iterator[View]:
    pictures = [_figure(caption, side) for caption, side in (("Before", old), ("After", new)) if side]
    note = ""
    if old and new:
        try:
            pictures.append(_difference(load_rgba(old.data), load_rgba(new.data)))
        except (FormatError, OSError) as error:
            note = f"There is no difference view: {error}."
    yield FigureRow(pictures, note=note)


def _figure(caption: str, header: ImageFile) -> Figure:
    caption = f"{caption}, {header.dimensions}"
    if header.format in _BROWSER_FORMATS and len(header.data) <= _MAX_EMBEDDED_BYTES:
        return Figure(caption, f"image/{header.format.lower()}", header.data, header.width, header.height)
    return _thumbnail(caption, load_rgba(header.data))


def _thumbnail(caption: str, image: Image.Image) -> Figure:
    width, height = image.size
    image.thumbnail((_MAX_SIDE, _MAX_SIDE))
    return Figure(caption, "image/png", as_png(image), width, height)


def _difference(old: Image.Image, new: Image.Image) -> Figure:
    """Draw the new image in faint grey, with each pixel that differs in one strong colour."""
    whole = (0, 0, max(old.width, new.width), max(old.height, new.height))
    old = old.crop(whole)
    new = new.crop(whole)
    mask = Image.new("L", new.size)
    for band in ImageChops.difference(old, new).split():
        mask = ImageChops.lighter(mask, band)
    is_seen = ImageChops.lighter(old.getchannel("A"), new.getchannel("A"))  # a clear pixel's colour does not count
    mask = ImageChops.darker(mask, is_seen).point(lambda value: 255 if value else 0)
    faint = new.convert("LA").convert("RGBA")
    faint.putalpha(new.getchannel("A").point(lambda value: value // 4))
    faint.paste(_HIGHLIGHT, mask=mask)
    return _thumbnail(f"Difference, {mask.histogram()[255]:,} of {new.width * new.height:,} pixels", faint)
