"""What hooks append between two looks, one JSON line each."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from guards.system import files, state
from guards.tracking.journal.store import Journal
from guards.tracking.journal.versions import DroppedStash, Version, stashes_from_json, versions_from_json

_TAIL = 1 << 16
_LONGEST_INSTALL = 5 * 10**9  # nanoseconds


class Mark(StrEnum):
    WATCHING = "watching"  # since its clock, no agent's call has gone unlogged
    PROMPT = "prompt"
    NOTICE = "notice"  # the host itself wakes the agent
    BEGIN = "begin"
    END = "end"
    OVER = "over"  # the calls in `ended` are, whether or not their ends were logged
    STOP = "stop"
    EXIT = "exit"


@dataclass
class Record:
    mark: Mark
    key: str = ""  # of the call
    session: str = ""
    agent: str = ""  # "" in the main conversation
    clock: int = 0
    role: str = ""
    is_free: bool = False  # the call may write what it does not name
    is_serial: bool = False  # the agent's earlier calls are over
    goes_on: bool = False  # in the background
    paths: list[str] = field(default_factory=list)  # the files and folders that the call names
    seen: dict[str, Version] = field(default_factory=dict)
    stashes: dict[str, DroppedStash] = field(default_factory=dict)  # those that it is about to drop, by id
    ended: list[str] = field(default_factory=list)
    undoes: str = ""  # the call is `guards undo`, of this turn

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Record:
        record = cls(**stored)
        record.mark = Mark(record.mark)
        record.seen = versions_from_json(stored.get("seen", {}))
        record.stashes = stashes_from_json(stored.get("stashes", {}))
        return record


def path_in(own_folder: str) -> str:
    return own_folder + "/log"


def begin(journal: Journal) -> None:
    """Makes the journal. If the ledger is as `install` left it, no agent has run a command here since."""
    journal.make()
    installed = files.stamp(journal.tree.shared_state + "/install.json")
    ledger = files.stamp(journal.tree.state + "/ledger.json")
    if installed and ledger and ledger.ctime < installed.ctime + _LONGEST_INSTALL:
        append(journal, Record(Mark.WATCHING, clock=installed.ctime))


def append(journal: Journal, record: Record) -> int:
    """Returns the log's size. The line end comes first, so that a torn line spoils no other."""
    record.clock = record.clock or journal.clock()
    line = "\n" + json.dumps({name: value for name, value in vars(record).items() if value})
    with open(state.open_shared(path_in(journal.own_folder), os.O_WRONLY | os.O_APPEND), "ab") as file:
        file.write(line.encode())
        return file.tell()


def read(journal: Journal) -> bytes:
    return files.read(path_in(journal.own_folder)) or b""


def records(data: bytes) -> list[Record]:
    """Without the lines that a full disk or a kill has torn."""
    found = []
    for line in data.split(b"\n"):
        with suppress(*state.CORRUPTION_ERRORS):
            found.append(Record.from_json(json.loads(line)))
    return found


def beginning_of(journal: Journal, key: str) -> Record | None:
    """Of a call that began a short while ago."""
    with suppress(FileNotFoundError), open(path_in(journal.own_folder), "rb", buffering=0) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
        tail = file.readall()
        start = tail.rfind(json.dumps({"mark": Mark.BEGIN, "key": key}).removesuffix("}").encode())
        if start >= 0:
            return next(iter(records(tail[start:].partition(b"\n")[0])), None)
    return None


def drop(journal: Journal, size: int) -> None:
    """Forgets the first bytes, which a look has dealt with."""
    if size:
        state.write(path_in(journal.own_folder), read(journal)[size:])
