"""What the ledger holds. Field names are those of the stored JSON."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from guards.core import roles
from guards.core.actions import Program
from guards.system.trees import Blob

Json = dict[str, Any]


class CallState(StrEnum):
    FOREGROUND = "foreground"
    BACKGROUND = "background"
    LAPSED = "lapsed"  # its context has gone on without an after-event
    DEAD = "dead"  # the next scan is its last


@dataclass
class Call:
    """A tool call that is open."""

    session: str
    context: str
    role: str
    time: float = field(default_factory=time.time)
    state: CallState = CallState.FOREGROUND
    what: str = ""  # the tool or command, for people
    pid: int = 0  # the host's process
    pid_space: str = ""  # the namespace in which that id holds

    # What it may write:
    paths: list[str] = field(default_factory=list)  # keys of the paths that it names
    approved: list[str] = field(default_factory=list)  # those that it writes under a yes, a `warn` or a `via`
    formatted: list[str] = field(default_factory=list)  # those that a formatter rewrites
    asked: bool = False  # it runs only if the person says yes
    free: bool = False  # it may write paths that it does not name
    reads_only: bool = False  # as far as its command shows
    opaque: list[Program] = field(default_factory=list)  # its programs whose writes are not known
    confined: bool = False  # its role is, so every file is watched
    detaches: bool = False  # something in it outlives the call
    ahead: list[str] = field(default_factory=list)  # folders that it makes and then works in

    # What it does with git and Guards:
    runs: bool = False  # it starts one of them
    commits: bool = False
    moves: bool = False  # git itself changes files, as in a switch or a pull
    picks: list[str] = field(default_factory=list)  # the revisions that it gives to `git cherry-pick -n`
    grants: list[list[str]] = field(default_factory=list)  # the words of each `guards allow`, `pause` or `push`
    branches: list[str] = field(default_factory=list)  # what it was judged to do to them, as "push main"
    index: dict[str, Blob] = field(default_factory=dict)  # the staged entries of dirty paths when it began
    gated: list[str] = field(default_factory=list)  # the paths that the commit gate has seen in it

    # What was missed:
    unscanned: bool = False  # it has left the foreground with no after-event, and no scan has looked since
    blind: bool = False  # the ledger was lost while it ran

    def end_unseen(self, state: CallState) -> None:
        """The call is over, and its after-hook has not run."""
        if self.state is CallState.FOREGROUND:
            self.unscanned = True
        self.state = state

    def as_json(self) -> Json:
        fields = {name: value for name, value in vars(self).items() if value or name in ("session", "context")}
        if self.opaque:
            fields["opaque"] = [program.spellings[0] if program.spellings else () for program in self.opaque]
            fields["programs"] = self.opaque
        if self.index:
            fields["index"] = {path: str(entry) for path, entry in self.index.items()}
        return fields

    @classmethod
    def from_json(cls, stored: Json) -> Call:
        call = cls(**_known(cls, stored))
        call.state = CallState(call.state)
        call.index = {path: entry for path, text in stored.get("index", {}).items() if (entry := Blob.parse(text))}
        programs = stored.get("programs") or [([argv] if argv else [], False) for argv in stored.get("opaque", ())]
        call.opaque = [Program(tuple(map(tuple, spellings)), only_asks) for spellings, only_asks in programs]
        return call


@dataclass
class Breach:
    """A change that its writer had no right to make, or whose writer is not known."""

    role: str
    before: Blob | None
    after: Blob | None
    writers: list[str] | None = None  # those of `before`; None if the file was as in HEAD
    time: float = field(default_factory=time.time)
    calls: list[str] = field(default_factory=list)  # those that were open
    what: str = ""
    under: Breach | None = None  # an earlier breach that this one covers
    moved: bool = False  # the file has changed again since
    alone: bool = False  # no other call was open
    mixed: bool = False  # its writer is unknown, and a call in the foreground may be it
    confined: bool = False  # the path is free, but outside the role's `writes`
    from_head: bool = False  # `before` is HEAD's entry, as the file itself was not seen
    stopped_a_commit: bool = False
    told: list[str] = field(default_factory=list)  # the calls that have heard of it
    raised: list[str] = field(default_factory=list)  # the contexts whose stop it has held

    @property
    def is_unknown(self) -> bool:
        return self.role == roles.UNKNOWN

    @property
    def kind(self) -> str:
        if self.before is None:
            return "added"
        return "modified" if self.after else "deleted"

    def contents(self) -> list[Blob | None]:
        return [self.before, self.after, *(self.under.contents() if self.under else ())]

    def as_json(self) -> Json:
        under = self.under.as_json() if self.under else None
        return {**vars(self), "before": as_text(self.before), "after": as_text(self.after), "under": under}

    @classmethod
    def from_json(cls, stored: Json) -> Breach:
        breach = cls(**_known(cls, stored))
        breach.before = Blob.parse(stored["before"])
        breach.after = Blob.parse(stored["after"])
        breach.under = cls.from_json(stored["under"]) if stored.get("under") else None
        breach.told = breach.told or []
        breach.alone = bool(breach.alone)
        return breach


@dataclass
class Shelved:
    """What the ledger knew of a file whose changes are now in a stash."""

    state: Blob | None  # as it was on disk
    entry: Blob | None  # as git holds it
    base: Blob | None  # HEAD's entry at the time
    writers: list[str] | None
    breach: Breach | None
    leaves: str | None = None  # for a map that an agent has stashed: what that left on disk

    def as_json(self) -> Json:
        blobs = {"state": as_text(self.state), "entry": as_text(self.entry), "base": as_text(self.base)}
        fields = {**blobs, "writers": self.writers, "breach": self.breach.as_json() if self.breach else None}
        return fields if self.leaves is None else {**fields, "leaves": self.leaves}

    @classmethod
    def from_json(cls, stored: Json) -> Shelved:
        state, entry, base = (Blob.parse(stored[name]) for name in ("state", "entry", "base"))
        breach = Breach.from_json(stored["breach"]) if stored["breach"] else None
        return cls(state, entry, base, stored["writers"], breach, stored.get("leaves"))


class WriterStep(NamedTuple):
    """What some writers made of a file that `forbid` or `tests` reads, before the next took over."""

    writers: list[str]
    before: Blob | None
    after: Blob | None

    def as_json(self) -> list[object]:
        return [self.writers, as_text(self.before), as_text(self.after)]

    @classmethod
    def from_json(cls, stored: list[Any]) -> WriterStep:
        writers, before, after = stored
        return cls(writers, Blob.parse(before), Blob.parse(after))


def as_text(blob: Blob | None) -> str:
    return str(blob) if blob else ""


def _known(kind: type[Call | Breach], stored: Json) -> Json:
    return {name: value for name, value in stored.items() if name in kind.__dataclass_fields__}
