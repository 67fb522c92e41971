"""The turns that changed something, one file each."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from guards.system import state
from guards.tracking.journal.store import Journal
from guards.tracking.journal.versions import DroppedStash, Version, stashes_from_json


class Step(NamedTuple):
    """What one role made of one file."""

    path: str
    before: Version
    after: Version
    role: str
    clock: int  # of the call
    look: int  # the clock of the snapshot that it was compared with


class Edit(NamedTuple):
    """A file's steps in one turn, oldest first."""

    steps: list[Step]

    @property
    def before(self) -> Version:
        return self.steps[0].before

    @property
    def after(self) -> Version:
        return self.steps[-1].after

    @property
    def writers(self) -> list[str]:
        return list(dict.fromkeys(step.role for step in self.steps))

    def up_to(self, version: Version) -> Edit | None:
        """The steps that led to a version. A later part may have been undone already."""
        ends = [place for place, step in enumerate(self.steps, 1) if step.after.equals(version)]
        return Edit(self.steps[: ends[-1]]) if ends else None

    def last_unbroken(self) -> Edit:
        """The steps since somebody else last changed the file."""
        breaks = [place for place, (a, b) in enumerate(pairwise(self.steps), 1) if not a.after.equals(b.before)]
        return Edit(self.steps[max(breaks, default=0) :])


@dataclass
class Turn:
    id: str
    tree: str  # the journal's name for its work tree
    session: str
    start: int
    head: str = ""  # when it began
    has_moved_head: bool = False
    undoes: str = ""
    steps: list[Step] = field(default_factory=list)
    stashes: dict[str, DroppedStash] = field(default_factory=dict)  # those that it dropped, by id
    dropped_by: str = ""

    @property
    def time(self) -> float:
        return self.start / 1e9

    @property
    def last_change(self) -> int:
        return max((step.clock for step in self.steps), default=self.start)

    def edits(self, role: str = "") -> dict[str, Edit]:
        """By path, without the files that ended as they began."""
        found: dict[str, Edit] = {}
        for step in self.steps:
            if role in ("", step.role):
                found.setdefault(step.path, Edit([])).steps.append(step)
        return {path: edit for path, edit in sorted(found.items()) if not edit.before.equals(edit.after)}

    def stashes_by(self, role: str) -> dict[str, DroppedStash]:
        return self.stashes if role in ("", self.dropped_by) else {}

    def versions(self) -> list[tuple[str, Version]]:
        found = [(step.path, version) for step in self.steps for version in (step.before, step.after)]
        return found + [each for stash in self.stashes.values() for each in stash.files.items()]


def folder(journal: Journal) -> str:
    return journal.folder + "/turns"


def path_of(journal: Journal, name: str) -> str:
    return f"{folder(journal)}/{name}.json"


def load(journal: Journal, name: str) -> Turn | None:
    """Raises DamagedError."""
    stored = state.load(path_of(journal, name))
    if not stored:
        return None
    try:
        turn = Turn(**{field: stored[field] for field in Turn.__dataclass_fields__})
        turn.steps = [Step(path, Version(*old), Version(*new), *rest) for path, old, new, *rest in stored["steps"]]
        turn.stashes = stashes_from_json(stored["stashes"])
    except state.CORRUPTION_ERRORS as error:
        raise state.DamagedError(path_of(journal, name)) from error
    return turn


def save(journal: Journal, turn: Turn) -> None:
    state.write(path_of(journal, turn.id), state.dumps(vars(turn)))


def names(journal: Journal) -> list[str]:
    with suppress(FileNotFoundError):
        return [name.removesuffix(".json") for name in os.listdir(folder(journal)) if name.endswith(".json")]
    return []


class Listing(NamedTuple):
    turns: list[Turn]  # the one with the latest change first
    damaged: list[str]


def listing(journal: Journal) -> Listing:
    found = Listing([], [])
    for name in names(journal):
        try:
            if turn := load(journal, name):
                found.turns.append(turn)
        except state.DamagedError:
            found.damaged.append(path_of(journal, name))
    found.turns.sort(key=lambda turn: (turn.last_change, turn.start), reverse=True)
    return found
