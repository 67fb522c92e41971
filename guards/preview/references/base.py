"""What the reference check needs to know of each engine."""

from __future__ import annotations

import json
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from guards.preview.formats.base import FileContent
from guards.preview.store import ProjectTree


@dataclass(frozen=True, slots=True)
class FileReference:
    """A mention of another file, by its id, its path or both. Two are equal if they are written alike."""

    id: str = ""
    path: str = ""
    is_certain: bool = True  # False for a string that only looks like a path; it counts if that file existed
    offset: int = field(default=0, compare=False)  # where it is in the text


class Engine(ABC):
    """Finds one engine's references. The defaults suit an engine that refers to files by path alone."""

    suffixes: ClassVar[tuple[str, ...]]  # of the files that can hold references

    def __init__(self, old: ProjectTree, new: ProjectTree) -> None:
        self.old = old
        self.new = new

    @abstractmethod
    def scan(self, source: FileContent) -> Iterator[FileReference]:
        """Yield a file's references, without looking at any other file."""

    def resolve(self, source: FileContent, reference: FileReference) -> str | None:
        """Return the repository's path for a reference's path, or None if that cannot be told."""
        return None

    @abstractmethod
    def locate(self, source: FileContent, references: list[FileReference]) -> list[str]:
        """Return the names of the objects that hold the references."""

    def path_of_id(self, name: str) -> str | None:
        """Return the file that has an id in the new tree."""
        return None

    def may_exist_elsewhere(self, source: FileContent, reference: FileReference, old_target: str | None) -> bool:
        """Return whether a reference that matches no known file may still work."""
        return False

    def possible_users(self, lost: Collection[str], lost_ids: Collection[str]) -> list[str]:
        """Return the files of the new tree that may refer to one of these old paths or ids."""
        names = {posixpath.basename(path) for path in lost}
        escaped = {each for name in names for each in (name.replace("&", "&amp;"), json.dumps(name)[1:-1])}
        return self.new.search(sorted(names | escaped), self.suffixes)

    def loses_by_move(self, old_path: str, new_path: str) -> bool:
        """Return whether the engine no longer finds a file by its id once it has moved."""
        return False

    def name_of_missing(self, reference: FileReference) -> str:
        """Name the target of a reference that has only an id, which no file has."""
        return reference.id
