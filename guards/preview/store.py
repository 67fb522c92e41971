"""Reads content from git's objects, and from the folder where Git LFS keeps the files that it has fetched."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from guards.preview.formats import lfs
from guards.preview.formats.file_tree import FileTree, declared_id
from guards.session.visibility import IsHidden, nothing_hidden
from guards.system.git import Git, split_nul

T = TypeVar("T")

_MAX_FILE_BYTES = 64 << 20
_MAX_CACHED_FILES = 256
_BATCH_BYTES = 24 << 20
_BATCH_FILES = 5000
_MAX_GREP_WORDS = 12  # git reads each file once for every word
_GREP_OPTIONS = "-l -z -F --text --no-color --no-textconv --no-recurse-submodules --full-name".split()


def batches(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Split items into lists whose contents fit in memory together."""
    batch = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size > _BATCH_BYTES:
            yield batch
            batch = []
            size = 0
    yield batch


class BlobStore:
    """One repository's objects. It remembers sizes, declared ids and the last batch of contents."""

    def __init__(self, git: Git, is_hidden: IsHidden = nothing_hidden) -> None:
        self.git = git
        self.is_hidden = is_hidden  # says which paths `readers` keeps from the caller
        self._sizes: dict[str, int] = {}
        self._declared_ids: dict[str, str] = {}
        self._last_batch: dict[str, bytes] = {}
        self._package_assets: dict[str, dict[str, str]] = {}

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Return a mapping with the size of at least those of the objects that this clone has."""
        unknown = [name for name in ids if name not in self._sizes]
        self._sizes |= {name: info.size for name, info in self.git.object_info(unknown).items()}
        return self._sizes

    def blobs(self, ids: Sequence[str]) -> dict[str, bytes]:
        """Return a mapping with the content of at least those of the objects that this clone has."""
        if not all(name in self._last_batch for name in ids):
            self._last_batch = self.git.blobs(ids)
        return self._last_batch

    def declared_ids(self, blobs: dict[str, str]) -> Iterator[tuple[str, str]]:
        """Yield each path with the GUID or uid that its blob declares. Two trees share most, which are read once."""
        unknown = [(path, name) for path, name in blobs.items() if name not in self._declared_ids]
        for start in range(0, len(unknown), _BATCH_FILES):
            batch = unknown[start : start + _BATCH_FILES]
            contents = self.git.blobs(name for _, name in batch)
            self._declared_ids |= {name: declared_id(path, contents.get(name, b"")) for path, name in batch}
        return ((path, self._declared_ids[name]) for path, name in blobs.items())

    def through_lfs(self, data: bytes) -> bytes | None:
        """Return the file that an LFS pointer stands for, or None if it is not fetched. Other data is unchanged."""
        pointer = lfs.parse_pointer(data)
        if pointer is None:
            return data
        for folder in self._lfs_folders if pointer.size <= _MAX_FILE_BYTES else ():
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

    def package_assets(self, project: str) -> dict[str, str]:
        if project not in self._package_assets:
            cache = Path(self.git.root, project, "Library/PackageCache")
            found = guids_on_disk(cache.rglob("*.meta"))
            self._package_assets[project] = {
                guid: f"Packages/{path.relative_to(cache)}" for guid, path in found.items()
            }
        return self._package_assets[project]


def guids_on_disk(meta_files: Iterable[Path]) -> dict[str, Path]:
    """Return the asset of each .meta file, by its GUID."""
    assets = {}
    for path in meta_files:
        try:
            with path.open("rb") as file:
                assets[declared_id(path.name, file.read(1000))] = path.with_suffix("")
        except OSError:
            continue
    return assets


class Checkout(NamedTuple):
    """One version of a repository."""

    store: BlobStore
    tree_ish: str


class RelatedRepositories(NamedTuple):
    """The other repositories of a project: its submodules and its `content`, or the ones around it."""

    checkouts: Sequence[Checkout] = ()
    is_complete: bool = True  # False if one of them is not on this machine


class ProjectTree(FileTree):
    """The files of one tree together with those of the related repositories. Nothing is read until it is needed."""

    def __init__(self, own: Checkout, find_related: Callable[[], RelatedRepositories]) -> None:
        super().__init__(own.store.git.root)
        self.own = own
        self._find_related = find_related
        self._cache: dict[str, bytes | None] = {}

    @cached_property
    def checkouts(self) -> dict[str, Checkout]:
        """Each repository by the prefix of its paths."""
        related = self._find_related().checkouts
        return {"": self.own} | {os.path.relpath(each.store.git.root, self.root) + "/": each for each in related}

    @cached_property
    def _entries(self) -> dict[str, dict[str, str]]:
        """For each repository's prefix, its `ls-tree` entries by path."""
        entries = {}
        for prefix, (store, tree_ish) in self.checkouts.items():
            rows = (row.partition("\t") for row in store.git.names("ls-tree", "-r", "-z", "--full-tree", tree_ish))
            entries[prefix] = {self._mounted(prefix, path): entry for entry, _, path in rows}
        return entries

    def _mounted(self, prefix: str, path: str) -> str:
        return self.normalize(prefix + path) if prefix.startswith("../") else prefix + path

    @cached_property
    def paths(self) -> set[str]:
        return set().union(*self._entries.values())

    @cached_property
    def opaque_folders(self) -> list[str]:
        """The symbolic links, and the submodules that are not checked out: what lies below them is not known."""
        modes = ("120000", "160000")
        found = [path for each in self._entries.values() for path, entry in each.items() if entry.startswith(modes)]
        return [path + "/" for path in found if path + "/" not in self.checkouts]

    @property
    def is_complete(self) -> bool:
        """Whether all of the project's files are known."""
        return self._find_related().is_complete and not self.opaque_folders

    def repository_of(self, path: str) -> Git | None:
        """Return the innermost repository whose folder holds a path."""
        gits = [each.store.git for each in self.checkouts.values()]
        around = [git for git in gits if self.absolute(path).startswith(git.root + "/")]
        return max(around, key=lambda git: len(git.root), default=None)

    def read(self, path: str) -> bytes | None:
        if path not in self._cache:
            if len(self._cache) >= _MAX_CACHED_FILES:
                self._cache.clear()
            self._cache[path] = next((data for _, data in self.read_many([self.normalize(path)])), None)
        return self._cache[path]

    def read_many(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each file that exists, is not too large, and may be read by the caller."""
        for prefix, entries in self._entries.items():
            store = self.checkouts[prefix].store
            ids = {
                path: _object_id(entries[path])
                for path in paths
                if path in entries and not store.is_hidden(os.path.relpath(self.absolute(path), store.git.root))
            }
            known = store.sizes(ids.values())
            sizes = {path: known[name] for path, name in ids.items() if 0 <= known.get(name, -1) <= _MAX_FILE_BYTES}
            for batch in batches(sizes, sizes.__getitem__):
                blobs = store.git.blobs(ids[path] for path in batch)
                for path in batch:
                    if (data := store.through_lfs(blobs[ids[path]])) is not None:
                        yield path, data

    def declared_ids(self, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for prefix, entries in reversed(self._entries.items()):  # the repository's own come last, and win
            blobs = {path: _object_id(entry) for path, entry in entries.items() if path.endswith(suffixes)}
            yield from self.checkouts[prefix].store.declared_ids(blobs)

    def package_assets(self, project: str) -> dict[str, str]:
        return self.own.store.package_assets(project)

    def search(self, words: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
        """Return the files with those suffixes that may contain one of the words."""
        candidates = [path for path in self.paths if path.endswith(suffixes)]
        if not candidates or len(words) > _MAX_GREP_WORDS:
            return sorted(candidates)
        patterns = [f"-e{word}" for word in [*words, lfs.POINTER_START.decode()]]
        pathspecs = ["*" + suffix for suffix in {path[path.rfind(".") :] for path in candidates}]
        found = []
        for prefix, (store, tree_ish) in self.checkouts.items():
            result = store.git.run("grep", *_GREP_OPTIONS, *patterns, tree_ish, "--", *pathspecs)
            if result.code > 1:
                return sorted(candidates)
            found += [self._mounted(prefix, name.removeprefix(tree_ish + ":")) for name in split_nul(result.out)]
        return sorted(found)


def _object_id(entry: str) -> str:
    return entry.rpartition(" ")[2]
