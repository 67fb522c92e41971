"""Renders a run as one HTML page, with rows, evidence and screenshots. Jinja escapes every value."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from guards.core.text import escape_controls
from guards.system import files
from guards.verification.specs import screenshots
from guards.verification.specs.outcome import RunnerCounts


def render(run: Mapping[str, Any], rows_by_spec: Mapping[str, Any], is_local: bool) -> str:
    """Render a run's JSON. `rows_by_spec` has each spec's rows. Paths that a remote server names are never opened."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_as_text,
    )
    return templates.get_template("page.html").render(
        run=run,
        rows_by_spec=rows_by_spec,
        totals=Counter(str(each["outcome"]) for each in run["specs"]),
        counts=RunnerCounts,
        embedded=_embedded if is_local else lambda path: "",
    )


def _as_text(value: object) -> object:
    return escape_controls(value, keep="\n\t") if isinstance(value, str) else value


def _embedded(path: str) -> str:
    picture = screenshots.read(path)
    if picture is None:
        return ""
    return f"data:{picture.media_type};base64,{base64.b64encode(files.read(path) or b'').decode()}"
