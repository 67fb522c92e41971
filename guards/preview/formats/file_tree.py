"""All files of one version of a project, for formats that refer to other files by path, Unity GUID or Godot uid."""

from __future__ import annotations

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

# A sidecar holds the id and the import settings of the file whose name it extends.
SIDECARS = (".meta", ".import", ".uid")
FILES_WITH_UID = (".import", ".uid", ".tscn", ".tres")
_GUID = re.compile(rb"(?m)^guid: *([0-9a-fA-F]{32})")
_UID = re.compile(rb'(?m)^(?:\xef\xbb\xbf)?(?:\[gd_[^\n]* uid="|uid=")?(uid://\w+)')


def declared_id(path: str, data: bytes) -> str:
    """Return the Unity GUID or Godot uid that a file declares in its first lines, or ""."""
    found = (_GUID if path.endswith(".meta") else _UID).search(data, 0, 1000)
    return found[1].decode() if found else ""


def asset_of(path: str) -> str:
    """Return the file that a sidecar belongs to. Any other path is returned as it is."""
    return path.rpartition(".")[0] if path.endswith(SIDECARS) else path


class FileTree(ABC):
    """Paths start from `root`. Those of another repository of the project may begin with `../`."""

    def __init__(self, root: str) -> None:
        self.root = root

    @property
    @abstractmethod
    def paths(self) -> Collection[str]: ...

    @abstractmethod
    def read(self, path: str) -> bytes | None:
        """Return a file's content, or None if it is missing or too large."""

    @abstractmethod
    def declared_ids(self, suffixes: tuple[str, ...]) -> Iterable[tuple[str, str]]:
        """Yield the path and `declared_id` of each file with one of the suffixes."""

    @abstractmethod
    def package_assets(self, project: str) -> Mapping[str, str]:
        """Return the path of each asset in a Unity project's package cache on this machine, by GUID."""

    @cached_property
    def unity_assets(self) -> dict[str, str]:
        """The path of each Unity asset, by GUID."""
        return {guid: path.removesuffix(".meta") for path, guid in self.declared_ids((".meta",)) if guid}

    @cached_property
    def unity_scripts(self) -> dict[str, str]:
        """Like `unity_assets`, but only the scripts and DLLs, which are much quicker to find."""
        return {guid: path.removesuffix(".meta") for path, guid in self.declared_ids((".cs.meta", ".dll.meta"))}

    @cached_property
    def godot_files(self) -> dict[str, str]:
        """The path of each Godot resource, by uid."""
        return {uid: asset_of(path) for path, uid in self.declared_ids(FILES_WITH_UID) if uid}

    @cached_property
    def _godot_projects(self) -> list[str]:
        return self._folders_with("project.godot")

    @cached_property
    def _unity_projects(self) -> list[str]:
        return self._folders_with("Packages/manifest.json", "ProjectSettings/ProjectVersion.txt")

    def godot_project(self, path: str) -> str | None:
        """Return the folder that res:// means for a file."""
        return self._innermost(self._godot_projects, path)

    def unity_project(self, path: str) -> str | None:
        """Return the folder of the Unity project that a file is in."""
        return self._innermost(self._unity_projects, path)

    def paths_ending_with(self, ending: str) -> list[str]:
        return [path for path in self.paths if path.endswith(ending)]

    def normalize(self, path: str) -> str:
        """Return a path as `paths` spells it, even if it leaves the root and comes back."""
        path = posixpath.normpath(path)
        return posixpath.relpath(self.absolute(path), self.root) if path.startswith("..") else path

    def absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, path))

    def _folders_with(self, *markers: str) -> list[str]:
        folders = [path.removesuffix(marker) for marker in markers for path in self.paths_ending_with(marker)]
        return [folder for folder in folders if not folder or folder.endswith("/")]

    def _innermost(self, folders: list[str], path: str) -> str | None:
        around = [each for each in folders if self.absolute(path).startswith(self.absolute(each).rstrip("/") + "/")]
        return max(around, key=lambda folder: len(self.absolute(folder)), default=None)
