"""Reads content from git's objects, and from the folder where Git LFS keeps the files that it has fetched."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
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
_PATH = re.compile(r"\t([^\0]*)")
_SUFFIX = re.compile(r"(\.\w+)\0")
_LINK_OR_SUBMODULE = re.compile(r"\x001[26]0000 \w+ \w+\t([^\0]*)")
_ID_LINES = ("-G", "-e^guid: ", "-e^uid[=:]", r"-e^\[gd_.* uid=")
_ID_MATCH = re.compile(r":([^\0\n]*)\0(?:guid: *|[^\n]*?(?=uid://))(uid://\w+|[0-9a-fA-F]{32})")
MAX_GREP_WORDS = 8  # git searches each file once for every word
_MAX_ALTERNATIVES = 500  # in one regular expression, which is slow to compile if it is long
_LFS_POINTER = lfs.POINTER_START.decode()
_GREP_OPTIONS = (
    "-z --text --no-color --no-line-number --no-column --no-textconv --no-recurse-submodules --full-name".split()
)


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
    """One repository's objects. It remembers sizes, listings and the last batch of contents."""

    def __init__(self, git: Git, is_hidden: IsHidden = nothing_hidden) -> None:
        self.git = git
        self.is_hidden = is_hidden  # says which paths `readers` keeps from the caller
        self._sizes: dict[str, int] = {}
        self._listings: dict[str, str] = {}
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

    def stream(self, ids: Sequence[str]) -> Generator[bytes, None, None]:
        """Yield the content of each of these objects, which must exist, while git reads the next ones."""
        self._last_batch = batch = {}
        with closing(self.git.stream_blobs(ids)) as contents:
            for name, data in zip(ids, contents, strict=True):
                batch[name] = data
                yield data

    def listing(self, tree_ish: str) -> str:
        """Return the output of `ls-tree -z`. It is searched as one text, which is far quicker than by row."""
        if tree_ish not in self._listings:
            self._listings[tree_ish] = "\0" + self.git.text("ls-tree", "-r", "-z", "--full-tree", tree_ish)
        return self._listings[tree_ish]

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


class RepositoryVersion(NamedTuple):
    """One version of a repository."""

    store: BlobStore
    tree_ish: str


class RelatedRepositories(NamedTuple):
    """The other repositories of a project: its submodules and its `content`, or the ones around it."""

    versions: Sequence[RepositoryVersion] = ()
    is_complete: bool = True  # False if one of them is not on this machine


class ProjectTree(FileTree):
    """The files of one tree together with those of the related repositories. Nothing is read until it is needed."""

    def __init__(self, own: RepositoryVersion, find_related: Callable[[], RelatedRepositories]) -> None:
        super().__init__(own.store.git.root)
        self.own = own
        self._find_related = find_related
        self._cache: dict[str, bytes | None] = {}

    @cached_property
    def versions(self) -> dict[str, RepositoryVersion]:
        """Each repository by the prefix of its paths."""
        related = self._find_related().versions
        return {"": self.own} | {os.path.relpath(each.store.git.root, self.root) + "/": each for each in related}

    @cached_property
    def _listings(self) -> dict[str, str]:
        return {prefix: store.listing(tree_ish) for prefix, (store, tree_ish) in self.versions.items()}

    def _mount(self, prefix: str, paths: list[str]) -> list[str]:
        """Turn a repository's own paths into paths from the root."""
        if prefix.startswith("../"):
            return [self.normalize(prefix + path) for path in paths]
        return [prefix + path for path in paths] if prefix else paths

    def _find(self, pattern: re.Pattern[str]) -> list[str]:
        return [path for prefix, text in self._listings.items() for path in self._mount(prefix, pattern.findall(text))]

    @cached_property
    def paths(self) -> set[str]:
        return set(self._find(_PATH))

    @cached_property
    def _suffixes(self) -> set[str]:
        return {suffix for text in self._listings.values() for suffix in set(_SUFFIX.findall(text))}

    def has_suffix(self, *suffixes: str) -> bool:
        return not self._suffixes.isdisjoint(suffixes)

    def paths_ending_with(self, ending: str) -> list[str]:
        paths = []
        for prefix, text in self._listings.items():
            ends = [found.end() - 1 for found in re.finditer(re.escape(ending) + "\0", text)]
            rows = [text[text.rfind("\0", 0, end) : end] for end in ends]
            paths += self._mount(prefix, [row.partition("\t")[2] for row in rows])
        return paths

    def has_folder(self, path: str) -> bool:
        prefix, own_path = self._locate(path + "/.")
        return prefix is not None and (own_path == "." or f"\t{own_path}/" in self._listings[prefix])

    @cached_property
    def opaque_folders(self) -> list[str]:
        """The symbolic links, and the submodules that are not checked out: what lies below them is not known."""
        return [path + "/" for path in self._find(_LINK_OR_SUBMODULE) if path + "/" not in self.versions]

    @property
    def is_complete(self) -> bool:
        """Whether all of the project's files are known."""
        return self._find_related().is_complete and not self.opaque_folders

    def _locate(self, path: str) -> tuple[str | None, str]:
        """Return the prefix of the innermost repository whose folder holds a path, and the path inside it."""
        absolute = self.absolute(path) + "/"
        roots = {each.store.git.root + "/": prefix for prefix, each in self.versions.items()}
        root = max(filter(absolute.startswith, roots), key=len, default="")
        return roots.get(root), absolute[len(root) : -1] or "."

    def repository_of(self, path: str) -> Git | None:
        prefix, _ = self._locate(path)
        return None if prefix is None else self.versions[prefix].store.git

    def read(self, path: str) -> bytes | None:
        if path not in self._cache:
            if len(self._cache) >= _MAX_CACHED_FILES:
                self._cache.clear()
            self._cache[path] = next((data for _, data in self.read_many([path])), None)
        return self._cache[path]

    def read_many(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each file that exists, is not too large, and may be read by the caller."""
        located = [(path, *self._locate(path)) for path in paths]
        for prefix, (store, tree_ish) in self.versions.items():
            names = {
                f"{tree_ish}:{own}": path for path, at, own in located if at == prefix and not store.is_hidden(own)
            }
            found = [each for each in store.git.object_info(names).items() if each[1].size <= _MAX_FILE_BYTES]
            for batch in batches(found, lambda each: each[1].size):
                blobs = store.git.blobs(info.id for _, info in batch)
                for name, info in batch:
                    if (data := store.through_lfs(blobs[info.id])) is not None:
                        yield names[name], data

    def declared_ids(self, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for prefix, out in reversed(list(self._grep(_ID_LINES, suffixes))):  # the repository's own come last, and win
            rows = _ID_MATCH.findall(os.fsdecode(out))
            yield from zip(self._mount(prefix, [path for path, _ in rows]), [name for _, name in rows], strict=True)

    def package_assets(self, project: str) -> dict[str, str]:
        return self.own.store.package_assets(project)

    def search(self, words: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
        """Return the files with those suffixes that may contain one of the words. Files in LFS always may."""
        if not self.has_suffix(*suffixes):
            return []
        if len(words) > MAX_GREP_WORDS:
            return sorted(path for path in self.paths if path.endswith(suffixes))
        return sorted(self._files_matching(["-F", *(f"-e{word}" for word in [*words, _LFS_POINTER])], suffixes))

    def search_values(self, keys: Sequence[str], values: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
        """Like `search`, for any number of alphanumeric values that each follow a key, as in `key: value`."""
        paths: set[str] = set()
        for start in range(0, len(values), _MAX_ALTERNATIVES):
            alternatives = "|".join(values[start : start + _MAX_ALTERNATIVES])
            pattern = f"({'|'.join(keys)})[^[:alnum:]]{{1,6}}({alternatives})|{_LFS_POINTER}"
            paths.update(self._files_matching(["-E", "-e" + pattern], suffixes))
        return sorted(paths)

    def _files_matching(self, patterns: Sequence[str], suffixes: tuple[str, ...]) -> Iterator[str]:
        for prefix, out in self._grep(["-l", *patterns], suffixes):
            yield from self._mount(prefix, [name.partition(":")[2] for name in split_nul(out)])

    def _grep(self, options: Sequence[str], suffixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
        """Yield each repository's prefix and git's output. A file that a partial clone lacks is passed over."""
        # Git matches each path against each pathspec, so of a long list only the suffixes that occur are given.
        pathspecs = ["*" + suffix for suffix in suffixes if len(suffixes) <= 4 or self.has_suffix(suffix)]
        for prefix, (store, tree_ish) in self.versions.items() if pathspecs else ():
            arguments = (*_GREP_OPTIONS, *options, tree_ish, "--", *pathspecs)
            yield prefix, store.git.run("grep", *arguments, env={"LC_ALL": "C"}).out  # quicker than with UTF-8
