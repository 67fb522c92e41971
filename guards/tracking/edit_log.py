"""The edit log of a clone: one append-only file for each turn, and an index by path that can be rebuilt from them."""

from __future__ import annotations

import json
import os
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice

from guards.system import files, state
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.edits import Approval, Edit, FileVersion, Json, chain_of, git_entry, is_same_for_git

STASHES = "refs/stash"  # in place of a work tree's name, for edits that were first seen in a stash
OUTSIDE_TURNS = "outside-"  # starts the names of the daily files for edits and approvals that belong to no turn
_INDEX_FILES = 256


class EditLog:
    """Reads the log as one work tree sees it. What is added stays in memory until `save`, under the clone's lock."""

    def __init__(self, tree: WorkTree) -> None:
        self.tree_name = tree.name
        self.turns_folder = tree.shared_state + "/turns"
        self._index_folder = tree.shared_state + "/by-path"
        self._index: dict[str, bytes] = {}
        self._unsaved_by_turn: dict[str, list[bytes]] = {}
        self._unsaved_by_index_file: dict[str, list[bytes]] = {}

    def turn_file(self, name: str) -> str:
        return f"{self.turns_folder}/{name}.jsonl"

    def turn_names(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [name.removesuffix(".jsonl") for name in os.listdir(self.turns_folder) if name.endswith(".jsonl")]
        return []

    def has_turn(self, name: str) -> bool:
        """Whether the turn has a header. A kill can leave its file empty."""
        stamp = files.stamp(self.turn_file(name))
        return name in self._unsaved_by_turn or bool(stamp and stamp.size)

    def read_turn_file(self, name: str) -> list[Json]:
        return [
            *state.read_json_lines(self.turn_file(name)),
            *state.parse_json_lines(self._unsaved_by_turn.get(name, ())),
        ]

    def add(self, record: Edit | Approval) -> None:
        turn = record.turn if isinstance(record, Edit) else ""
        line = self.add_to_turn(turn, record.as_json())
        self._unsaved_by_index_file.setdefault(_index_name(record.path), []).append(line)

    def add_to_turn(self, turn: str, fields: Json) -> bytes:
        line = state.json_line(fields)
        self._unsaved_by_turn.setdefault(turn or todays_file(), []).append(line)
        return line

    def save(self) -> None:
        for name, lines in self._unsaved_by_turn.items():
            state.append(self.turn_file(name), b"".join(lines))
        for name, lines in self._unsaved_by_index_file.items():
            state.append(f"{self._index_folder}/{name}", b"".join(lines))
        self._unsaved_by_turn.clear()
        self._unsaved_by_index_file.clear()
        self._index.clear()

    def has_index(self) -> bool:
        return os.access(self._index_folder, os.F_OK)

    def rebuild_index(self) -> None:
        records = [
            record
            for name in self.turn_names()
            for record in state.read_json_lines(self.turn_file(name))
            if "path" in record
        ]
        records.sort(key=lambda record: ("approves" in record, record.get("time", 0)))
        lines: dict[str, list[bytes]] = {}
        for record in records:
            lines.setdefault(_index_name(record["path"]), []).append(state.json_line(record))
        fresh = self._index_folder + ".new"
        shutil.rmtree(fresh, ignore_errors=True)
        state.make_folder(fresh)
        for name, some in lines.items():
            state.append(f"{fresh}/{name}", b"".join(some))
        shutil.rmtree(self._index_folder, ignore_errors=True)
        os.rename(fresh, self._index_folder)
        self._index.clear()

    def paths_with_violations(self) -> set[str]:
        with suppress(FileNotFoundError):
            data = b"".join(files.read(entry.path) or b"" for entry in os.scandir(self._index_folder))
            lines = [line for line in data.split(b"\n") if b'"status":"violation"' in line]
            return {fields["path"] for fields in state.parse_json_lines(lines)}
        return set()

    def _lines(self, path: str) -> Iterator[bytes]:
        """Yield the path's lines, newest first. Most questions need only the last few, so the rest is never split."""
        name = _index_name(path)
        prefix = state.json_line({"path": path}).removesuffix(b"}")
        yield from (line for line in reversed(self._unsaved_by_index_file.get(name, ())) if line.startswith(prefix))
        if name not in self._index:
            self._index[name] = files.read(f"{self._index_folder}/{name}") or b""
        data = self._index[name]
        start = len(data)
        while (start := data.rfind(prefix, 0, start)) >= 0:
            end = data.find(b"\n", start + 1)
            yield data[start:end] if end >= 0 else data[start:]

    def edits_in_clone(self, path: str) -> Iterator[Edit]:
        """Yield the path's edits in every work tree, newest first, with their approvals applied."""
        approvals: list[Approval] = []
        for line in self._lines(path):
            try:
                record = parse_record(json.loads(line))
            except state.CORRUPTION_ERRORS:  # a kill or a full disk has torn the line
                continue
            if isinstance(record, Approval):
                approvals.insert(0, record)
            else:
                yield with_approvals(record, approvals)

    def edits(self, path: str) -> Iterator[Edit]:
        return (edit for edit in self.edits_in_clone(path) if edit.tree == self.tree_name)

    def last_edit(self, path: str) -> Edit | None:
        return next(self.edits(path), None)

    def chain(self, path: str) -> list[Edit]:
        """Return the edits that lead from HEAD's version to the file as it was last recorded."""
        return chain_of(self.edits(path))

    def chain_before(self, edit: Edit) -> list[Edit]:
        return chain_of(islice(dropwhile(lambda each: each.id != edit.id, self.edits(edit.path)), 1, None))

    def chain_to(self, path: str, content: FileVersion | None, base: Blob | None) -> list[Edit]:
        """Return the newest chain, in any work tree, that leads from git's entry `base` to the content."""
        by_tree: dict[str, list[Edit]] = {}
        for edit in self.edits_in_clone(path):
            by_tree.setdefault(edit.tree, []).append(edit)
        chains = [next(_chains_to(edits, content, base), []) for edits in by_tree.values()]
        return max(filter(None, chains), key=lambda chain: chain[-1].time, default=[])


def todays_file() -> str:
    return OUTSIDE_TURNS + time.strftime("%Y%m%d")


def _chains_to(newest_first: list[Edit], content: FileVersion | None, base: Blob | None) -> Iterator[list[Edit]]:
    """Yield each chain that leads from `base` to the content, newest first."""
    # Git is not asked about a file tool's edit of an unguarded file, so the next edit may know more of its result.
    next_before = None
    for position, edit in enumerate(newest_first):
        forms = (
            [edit.after, next_before]
            if next_before and edit.after and next_before.blob == edit.after.blob
            else [edit.after]
        )
        next_before = edit.before
        if any(is_same_for_git(form, content) for form in forms):
            chain = chain_of(islice(newest_first, position, None))
            if chain and _starts_from(chain, base):
                yield chain


def _starts_from(chain: list[Edit], base: Blob | None) -> bool:
    return any(git_entry(edit.before) == base for edit in chain)


def parse_record(fields: Json) -> Edit | Approval:
    return Approval.from_json(fields) if "approves" in fields else Edit.from_json(fields)


def with_approvals(edit: Edit, approvals: Iterable[Approval]) -> Edit:
    for approval in approvals:
        edit = approval.apply(edit)
    return edit


def _index_name(path: str) -> str:
    return f"{zlib.crc32(os.fsencode(path)) % _INDEX_FILES:02x}"
