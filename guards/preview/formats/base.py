"""What a format is given, and what it provides."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from guards.core.text import pluralize
from guards.preview.formats.description import Description


class FormatError(Exception):
    """Why a file gets only counts. The text follows "not shown in detail: "."""


class FileTree(Protocol):
    """The other files of the same commit."""

    def read(self, path: str) -> bytes | None: ...

    @property
    def unity_assets(self) -> Mapping[str, str]:
        """The path of each Unity asset, by its GUID."""


@dataclass(slots=True)
class FileContent:
    """One side of a change. `text` is filled in for the formats that are text."""

    path: str
    data: bytes
    tree: FileTree
    text: str = ""


class Format(Protocol):
    """A module. One that has pictures or sounds for the page also has `views(old, new)`, where a side may be None."""

    def read(self, source: FileContent) -> Any:
        """May raise anything. An UnreadableError's text is shown as it is."""

    def summary(self, content: Any) -> str:
        """For a file that is added or deleted."""

    def compare(self, old: Any, new: Any) -> Description: ...


def resolve_relative(path: str, relative: str) -> str:
    """The path that the file at `path` means by `relative`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative.replace("\\", "/")))


def byte_counts(old: int | None, new: int | None) -> str:
    if old is None or new is None:
        return pluralize(old or new or 0, "byte")
    return f"{old} -> {new} bytes"


def from_to(old: str, new: str) -> str:
    if old == new:
        return old
    return f"{old} -> {new}"
