"""The rule packs that come with Guards."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from guards.install import yaml_writer
from guards.install.style import Style
from guards.policy import frontmatter
from guards.system import package_data


def available() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(package_data.folder("rules")).glob("*.md"))}


def text(pack: Path, style: Style) -> str:
    """Formatters lay out front matter as they do any YAML."""
    fields, body = frontmatter.split(pack.read_text(encoding="utf-8"))
    return yaml_writer.document(fields, replace(style, marks_start=True)) + "---\n" + body
