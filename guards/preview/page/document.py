"""Fills in the templates. Jinja escapes every value."""

from __future__ import annotations

import base64
from collections import Counter
from functools import cache
from pathlib import Path

import jinja2

from guards.core.text import escape_controls, pluralize
from guards.preview.model import PushPreview
from guards.preview.page import rows
from guards.preview.page.sections import Section, repository_sections
from guards.preview.views import Figure, FigureRow, PageBudget, Sound

_MIN_DISPLAY_SIDE = 192  # pixel art is enlarged to about this
_MAX_DISPLAY_SIDE = 560


def render(preview: PushPreview) -> str:
    sections = [section for repository in preview.repositories for section in repository_sections(repository)]
    return _page(f"Guards preview {preview.id}", "What this push does", f"preview {preview.id}", sections)


def render_changes(title: str, sections: list[Section]) -> str:
    """Return a whole page: a summary, each section's notes and list of files, and then every file."""
    return _page(title, title, "", sections)


def _page(title: str, heading: str, aside: str, sections: list[Section]) -> str:
    files = [file for section in sections for file in section.files]
    return (
        _templates()
        .get_template("page.html")
        .render(
            title=title,
            heading=heading,
            aside=aside,
            sections=sections,
            total=len(files),
            counts=Counter(file.change for file in files),
            warned=sum(1 for file in files if file.warnings),
            budget=PageBudget(),
        )
    )


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=_escape_controls,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"pluralize": pluralize, "rows": rows, "shown_width": _shown_width}
    templates.filters["data_url"] = _data_url
    templates.tests["a"] = lambda view, name: type(view).__name__ == name
    return templates


def _escape_controls(value: object) -> object:
    """Escape control characters and direction marks, which could hide or reorder the text beside them."""
    return escape_controls(value, keep="\t\n") if type(value) is str else value


def _data_url(content: Figure | Sound) -> str:
    return f"data:{content.media_type};base64,{base64.b64encode(content.data).decode()}"


def _shown_width(view: FigureRow, picture: Figure) -> int:
    """Return a picture's width in CSS pixels, at one scale for its whole row."""
    longest = max(max(each.width, each.height) for each in view.pictures)
    if not longest:
        return _MIN_DISPLAY_SIDE
    if view.is_map:
        scale = min(4, _MAX_DISPLAY_SIDE * 2 / longest)
    elif longest < _MIN_DISPLAY_SIDE:
        scale = _MIN_DISPLAY_SIDE // longest
    else:
        scale = min(1, _MAX_DISPLAY_SIDE / longest)
    return max(1, round(picture.width * scale))
