"""Renders changes as one HTML page that loads nothing and runs no script."""

from guards.preview.page.document import render, render_changes
from guards.preview.page.sections import Section

__all__ = ["Section", "render", "render_changes"]
