"""Checks that screenshots are usable evidence. Pillow is imported late, as it is slow and rarely needed."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.system import files

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP")
MIN_SIDE_PIXELS = 8  # pixels


class Screenshot(NamedTuple):
    media_type: str
    pixels: str  # a digest
    is_blank: bool


def read(path: str) -> Screenshot | None:
    from PIL import Image

    try:
        with Image.open(path, formats=_FORMATS) as image:
            media_type = Image.MIME[image.format or ""]
            seen = Image.alpha_composite(Image.new("RGBA", image.size, "gray"), image.convert("RGBA"))
    except Exception:  # each decoder has errors of its own
        return None
    is_blank = min(seen.size) < MIN_SIDE_PIXELS or seen.getcolors(1) is not None
    return Screenshot(media_type, files.digest(seen.tobytes()), is_blank)


def is_new_image(path: str, folder: str) -> bool:
    """Whether the path is an image that this run wrote. The folder starts empty, so any real file in it is new."""
    is_inside = os.path.realpath(path).startswith(os.path.realpath(folder) + "/")
    return is_inside and os.path.isfile(path) and os.stat(path).st_nlink == 1 and read(path) is not None


def problems(paths: list[str | None]) -> list[str]:
    """Return why each row's screenshot is unusable, or "" if it is fine. Two rows may end on the same screen."""
    pictures = [read(path) if path else None for path in paths]
    are_all_alike = len(pictures) > 1 and len(set(pictures)) == 1
    found = []
    for path, picture in zip(paths, pictures, strict=True):
        if picture is None:
            found.append("no screenshot that was made in this run")
        elif picture.is_blank:
            found.append("its screenshot is blank, or too small to show anything")
        elif are_all_alike or paths.count(path) > 1:
            found.append("its screenshot is also that of another row")
        else:
            found.append("")
    return found
