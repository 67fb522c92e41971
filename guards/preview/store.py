"""Reads content: from git's objects, and from the folder where Git LFS keeps the files that it has fetched."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from guards.preview.formats import lfs
from guards.system.git import Git

_LARGEST_NEIGHBOUR = 64 << 20
_MOST_REMEMBERED = 64
_GUID_LINE = re.compile(r"([^\0]*)\.meta\0guid: *([0-9a-fA-F]{32})[^\n]*\n")


class Store:
    def __init__(self, git: Git) -> None:
        self.git = git

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        return {name: info.size for name, info in self.git.object_info(ids).items()}

    def held(self, pointer: lfs.LfsPointer) -> bytes | None:
        """The file behind a pointer, if it is on this machine. Nothing is fetched."""
        for folder in self._lfs_folders:
            path = folder / "objects" / pointer.oid[:2] / pointer.oid[2:4] / pointer.oid
            try:
                if path.stat().st_size == pointer.size:
                    return path.read_bytes()
            except OSError:
                continue
        return None

    @cached_property
    def _lfs_folders(self) -> list[Path]:
        common = Path(self.git.text("rev-parse", "--path-format=absolute", "--git-common-dir"))
        configured = self.git.maybe("config", "--type=path", "--get-all", "lfs.storage") or ""
        return [common / name for name in [*configured.splitlines(), "lfs"]]


class Tree:
    """One side's files, for formats that refer to others: a map's tilesets, a scene's prefabs."""

    def __init__(self, store: Store, tree_ish: str) -> None:
        self._store = store
        self._tree_ish = tree_ish
        self._remembered: dict[str, bytes | None] = {}

    @cached_property
    def ids(self) -> dict[str, str]:
        """The object id of each path."""
        found = {}
        for row in self._store.git.names("ls-tree", "-r", "-z", "--full-tree", self._tree_ish):
            facts, _, path = row.partition("\t")
            found[path] = facts.rpartition(" ")[2]
        return found

    def read(self, path: str) -> bytes | None:
        if path not in self._remembered:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[path] = self._content(path)
        return self._remembered[path]

    def _content(self, path: str) -> bytes | None:
        name = self.ids.get(path)
        if name is None or self._store.sizes([name]).get(name, 0) > _LARGEST_NEIGHBOUR:
            return None
        data = self._store.git.blobs([name]).get(name)
        if data and (pointer := lfs.parse_pointer(data)):
            return self._store.held(pointer) if pointer.size <= _LARGEST_NEIGHBOUR else None
        return data

    @cached_property
    def unity_assets(self) -> dict[str, str]:
        return {guid: path for path, guid in self.unity_guids.items()}

    @cached_property
    def unity_guids(self) -> dict[str, str]:
        """The GUID of each asset, by its path."""
        options = ("-z", "-G", "--text", "--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules")
        result = self._store.git.run("grep", *options, "-e", "^guid: ", self._tree_ish, "--", "*.meta")
        lines = _GUID_LINE.findall(os.fsdecode(result.out))
        return {name.removeprefix(self._tree_ish + ":"): guid for name, guid in lines}
