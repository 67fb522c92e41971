"""Turns: what agents did between one prompt and their stop, as read from the edit log."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.system import state
from guards.system.files import SECOND
from guards.system.worktree import WorkTree
from guards.tracking.calls import DroppedStash
from guards.tracking.edit_log import OUTSIDE_TURNS, EditLog, parse_record, with_approvals
from guards.tracking.edits import Approval, Cause, Edit, FileVersion, Json, is_same, writers_of

_OWN_WORK = (Cause.WRITE, Cause.FORMAT, Cause.REVERT, Cause.SET_ASIDE)


class TurnFile(NamedTuple):
    """One file's edits in a turn, oldest first."""

    edits: list[Edit]

    @property
    def before(self) -> FileVersion | None:
        return self.edits[0].before

    @property
    def after(self) -> FileVersion | None:
        return self.edits[-1].after

    @property
    def writers(self) -> list[str]:
        return writers_of(self.edits)


@dataclass
class Turn:
    id: str
    tree: str  # the name of its work tree
    session: str
    start: int
    head: str = ""
    branch: str = ""
    undoes: str = ""  # the turn is `guards undo`, of this one
    edits: list[Edit] = field(default_factory=list)
    stashes: dict[str, DroppedStash] = field(default_factory=dict)  # those that it dropped, by id
    unstaged: dict[str, FileVersion] = field(default_factory=dict)  # the staged versions that it took out of the index
    staged: dict[str, str] = field(default_factory=dict)  # the blobs that it put into the index
    dropped_by: str = ""  # the role that dropped stashes or staged versions
    has_moved_head: bool = False
    began_merge: bool = False  # it left git in the middle of a merge, a pick or a rebase
    # For an undo that ran to its end: the ids of the edits and stashes that it dealt with, and those that need --force.
    handled: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def time(self) -> float:
        return self.start / SECOND

    @property
    def last_change(self) -> int:
        return max((edit.time for edit in self.edits), default=self.start)

    def root(self, any_tree: WorkTree) -> str:
        """Return the root of its work tree, which may be gone."""
        return self.tree or (any_tree.main_checkout() or any_tree).root

    def files(self, role: str = "") -> dict[str, TurnFile]:
        """Return the turn's own changes by path, without git's and without files that ended as they began."""
        found: dict[str, list[Edit]] = {}
        for edit in self.edits:
            edits = found.setdefault(edit.path, [])
            if edit.cause is Cause.RETURN:
                edits[:] = [each for each in edits if each.cause is not Cause.SET_ASIDE]
            elif edit.cause in _OWN_WORK and role in ("", edit.author.role, edit.writer):
                edits.append(edit)
        files = {path: TurnFile(edits) for path, edits in sorted(found.items()) if edits}
        return {path: file for path, file in files.items() if not is_same(file.before, file.after)}

    def stashes_by(self, role: str) -> dict[str, DroppedStash]:
        return self.stashes if role in ("", self.dropped_by) else {}

    def unstaged_by(self, role: str) -> dict[str, FileVersion]:
        return self.unstaged if role in ("", self.dropped_by) else {}

    def contents(self) -> list[tuple[str, FileVersion]]:
        """Return every version that showing or undoing the turn may need, with its path."""
        found = [(edit.path, version) for edit in self.edits for version in (edit.before, edit.after)]
        found += [each for stash in self.stashes.values() for each in stash.files.items()]
        return [(path, version) for path, version in [*found, *self.unstaged.items()] if version]

    def _add_line(self, fields: Json) -> None:
        if "path" in fields:
            self.edits.append(Edit.from_json(fields))
            return
        self.stashes |= {name: DroppedStash.from_json(each) for name, each in fields.pop("stashes", {}).items()}
        for path, version in fields.pop("unstaged", {}).items():
            self.unstaged.setdefault(path, FileVersion(*version))
        self.staged |= fields.pop("staged", {})
        vars(self).update(fields)


class TurnListing(NamedTuple):
    turns: list[Turn]  # the one with the latest change first
    damaged: list[str]  # the paths of the files that cannot be read


def read_turn(log: EditLog, name: str) -> Turn | None:
    """Return the turn without later approvals, or None if it has no file. Raises DamagedError."""
    path = log.turn_file(name)
    if not log.has_turn(name):
        return None
    try:
        header, *lines = log.read_turn_file(name)
        if header.pop("version") > state.VERSION:
            raise GuardsError(f"{path} was written by a newer Guards. Upgrade Guards.")
        turn = Turn(**header)
        for fields in lines:
            turn._add_line(fields)
    except state.CORRUPTION_ERRORS as error:
        raise state.DamagedError(path) from error
    return turn


def read_turn_unless_damaged(log: EditLog, name: str) -> Turn | None:
    """Like `read_turn`, but return None for a damaged turn. `guards status` reports those."""
    with suppress(state.DamagedError):
        return read_turn(log, name)
    return None


def list_turns(log: EditLog) -> TurnListing:
    listing = TurnListing([], [])
    names = sorted(log.turn_names())
    approvals = _approvals(log, [name for name in names if name.startswith(OUTSIDE_TURNS)])
    for name in names:
        try:
            if not name.startswith(OUTSIDE_TURNS) and (turn := read_turn(log, name)):
                edits = [with_approvals(edit, approvals.get(edit.path, ())) for edit in turn.edits]
                turn.edits = [edit for edit in edits if edit.turn]
                listing.turns.append(turn)
        except state.DamagedError:
            listing.damaged.append(log.turn_file(name))
    listing.turns.sort(key=lambda turn: (turn.last_change, turn.start), reverse=True)
    return listing


def _approvals(log: EditLog, names: list[str]) -> dict[str, list[Approval]]:
    found: dict[str, list[Approval]] = {}
    for name in names:
        for fields in state.read_json_lines(log.turn_file(name)):
            if "approves" in fields and isinstance(record := parse_record(fields), Approval):
                found.setdefault(record.path, []).append(record)
    return found
