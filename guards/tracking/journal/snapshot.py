"""What the last look saw. Every file that it does not list was as committed, or ignored."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from guards.system import files, state
from guards.tracking.journal import log
from guards.tracking.journal.store import Journal
from guards.tracking.journal.timeline import Author, Call, Conversation, Timeline
from guards.tracking.journal.versions import Version, stashes_from_json, versions_from_json


@dataclass
class Snapshot:
    clock: int = 0  # 0 before the first look
    head: str = ""
    index: str = ""  # the name of its copy of git's index
    files: dict[str, Version] = field(default_factory=dict)
    authors: dict[str, list[Author]] = field(default_factory=dict)  # of each uncommitted file
    # The authors of contents that have left: by "ID PATH", or by "ID" alone if the file was deleted.
    shelf: dict[str, list[Author]] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)  # a folder ends in a slash
    is_owned: dict[str, bool] = field(default_factory=dict)  # for each of those, by the map of `watch_digest`
    watch_digest: str = ""
    conversations: dict[str, Conversation] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)  # those still open
    log_size: int = 0  # these two tell the part of the log that it has dealt with, should that still be there
    log_digest: str = ""

    def settled(self, path: str) -> Version | None:
        """A file that was written in the very tick of the look may have changed again under the same stamp."""
        version = self.files.get(path)
        return version if version and version.ctime < self.clock else None

    def timeline(self, journal: Journal, logged: bytes) -> Timeline:
        if files.digest(logged[: self.log_size]) == self.log_digest:
            logged = logged[self.log_size :]
        timeline = Timeline(journal.name, self.clock, self.conversations, self.calls)
        timeline.play(log.records(logged))
        return timeline


def path_in(own_folder: str) -> str:
    return own_folder + "/snapshot.json"


def load(own_folder: str) -> Snapshot:
    """Raises DamagedError."""
    stored = state.load(path_in(own_folder))
    try:
        return _from_json(stored) if stored else Snapshot()
    except state.CORRUPTION_ERRORS as error:
        raise state.DamagedError(path_in(own_folder)) from error


def _from_json(stored: dict[str, Any]) -> Snapshot:
    snapshot = Snapshot(**{name: stored[name] for name in Snapshot.__dataclass_fields__})
    snapshot.files = versions_from_json(stored["files"])
    snapshot.authors = _authors(stored["authors"])
    snapshot.shelf = _authors(stored["shelf"])
    snapshot.conversations = {session: Conversation(**each) for session, each in stored["conversations"].items()}
    snapshot.calls = [Call(**each | {"stashes": stashes_from_json(each["stashes"])}) for each in stored["calls"]]
    return snapshot


def _authors(stored: dict[str, Any]) -> dict[str, list[Author]]:
    return {key: [Author(*each) for each in authors] for key, authors in stored.items()}


def save(journal: Journal, snapshot: Snapshot) -> None:
    conversations = {session: vars(each) for session, each in snapshot.conversations.items()}
    stored = vars(snapshot) | {"conversations": conversations, "calls": list(map(vars, snapshot.calls))}
    state.write(path_in(journal.own_folder), state.dumps(stored))
