"""Tool calls, as evidence of who may have written a file."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from guards.core.actions import Program
from guards.system import files, state
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.edits import FileVersion, Json, version_from_json

_LOST_ROLE = "an unknown agent"  # it owns nothing, whereas the map does not judge the writer `unknown`


class CallState(StrEnum):
    RUNNING = "running"
    BACKGROUND = "background"  # the host has gone on, and the call's processes may still write
    FINISHED = "finished"  # both of its hooks ran
    ENDED = "ended"  # one of its hooks did not run, but the host tells when it ran
    LOST = "lost"  # it is over, and nobody knows since when


class DroppedStash(NamedTuple):
    message: str
    files: dict[str, FileVersion | None]

    @classmethod
    def from_json(cls, stored: tuple[str, Json]) -> DroppedStash:
        message, held = stored
        return cls(message, {path: version_from_json(each) for path, each in held.items()})


@dataclass
class Call:
    """One tool call in one work tree."""

    key: str
    session: str
    role: str
    agent_id: str = ""  # "" in the main conversation
    tree: str = ""
    turn: str = ""  # "" for a background job that has outlived its turn
    turn_start: int = 0
    start: int = 0  # 0 if its before-hook did not run
    end: int = 0  # 0 while it is open
    state: CallState = CallState.RUNNING
    summary: str = ""  # the tool or command, for people
    host_pid: int = 0
    pid_namespace: str = ""  # the namespace of `host_pid`
    transcript: str = ""

    # What it may write:
    paths: list[str] = field(default_factory=list)  # those that it names
    approved: list[str] = field(default_factory=list)  # those allowed by a person, a `warn` or a `via`
    formatted: list[str] = field(default_factory=list)  # those that a formatter rewrites
    folders: list[str] = field(default_factory=list)  # where it works; "" is the whole tree
    created_dirs: list[str] = field(default_factory=list)  # absolute paths that it creates and then works in
    opaque: list[Program] = field(default_factory=list)  # its programs whose writes are not known
    scripts: list[str] = field(default_factory=list)  # the absolute paths of those that they run
    may_write_anywhere: bool = False
    moves_files_in: bool = False  # from outside the work tree, so what it creates may be the only copy
    reads_only: bool = False  # as far as its command shows
    is_asked: bool = False  # it runs only if the person approves it
    is_confined: bool = False  # its role has `writes`, so every file matters
    needs_whole_scan: bool = False  # scan the whole tree before and after it

    # Its processes:
    detaches: bool = False  # its command shows that something outlives it
    last_pid: int = 0  # the newest process of the machine when it began
    leftovers: list[int] = field(default_factory=list)  # the ids of processes that have outlived it

    # What it does with git and Guards:
    invokes_git: bool = False  # it runs `git commit`, `git push` or `guards`
    commits: bool = False
    moves_history: bool = False  # git itself changes files, as in a switch or a pull
    picks: list[str] = field(default_factory=list)  # the revisions that it gives to `git cherry-pick -n`
    grants: list[list[str]] = field(default_factory=list)  # the words of each `guards allow`, `pause` or `push`
    branches: list[str] = field(default_factory=list)  # what it was judged to do to them, as "push main"
    index: dict[str, Blob] = field(default_factory=dict)  # for a commit: the staged entries when it began
    gated: list[str] = field(default_factory=list)  # the paths that the commit gate has passed in it
    stashes: dict[str, DroppedStash] = field(default_factory=dict)  # those that it is about to drop, by id

    # For an undo or a restore, which Guards records as a call of its own:
    restores: dict[str, str] = field(default_factory=dict)  # the blob that each path gets; "" removes it
    reverts: list[str] = field(default_factory=list)  # the ids of the edits that it reverts

    @classmethod
    def of_lost_records(cls, tree: str, now: int) -> Call:
        """Return a stand-in for the calls that may have been open when the state file was lost."""
        call = cls("lost", "", _LOST_ROLE, tree=tree, opaque=[Program()], may_write_anywhere=True)
        call.finish(CallState.LOST, now)
        return call

    @property
    def conversation(self) -> str:
        return f"{self.session}/{self.agent_id}"

    @property
    def is_over(self) -> bool:
        return bool(self.end)

    def finish(self, state: CallState, end: int) -> None:
        self.state = state
        self.end = end

    def overlaps(self, earliest: int, latest: int) -> bool:
        return self.start <= latest and (not self.is_over or self.end >= earliest)

    def works_in_folder_of(self, path: str) -> bool:
        return not {"", path, *files.parents(path)}.isdisjoint(self.folders)

    def in_background(self, now: int) -> Call:
        """Return a call that represents this one's background processes, from `now` on."""
        job = replace(
            self, state=CallState.BACKGROUND, start=now, end=0, is_asked=False, moves_history=False, commits=False
        )
        return replace(job, index={}, gated=[], picks=[], grants=[], stashes={})

    def as_json(self) -> Json:
        return {name: value for name, value in vars(self).items() if value or name in ("key", "session")}

    @classmethod
    def from_json(cls, stored: Json) -> Call:
        call = cls(**stored)
        call.state = CallState(call.state)
        call.opaque = [Program(tuple(map(tuple, words)), *rest) for words, *rest in stored.get("opaque", ())]
        call.index = {path: Blob(*each) for path, each in stored.get("index", {}).items()}
        call.stashes = {name: DroppedStash.from_json(each) for name, each in stored.get("stashes", {}).items()}
        return call


class PastCalls:
    """The calls of the whole clone that are over. Most files are compared only at a turn's end, and need them then."""

    _STORED_FIELDS = frozenset(
        "key session role agent_id tree turn turn_start start end state folders may_write_anywhere reads_only".split()
    )

    def __init__(self, tree: WorkTree) -> None:
        self._log = state.RotatingLog(tree.shared_state + "/calls.jsonl")

    def add(self, call: Call) -> None:
        """Store the call without its command, which may hold a secret."""
        fields = {name: value for name, value in call.as_json().items() if name in self._STORED_FIELDS}
        self._log.add({**fields, "opaque": [Program()] if call.opaque else [], "stored": time.time_ns()})

    def since(self, earliest: int) -> Iterator[Call]:
        for fields in self._log.newest_first():
            if fields.pop("stored", 0) < earliest:
                return
            try:
                yield Call.from_json(fields)
            except state.CORRUPTION_ERRORS:
                continue
