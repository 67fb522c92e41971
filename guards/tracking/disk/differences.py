"""Reads the files that may have changed, and says which really did."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import NamedTuple

from guards.core.policy import Policy
from guards.system import trees
from guards.system.git import join_fields
from guards.system.trees import Blob
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking.disk import contents, copies, wiring
from guards.tracking.disk.baseline import UNKNOWN_WIRING, Baseline, Seen


class Difference(NamedTuple):
    """None stands for a file that is not there."""

    path: str
    before: Seen | None
    now: Seen | None
    at_head: Blob | None
    is_first_seen: bool = False  # nobody knows when it changed, and `before` is what HEAD has

    @property
    def old(self) -> Blob | None:
        return self.before.content if self.before else None

    @property
    def new(self) -> Blob | None:
        return self.now.content if self.now else None

    @property
    def old_entry(self) -> Blob | None:
        return self.before.entry if self.before else None

    @property
    def entry(self) -> Blob | None:
        return self.now.entry if self.now else None

    @property
    def equals_head(self) -> bool:
        return self.entry == self.at_head

    @property
    def is_old_from_git(self) -> bool:
        """The earlier file was never seen, so `old` is git's form of it."""
        return self.before is not None and self.before.wiring == UNKNOWN_WIRING

    @property
    def rewires(self) -> bool:
        old = self.before.wiring if self.before else ""
        new = self.now.wiring if self.now else ""
        return new != old


def as_in_git(entry: Blob | None) -> Seen | None:
    return Seen(entry, entry, UNKNOWN_WIRING) if entry else None


class Comparison:
    """Compares files with a baseline. Those that only got a new timestamp are put into it at once."""

    def __init__(self, tree: WorkTree, policy: Policy, baseline: Baseline, head: str, keeps_copies: bool) -> None:
        self._tree = tree
        self._policy = policy
        self._baseline = baseline
        self._head = head
        self._keeps_copies = keeps_copies

    def differences(self, paths: Collection[str], first_seen: Collection[str] = ()) -> list[Difference]:
        changed = self._changed(paths)
        changed |= {path: self._look_at(path) for path in first_seen}
        if not changed:
            return []
        at_head = trees.entries(self._tree.git, self._head, list(filter(is_trackable, changed)))
        self._keep_copies(changed, at_head)
        unknown = set(first_seen)
        found = []
        for path, now in _as_git_sees(self._tree, changed, at_head).items():
            before = as_in_git(at_head.get(path)) if path in unknown else self._baseline.files.get(path)
            difference = Difference(path, before, now, at_head.get(path), path in unknown)
            if difference.is_first_seen and difference.equals_head:
                self._baseline.put(path, now)
            else:
                found.append(difference)
        return found

    def _changed(self, paths: Collection[str]) -> dict[str, Seen | None]:
        changed = {}
        for path in paths:
            known = self._baseline.files.get(path)
            now = self._look_at(path)
            if known and now and known.content == now.content:
                self._baseline.put(path, known._replace(ctime=now.ctime, inode=now.inode))
            elif known or now:
                changed[path] = now
        return changed

    def _look_at(self, path: str) -> Seen | None:
        try:
            status = os.lstat(self._tree.absolute(path))
        except OSError:
            return None
        content = contents.on_disk(self._tree, path, len(self._head))
        if content is None:
            return None
        ctime = self._baseline.trusted(status.st_ctime_ns)
        return Seen(content, content.with_git_mode(), self._wiring(path, content), ctime, status.st_ino)

    def _wiring(self, path: str, content: Blob) -> str:
        if not self._policy.own.wiring.matches(path):
            return ""
        known = self._baseline.files.get(path)
        if known and known.content == content:
            return known.wiring
        full = self._tree.absolute(path)
        data = os.fsencode(os.readlink(full)) if content.is_link else contents.small_file(full)
        return wiring.essence(self._tree, path, content, data or b"")

    def _keep_copies(self, changed: dict[str, Seen | None], at_head: dict[str, Blob]) -> None:
        if not self._keeps_copies:
            return
        for path, now in changed.items():
            if now and (path not in at_head or at_head[path].id != now.content.id):
                copies.keep(self._tree, path, now.content)


def _as_git_sees(tree: WorkTree, found: dict[str, Seen | None], at_head: dict[str, Blob]) -> dict[str, Seen | None]:
    """Line-end conversion, LFS and core.fileMode make git's entry differ from the bytes on disk."""
    present = {path: seen for path, seen in found.items() if seen and is_trackable(path)}
    ids = _ids_after_filters(tree, [path for path, seen in present.items() if _needs_hashing(seen, at_head.get(path))])
    modes = _modes_that_git_keeps(tree, present, at_head)
    for path, seen in present.items():
        present[path] = seen._replace(entry=Blob(modes.get(path, seen.entry.mode), ids.get(path, seen.entry.id)))
    return {**found, **present}


def _modes_that_git_keeps(tree: WorkTree, present: dict[str, Seen], at_head: dict[str, Blob]) -> dict[str, int]:
    remoded = [path for path, seen in present.items() if at_head.get(path, seen.entry).mode != seen.entry.mode]
    if remoded and tree.git.maybe("config", "--type=bool", "core.fileMode") == "false":
        return {path: at_head[path].mode for path in remoded}
    return {}


def _needs_hashing(seen: Seen, at_head: Blob | None) -> bool:
    is_readable = seen.content.is_file and seen.content != contents.UNREADABLE
    return is_readable and (at_head is None or at_head.id != seen.entry.id)


def _ids_after_filters(tree: WorkTree, paths: list[str]) -> dict[str, str]:
    if not paths:
        return {}
    # Git maps a smaller file into memory whole. It streams a larger one, and compresses that even if it stores nothing.
    settings = ("-c", f"core.bigFileThreshold={contents.LARGEST_TEXT}", "-c", "pack.compression=0")
    out = tree.git.run(*settings, "hash-object", "--stdin-paths", stdin=join_fields(map(_as_line, paths), "\n")).out
    return dict(zip(paths, out.decode().split(), strict=False))


def _as_line(path: str) -> str:
    """Git takes a line that starts with a quotation mark for a C string."""
    if path.isprintable() and not path.startswith('"'):
        return path
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
