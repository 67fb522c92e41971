"""The state of a work tree's files at the last scan. It is a cache: without it, Guards starts again from HEAD."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from guards.system import files, state
from guards.system.files import FileStamp
from guards.system.refs import RefState
from guards.system.trees import Blob
from guards.tracking.edits import FileVersion

GUARDED_FILES = "snapshot-guarded"
OTHER_FILES = "snapshot-other"

VERSION = 1
MAX_RECENT_FILES = 100  # when more differ from the stored table, it is written anew
CLOCK_TICK = 12_000_000  # nanoseconds; Linux stamps files by a clock that may be this coarse
COARSE_CLOCK_TICK = 2_000_000_000  # file systems that store whole seconds
_NOT_STORED = ("path", "is_new", "is_changed", "stored_table")


class FileRecord(NamedTuple):
    """A path as a scan found it."""

    version: FileVersion | None
    ctime: int | None = None  # None: it must be read again
    inode: int = 0
    wiring: str = ""  # a digest of what in it wires Guards

    def is_current(self, status: os.stat_result | None) -> bool:
        """Whether the file is untouched. Any write moves ctime."""
        if status is None:
            return self.version is None
        return status.st_ctime_ns == self.ctime and status.st_ino == self.inode

    def as_row(self) -> tuple[object, ...]:
        version: tuple[object, ...] = self.version or ()
        if self.version and self.version.blob == self.version.git_blob:
            version = self.version[:2]
        return (self.ctime, self.inode, self.wiring, *version)

    @classmethod
    def from_row(cls, ctime: int | None, inode: int, wiring: str, *version: Any) -> FileRecord:
        return cls(FileVersion(version[0], version[1], version[-1]) if version else None, ctime, inode, wiring)


def trusted_ctime(ctime: int, now: int) -> int | None:
    """Return the ctime unless it is recent: a second change within the clock's tick leaves it as it is."""
    tick = COARSE_CLOCK_TICK if ctime % 1_000_000_000 == 0 else CLOCK_TICK
    return ctime if now - ctime > tick else None


@dataclass
class Snapshot:
    """A record of all guarded files, or of those other files that differ from HEAD.

    It is stored as two lines. The second is a table of the files, and the first has the other fields and the files that
    differ from that table. So one edit does not make the server encode and parse thousands of rows.
    """

    path: str = ""
    is_new: bool = True
    is_changed: bool = False
    stored_table: bytes = b"{}"

    scope: str = ""  # names the set of paths that are guarded
    refs: RefState = RefState()
    files: dict[str, FileRecord] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)  # the paths that were skipped

    # Guarded files are found by walking the folders that could hold one.
    time: int = 0  # when the last walk began
    folders: dict[str, int | None] = field(default_factory=dict)  # with their ctimes
    ignore_files: dict[str, FileStamp | None] = field(default_factory=dict)
    nested: list[str] = field(default_factory=list)  # the repositories inside this one

    # The other files are found by `git status`.
    staged: dict[str, Blob] = field(default_factory=dict)  # the index's entries that differ from HEAD
    index_copy: str = ""  # the name of a copy of git's index
    flagged: dict[str, str] = field(default_factory=dict)  # its `skip-worktree` and `assume-unchanged` files
    known_folders: list[str] = field(default_factory=list)
    listed_ignored: list[str] = field(default_factory=list)  # the ignored paths whose files are in `files`

    @classmethod
    def load(cls, path: str) -> Snapshot:
        stored = _parse(files.read(path) or b"")
        if stored is None:
            return cls(path)
        tables: dict[str, Any] = {name: copy(value) for name, value in vars(stored).items()}
        return replace(cls(**tables), path=path, is_new=False)

    def save(self) -> None:
        if not self.is_changed:
            return
        table = _parse_table(self.stored_table)
        recent = {path: record for path, record in self.files.items() if table.get(path) != record}
        removed = list(table.keys() - self.files.keys())
        if len(recent) + len(removed) > MAX_RECENT_FILES:
            self.stored_table = _encode(_as_rows(self.files))
            recent, removed = {}, []
        fields = {name: value for name, value in vars(self).items() if name not in _NOT_STORED}
        fields |= {"version": VERSION, "files": _as_rows(recent), "removed": removed, "ignored": sorted(self.ignored)}
        state.write(self.path, _encode(fields) + b"\n" + self.stored_table)
        self.is_changed = False

    def put(self, path: str, record: FileRecord | None) -> None:
        if self.files.get(path) == record:
            return
        self.is_changed = True
        if record:
            self.files[path] = record
        else:
            del self.files[path]

    def update(self, **fields: object) -> None:
        self.is_changed |= any(getattr(self, name) != value for name, value in fields.items())
        vars(self).update(fields)


def _encode(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def _as_rows(records: dict[str, FileRecord]) -> dict[str, tuple[object, ...]]:
    return {path: record.as_row() for path, record in records.items()}


def _from_rows(rows: dict[str, list[Any]]) -> dict[str, FileRecord]:
    return {path: FileRecord.from_row(*row) for path, row in rows.items()}


@lru_cache(maxsize=4)
def _parse_table(stored: bytes) -> Mapping[str, FileRecord]:
    return _from_rows(json.loads(stored))


@lru_cache(maxsize=4)
def _parse(stored: bytes) -> Snapshot | None:
    """Parse a stored snapshot. The server caches the result by the file's bytes, so it cannot be out of date."""
    with suppress(*state.CORRUPTION_ERRORS):
        first_line, _, table = stored.partition(b"\n")
        fields = json.loads(first_line)
        if fields.pop("version") == VERSION:
            return _from_json(fields, table)
    return None


def _from_json(fields: dict[str, Any], table: bytes) -> Snapshot:
    removed = fields.pop("removed")
    snapshot = Snapshot(**fields, stored_table=table)
    stamp, head, stashes, reflog_mark, *rest = fields["refs"]
    snapshot.refs = RefState(stamp, head, tuple(stashes), tuple(reflog_mark), *rest)
    snapshot.files = {**_parse_table(table), **_from_rows(fields["files"])}
    for path in removed:
        del snapshot.files[path]
    snapshot.ignored = set(fields["ignored"])
    snapshot.ignore_files = {path: FileStamp(*each) if each else None for path, each in fields["ignore_files"].items()}
    snapshot.staged = {path: Blob(*each) for path, each in fields["staged"].items()}
    return snapshot
