"""A file that differs from its snapshot, and what git makes of it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from guards.system.git import join_fields
from guards.system.trees import Blob
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking.disk.snapshot import FileRecord
from guards.tracking.edits import FileVersion, git_entry
from guards.tracking.store import MAX_TEXT_BYTES


class FileChange(NamedTuple):
    """A difference between a file and its snapshot. It becomes an Edit once its author is known."""

    path: str
    old: FileRecord
    new: FileRecord
    earliest: int  # it happened between these two times
    latest: int
    at_head: Blob | None = None
    knows_head: bool = True  # False: git was not asked
    is_first_seen: bool = False  # no earlier scan included the path, and `old` is what HEAD has
    was_seen: bool = True  # False: a file may have been here before, where no scan looked

    @property
    def before(self) -> FileVersion | None:
        return self.old.version

    @property
    def after(self) -> FileVersion | None:
        return self.new.version

    @property
    def old_entry(self) -> Blob | None:
        return git_entry(self.before)

    @property
    def entry(self) -> Blob | None:
        return git_entry(self.after)

    @property
    def has_exact_time(self) -> bool:
        """Whether the file's own ctime dates the change. A deletion shows only in a folder's."""
        return self.earliest == self.latest

    @property
    def equals_head(self) -> bool:
        return self.knows_head and self.entry == self.at_head

    @property
    def is_rewrite(self) -> bool:
        """Whether the file was there and still is, with the same mode in git."""
        return self.old_entry is not None and self.entry is not None and self.old_entry.mode == self.entry.mode

    @property
    def changes_wiring(self) -> bool:
        return self.old.wiring != self.new.wiring or (self.before is not None and not self.before.blob)


class Watcher(Protocol):
    """One way to notice changes. Each found change is either accepted or postponed."""

    def includes(self, path: str) -> bool: ...

    def accept(self, change: FileChange) -> None:
        """Update the snapshot: the change has been dealt with."""

    def postpone(self, change: FileChange) -> None:
        """Have the next scan find the change again."""

    def is_as_committed(self, path: str, entry: Blob | None) -> bool:
        """Whether a file that has not changed equals the entry that HEAD now has for it."""


def with_git_blobs(tree: WorkTree, found: dict[str, FileRecord], at_head: Mapping[str, Blob]) -> dict[str, FileRecord]:
    """Fill in what `git add` would store. Line-end conversion, LFS and core.fileMode make that differ from the disk."""
    present = {path: each.version for path, each in found.items() if each.version and is_trackable(path)}
    ids = _ids_after_filters(tree, [path for path, each in present.items() if _needs_hashing(each, at_head.get(path))])
    modes = _modes_that_git_keeps(tree, present, at_head)
    for path, version in present.items():
        present[path] = FileVersion(modes.get(path, version.mode), version.blob, ids.get(path, version.blob))
    return found | {path: found[path]._replace(version=version) for path, version in present.items()}


def _modes_that_git_keeps(
    tree: WorkTree, present: dict[str, FileVersion], at_head: Mapping[str, Blob]
) -> dict[str, int]:
    entries = {path: Blob(version.mode, "").with_git_mode() for path, version in present.items()}
    differing = [path for path, entry in entries.items() if at_head.get(path, entry).mode != entry.mode]
    if differing and tree.git.maybe("config", "--type=bool", "core.fileMode") == "false":
        return {path: at_head[path].mode for path in differing}
    return {}


def _needs_hashing(version: FileVersion, at_head: Blob | None) -> bool:
    return not version.is_link and not version.is_unread and (at_head is None or at_head.id != version.blob)


def _ids_after_filters(tree: WorkTree, paths: list[str]) -> dict[str, str]:
    if not paths:
        return {}
    # Git maps a smaller file into memory whole. It streams a larger one, and compresses that even if it stores nothing.
    settings = ("-c", f"core.bigFileThreshold={MAX_TEXT_BYTES}", "-c", "pack.compression=0")
    out = tree.git.run(*settings, "hash-object", "--stdin-paths", stdin=join_fields(map(_as_line, paths), "\n")).out
    return dict(zip(paths, out.decode().split(), strict=False))


def _as_line(path: str) -> str:
    """Quote a path if need be. Git takes a line that starts with a quotation mark for a C string."""
    if path.isprintable() and not path.startswith('"'):
        return path
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
