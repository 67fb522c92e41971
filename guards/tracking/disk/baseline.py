"""How a work tree's files stood at the last scan. It is a cache: without it, Guards starts again from HEAD."""

from __future__ import annotations

import json
import marshal
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from guards.system import files, state
from guards.system.files import FileStamp
from guards.system.refs import RefState
from guards.system.trees import Blob
from guards.system.worktree import WorkTree

_VERSION = 2  # version 1 was in marshal's format
CLOCK_TICK = 12_000_000  # nanoseconds; Linux stamps files by a clock that may be this coarse
_COARSE_CLOCK_TICK = 2_000_000_000  # file systems that store whole seconds
LOOK_AGAIN = 0  # as a ctime
UNKNOWN_WIRING = "?"


class Seen(NamedTuple):
    """A file as a scan found it."""

    content: Blob
    entry: Blob  # what `git add` would make of it
    wiring: str = ""  # a digest of what in it wires Guards
    ctime: int = LOOK_AGAIN
    inode: int = 0


@dataclass
class Baseline:
    """The files, and the folders in which new ones could appear."""

    path: str = ""
    is_new: bool = True
    is_changed: bool = True
    began: int = field(default_factory=time.time_ns)

    scope: str = ""  # names the set of paths that it watches
    time: int = 0  # when the last scan began
    position: RefState = RefState()
    files: dict[str, Seen] = field(default_factory=dict)
    folders: dict[str, int] = field(default_factory=dict)  # with their ctimes
    ignore_files: dict[str, FileStamp | None] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)  # where a file without a record would count as being HEAD's
    nested: list[str] = field(default_factory=list)  # the repositories that walks have found inside this one

    @classmethod
    def load(cls, tree: WorkTree, name: str = "baseline") -> Baseline:
        path = f"{tree.state}/{name}"
        stored = _parsed(files.read(path) or b"")
        if stored is None:
            return cls(path)
        return replace(
            stored,
            path=path,
            is_new=False,
            is_changed=False,
            began=time.time_ns(),
            files=dict(stored.files),
            folders=dict(stored.folders),
            ignore_files=dict(stored.ignore_files),
            ignored=set(stored.ignored),
            deleted=set(stored.deleted),
            nested=list(stored.nested),
        )

    def save(self) -> None:
        if not self.is_changed:
            return
        fields = {
            "version": _VERSION,
            "scope": self.scope,
            "time": self.began,
            "position": self.position,
            "files": {path: _as_row(seen) for path, seen in self.files.items()},
            "folders": self.folders,
            "ignore_files": self.ignore_files,
            "ignored": sorted(self.ignored),
            "deleted": sorted(self.deleted),
            "nested": self.nested,
        }
        state.write(self.path, json.dumps(fields, separators=(",", ":")).encode())
        self.is_changed = False

    def put(self, path: str, seen: Seen | None) -> None:
        if self.files.get(path) == seen:
            return
        self.is_changed = True
        if seen:
            self.files[path] = seen
        else:
            del self.files[path]

    def move_to(self, position: RefState) -> None:
        self.is_changed |= position != self.position
        self.position = position

    def trusted(self, ctime: int) -> int:
        """A second change within the clock's tick leaves ctime as it is, so a recent one proves nothing."""
        tick = _COARSE_CLOCK_TICK if ctime % 1_000_000_000 == 0 else CLOCK_TICK
        return ctime if self.began - ctime > tick else LOOK_AGAIN


def _as_row(seen: Seen) -> tuple[object, ...]:
    entry = () if seen.entry == seen.content else seen.entry
    return (seen.ctime, seen.inode, seen.wiring, *seen.content, *entry)


def _from_row(ctime: int, inode: int, wiring: str, mode: int, name: str, *entry: Any) -> Seen:
    content = Blob(int(mode), name)
    return Seen(content, Blob(*entry) if entry else content, wiring, ctime, inode)


@lru_cache(maxsize=4)
def _parsed(stored: bytes) -> Baseline | None:
    """The server remembers the result by the file's bytes, so it cannot be out of date."""
    with suppress(*state.CORRUPTION_ERRORS):
        return _from_json(json.loads(stored))
    with suppress(*state.CORRUPTION_ERRORS):
        return _from_version_1(marshal.loads(stored))
    return None


def _from_json(fields: dict[str, Any]) -> Baseline | None:
    if fields["version"] != _VERSION:
        return None
    stamp, head, stashes, reflog_mark, is_merging = fields["position"]
    return Baseline(
        scope=fields["scope"],
        time=int(fields["time"]),
        position=RefState(stamp, head, tuple(stashes), tuple(reflog_mark), is_merging),
        files={path: _from_row(*row) for path, row in fields["files"].items()},
        folders=dict(fields["folders"]),
        ignore_files={path: FileStamp(*each) if each else None for path, each in fields["ignore_files"].items()},
        ignored=set(fields["ignored"]),
        deleted=set(fields["deleted"]),
        nested=list(fields["nested"]),
    )


def _from_version_1(fields: dict[str, Any]) -> Baseline:
    seen = {}
    for path, (ctime, inode, content, entry, wiring) in fields["files"].items():
        if (on_disk := Blob.parse(content)) and (in_git := Blob.parse(entry)):
            seen[path] = Seen(on_disk, in_git, wiring, ctime, inode)
    return Baseline(
        scope=fields["scope"],
        time=fields["time"],
        position=RefState(head=fields["head"], is_merging=fields["merging"]),
        files=seen,
        folders=dict(fields["directories"]),
        nested=list(fields["nested"]),
        ignore_files={".git/info/exclude": FileStamp(0, 0, 0, 0)},  # so that the folders are read again
    )
