"""The interface of a format module, and what it is given."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from typing import Any, Protocol

from guards.core.text import decode, pluralize
from guards.preview.formats.description import Description
from guards.preview.formats.file_tree import FileTree


class FormatError(Exception):
    """Why a file gets only line or byte counts. The message follows "not shown in detail: "."""


@dataclass(slots=True)
class FileContent:
    """One version of a file, with the tree that it belongs to."""

    path: str
    data: bytes
    tree: FileTree
    _text: str | None = None

    @property
    def text(self) -> str:
        """The content as text. A byte that is not Unicode reads as \\xNN, so two different ones never compare equal."""
        if self._text is None:
            self._text = decode(self.data, "backslashreplace").rstrip("\x1a\0")  # DOS ended a text file with Ctrl-Z
        return self._text

    def other_file(self, path: str) -> FileContent | None:
        """Return another file of the same tree."""
        data = self.tree.read(path)
        return None if data is None else FileContent(path, data, self.tree)


class Format(Protocol):
    """A module that describes one file format. It may have three more functions:

    `main_values(content)` returns the values that say most about an added file, by name.
    `views(old, new)` yields pictures and sounds for the page; a side is None for an added or deleted file.
    `relabel(change)` returns a change with the names that the format's editor shows, for the page.
    """

    def read(self, source: FileContent) -> Any:
        """Parse one version. Any exception gives the file counts, and a FormatError's message is shown as it is."""

    def summary(self, content: Any) -> str:
        """Describe a file that was added or deleted."""

    def compare(self, old: Any, new: Any) -> Description:
        """Describe the differences between two versions."""


def resolve_relative(path: str, relative: str) -> str:
    """Return the path that `relative` means when the file at `path` contains it."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative.replace("\\", "/")))


def byte_counts(old: int | None, new: int | None) -> str:
    if old is None or new is None:
        return pluralize(old or new or 0, "byte")
    return f"{old} -> {new} bytes"


def from_to(old: str, new: str) -> str:
    if old == new:
        return old
    return f"{old} -> {new}"
