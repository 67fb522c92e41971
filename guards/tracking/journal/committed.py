"""The bytes that a file had on disk while it was as committed.

Such a file is not copied beforehand. Git has its blob, which filters and line-end conversion can make differ from the
file, and a copy of the index has the size that the file really had.
"""

from __future__ import annotations

import os
import re
import shutil
import stat
from collections.abc import Sequence
from typing import NamedTuple

from guards.system import files, state, trees
from guards.system.git import Git, join_fields
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.journal import limits, versions
from guards.tracking.journal.store import Journal
from guards.tracking.journal.versions import Reader, Version

_ENTRY = re.compile(r"^(\w) (\d+) (\w+) 0\t([^\0]*)\0[^\0]*?size: (\d+)", re.MULTILINE)
_LFS_POINTER = b"version https://git-lfs."
_PREFIX = "index-"
_MOST_ARGUMENTS = 300


class _Entry(NamedTuple):
    blob: Blob
    size: int  # on disk; 0 also where git does not know


def copy_index(journal: Journal, tree: WorkTree, afresh: bool) -> str:
    """Returns the copy's name, which is its own, so that a look that is killed leaves the last snapshot's copy."""
    stamp = files.stamp(tree.git_dir + "/index")
    name = _PREFIX + files.digest(repr(stamp).encode())
    copy = f"{journal.own_folder}/{name}"
    if stamp and (afresh or not os.path.exists(copy)):
        with open(tree.git_dir + "/index", "rb") as source, files.atomic_writer(copy, state.mode_for(copy)) as target:
            shutil.copyfileobj(source, target, limits.MEGABYTE)
    return name


def forget_other_copies(journal: Journal, kept: str) -> None:
    for name in os.listdir(journal.own_folder):
        if name.startswith(_PREFIX) and name != kept:
            files.remove(f"{journal.own_folder}/{name}")


class Committed:
    """The files that git had at the last look. `index` is the path of that look's copy."""

    def __init__(self, git: Git, index: str) -> None:
        self._git = git
        self._env = {"GIT_INDEX_FILE": index}

    def differing_from(self, head: str) -> list[str]:
        options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=all")
        return self._git.names("diff-index", *options, head or self._git.empty_tree(), "--", env=self._env)

    def versions(self, later: dict[str, Version], reader: Reader) -> dict[str, Version]:
        """For those paths of `later` that git had. A later version lends its permissions."""
        git = self._git
        entries = self._entries(list(later))
        usual = usual_permissions(git.root)
        found = {path: Version(_mode(each.blob, later[path], usual), "", each.size) for path, each in entries.items()}
        filtered = _filtered(git, list(entries))
        for batch in versions.batches({path: each.size for path, each in entries.items()}):
            small = {path: entries[path] for path in batch if reader.has_room_for(entries[path].size)}
            blobs = trees.small_blobs(git, {each.blob.id for each in small.values()}, limits.LARGEST_FILE)
            for path, entry in small.items():
                if entry.blob.id in blobs and reader.has_room_for(entry.size):
                    data = _as_on_disk(git, path, entry, blobs[entry.blob.id], path in filtered)
                    found[path] = _kept(found[path], data, reader)
        return found

    def _entries(self, paths: Sequence[str]) -> dict[str, _Entry]:
        if not paths:
            return {}
        pathspecs = paths if len(paths) <= _MOST_ARGUMENTS else ()
        command = ("--literal-pathspecs", "ls-files", "-z", "-t", "--stage", "--debug", "--", *pathspecs)
        wanted = set(paths)
        found = {}
        for tag, mode, name, path, size in _ENTRY.findall(self._git.text(*command, env=self._env)):
            is_left_out = tag == "S" and size == "0"  # by a sparse checkout
            if path in wanted and not is_left_out:
                found[path] = _Entry(Blob(int(mode, 8), name), int(size))
        return {path: entry for path, entry in found.items() if not entry.blob.is_submodule}


def _kept(version: Version, data: bytes | None, reader: Reader) -> Version:
    if data is None:
        return version
    return version._replace(id=reader.kept(data), size=len(data))


def _filtered(git: Git, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    fields = git.names("check-attr", "-z", "--stdin", "filter", "working-tree-encoding", stdin=join_fields(paths))
    return {
        path for path, value in zip(fields[::3], fields[2::3], strict=True) if value not in ("unspecified", "unset")
    }


def _as_on_disk(git: Git, path: str, entry: _Entry, blob: bytes, is_filtered: bool) -> bytes | None:
    fits = len(blob) == entry.size
    if entry.blob.is_link or (fits and (not is_filtered or blob.startswith(_LFS_POINTER))):
        return blob
    with_crlf = re.sub(rb"(?<!\r)\n", b"\r\n", blob)
    if len(with_crlf) == entry.size and not is_filtered:
        return with_crlf
    result = git.run("cat-file", "--filters", f"--path={path}", entry.blob.id)
    if result.code:
        return None
    if fits and len(result.out) != entry.size:  # the file was written by hand, and never went through the filter
        return blob
    return result.out


def usual_permissions(root: str) -> int:
    """`.git` shows the umask under which git works here."""
    return os.stat(root + "/.git").st_mode & 0o666


def has_odd_permissions(version: Version, usual: int) -> bool:
    """Whether git would check the file out with others."""
    return stat.S_ISREG(version.mode) and stat.S_IMODE(version.mode) not in (usual, _executable(usual))


def _executable(permissions: int) -> int:
    """By whoever may read it."""
    return permissions | (permissions & 0o444) >> 2


def _mode(blob: Blob, later: Version, usual: int) -> int:
    """Of a mode, git records only the kind and whether the owner may run the file."""
    if blob.is_link:
        return later.mode if later.is_link else stat.S_IFLNK | 0o777
    is_executable = blob.mode & stat.S_IXUSR
    if stat.S_ISREG(later.mode) and later.mode & stat.S_IXUSR == is_executable:
        return later.mode
    return stat.S_IFREG | (_executable(usual) if is_executable else usual)
