"""The content store: git objects in a folder of their own, in the repository's hash."""

from __future__ import annotations

import hashlib
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import BinaryIO, TypeVar

from guards.core.actions import Texts
from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.system import files, state
from guards.system.git import Git, GitError, Variables
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.edits import FileVersion, git_entry

MEGABYTE = 1 << 20
MAX_TEXT_BYTES = 8 * MEGABYTE  # no larger file is read into memory

T = TypeVar("T")
Content = FileVersion | Blob | None


class GitWithObjects(Git):
    """Git in the user's repository that writes objects to another folder, and also reads those of `alternates`."""

    def __init__(self, tree: WorkTree, objects: str, *alternates: str) -> None:
        super().__init__(tree.root, tree.invocation.environ)
        # Git splits the list at colons, and a path may hold one.
        quoted = ['"' + each.replace("\\", "\\\\").replace('"', '\\"') + '"' for each in alternates]
        self._variables = {"GIT_OBJECT_DIRECTORY": objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(quoted)}

    def _environment(self, extra: Variables | None = None) -> dict[str, str]:
        return super()._environment({**self._variables, **(extra or {})})


class ContentStore:
    """Stores and reads file contents. Reading falls back on the repository's own objects.

    A content that cannot be written, as on a full disk, still gets its id, and `failure` says why it is missing.
    """

    def __init__(self, tree: WorkTree, algorithm: str = "sha1", is_writable: bool = False) -> None:
        self.tree = tree
        self.folder = tree.shared_state + "/objects"
        self.algorithm = algorithm
        self.is_writable = is_writable
        self.failure: OSError | None = None
        self._in_memory: dict[str, bytes | None] = {}

    def git(self) -> Git:
        """Return git as it is in the repository, but able to read the store too."""
        alternates = [self.folder] if os.path.isdir(self.folder) else []
        return GitWithObjects(self.tree, self.tree.common_dir + "/objects", *alternates)

    def own_objects(self, names: Iterable[str]) -> list[str]:
        """Return the names that the store itself has."""
        return list(query_skipping_damaged(GitWithObjects(self.tree, self.folder).object_info, list(names)))

    def loose_path(self, name: str) -> str:
        return f"{self.folder}/{name[:2]}/{name[2:]}"

    def is_loose(self, name: str) -> bool:
        stamp = files.stamp(self.loose_path(name))
        return stamp is not None and stamp.size > 0  # a power cut leaves empty files

    def _hash(self, size: int, chunks: Iterable[bytes]) -> str:
        digest = hashlib.new(self.algorithm, _header(size), usedforsecurity=False)
        for chunk in chunks:
            digest.update(chunk)
        return digest.hexdigest()

    def id_of_file(self, full_path: str, status: os.stat_result) -> str:
        return self._hash(status.st_size, _chunks(full_path, status))

    def add(self, data: bytes) -> str:
        """Store a content, and return its id."""
        name = self._hash(len(data), [data])
        if not self._write(name, len(data), [data]):
            self._in_memory[name] = data
        return name

    def add_file(self, full_path: str, status: os.stat_result) -> str:
        if status.st_size <= MAX_TEXT_BYTES:
            return self.add(b"".join(_chunks(full_path, status)))
        name = self.id_of_file(full_path, status)
        self._write(name, status.st_size, _chunks(full_path, status))
        return name

    def _write(self, name: str, size: int, chunks: Iterable[bytes]) -> bool:
        """Write a loose object without starting git. Small ones are not compressed, which would slow the hook."""
        if not self.is_writable:
            return False
        if self.is_loose(name):
            return True
        path = self.loose_path(name)
        compressor = zlib.compressobj(zlib.Z_BEST_SPEED if size > MEGABYTE else zlib.Z_NO_COMPRESSION)
        try:
            with files.atomic_writer(path, state.mode_for(path)) as file:
                file.write(compressor.compress(_header(size)))
                file.writelines(map(compressor.compress, chunks))
                file.write(compressor.flush())
        except OSError as error:
            self.failure = error
            return False
        return True

    def load(self, contents: Iterable[Content]) -> None:
        """Read many contents ahead, with few git processes."""
        names = {name for name in map(_id_of, contents) if name and name not in self._in_memory}
        self._in_memory |= {name: self._read_loose(name) for name in names}
        if packed := [name for name in names if self._in_memory[name] is None]:
            self._in_memory |= query_skipping_damaged(partial(self.git().blobs, max_size=MAX_TEXT_BYTES), packed)

    def _read_loose(self, name: str) -> bytes | None:
        with suppress(OSError, zlib.error), open(self.loose_path(name), "rb") as file:
            stored = zlib.decompressobj().decompress(file.read(MAX_TEXT_BYTES), MAX_TEXT_BYTES)
            header, _, data = stored.partition(b"\0")
            if header + b"\0" == _header(len(data)):
                return data
        return None

    def read(self, content: Content) -> bytes | None:
        """Return the bytes, or None if they are gone or too large. An absent file gives empty bytes."""
        if isinstance(content, FileVersion) and content.is_unread:
            return None
        name = _id_of(content)
        if not name:
            return b""
        self.load([content])
        return self._in_memory[name]

    def texts(self, before: Content, after: Content) -> Texts | None:
        self.load([before, after])
        old = self.read(before)
        new = self.read(after)
        return None if old is None or new is None else Texts(decode(old), decode(new))

    def copy_from_git(self, names: Iterable[str]) -> None:
        """Store blobs of the repository, so that they outlive a `git gc`."""
        for data in self.tree.git.blobs([name for name in names if not self.is_loose(name)], MAX_TEXT_BYTES).values():
            self.add(data)

    def copy_to_git(self, version: FileVersion) -> None:
        """Make sure that the repository has a version's git blob."""
        if not self.tree.git.object_info([version.git_blob]):
            data = self.read(git_entry(version))
            if data is None:
                raise GuardsError("git has pruned it, and no copy of it is left")
            self.tree.git.output("hash-object", "-w", "--stdin", stdin=data)

    def index_row(self, path: str, entry: Blob | None) -> str:
        """Return a line for `git update-index --index-info`."""
        nothing = "0 " + "0" * len(self._hash(0, []))
        return f"{entry or nothing}\t{path}"

    def missing(self, versions: dict[str, FileVersion]) -> list[str]:
        """Return the keys of the versions whose contents are gone or damaged."""
        ids = {key: version.content_id for key, version in versions.items()}
        not_found = {
            name for name in ids.values() if self._in_memory.get(name) is None and self._read_loose(name) is None
        }
        not_found -= query_skipping_damaged(self.git().object_info, list(not_found)).keys()
        return [key for key, name in ids.items() if name in not_found]

    def copy_to(self, version: FileVersion, target: BinaryIO) -> None:
        """Write a content of any size into an open file. Raises GuardsError if it is gone."""
        name = version.content_id
        data = self._in_memory.get(name) or self._read_loose(name)
        if data is not None:
            target.write(data)
        elif not self.git().copy_blob(name, target):
            raise GuardsError(f"the copy of it is damaged, or no longer in {self.folder}")


def query_skipping_damaged(query: Callable[[list[str]], dict[str, T]], names: list[str]) -> dict[str, T]:
    """Query git about many objects. Git stops at a damaged one, so after a failure each is queried alone."""
    try:
        return query(names)
    except GitError:
        singles = [query_skipping_damaged(query, [name]) for name in names] if len(names) > 1 else []
        return {name: answer for each in singles for name, answer in each.items()}


def _header(size: int) -> bytes:
    return b"blob %d\0" % size


def _id_of(content: Content) -> str:
    if isinstance(content, FileVersion):
        return "" if content.is_unread else content.content_id
    return content.id if content and not content.is_submodule else ""


def _chunks(full_path: str, status: os.stat_result) -> Iterator[bytes]:
    if stat.S_ISLNK(status.st_mode):
        yield os.fsencode(os.readlink(full_path))
        return
    with open(full_path, "rb", buffering=0) as file:
        while chunk := file.read(min(status.st_size + 1, MEGABYTE)):
            yield chunk
