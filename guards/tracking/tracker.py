"""One work tree's access to the edit log, with its open calls and its small caches."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.system import state
from guards.system.worktree import WorkTree
from guards.tracking.calls import Call, CallState, PastCalls
from guards.tracking.disk.snapshot import FileRecord, Snapshot
from guards.tracking.edit_log import EditLog
from guards.tracking.edits import Edit, Json, new_id
from guards.tracking.store import ContentStore

MAX_SESSIONS = 30
TURN_ID_LENGTH = 7


class SessionTurn(NamedTuple):
    """A session's latest turn in this work tree."""

    id: str
    start: int
    host_pid: int = 0
    has_stopped: bool = False


@dataclass
class BreachNotices:
    """Which calls and conversations have been told of a path's breach."""

    edit: str = ""  # the id of the violation that they heard of
    notified_calls: list[str] = field(default_factory=list)
    blocked_stops: list[str] = field(default_factory=list)  # the conversations that it has kept from ending a turn
    stopped_a_commit: bool = False


@dataclass
class TreeScan:
    """What hooks need to know of the last scan of the whole tree, without loading its snapshot."""

    time: int = 0  # 0 before the first
    duration: int = 0
    ref_stamp: str = ""
    head: str = ""
    branch: str = ""
    folder_modes: dict[str, int] = field(default_factory=dict)  # those that git would not give a new folder
    sample: list[str] = field(default_factory=list)  # the paths that a person is likeliest to save
    sample_checked: int = 0
    turn: str = ""  # the turn and the role of the calls that may have written since
    role: str = ""
    count: int = 0  # how many whole scans that turn has had


@dataclass
class _TrackerState:
    """The contents of a work tree's state file. `Tracker` explains the fields."""

    is_new: bool
    algorithm: str
    watched_since: int
    calls: dict[str, Call]
    sessions: dict[str, SessionTurn]
    flagged: dict[str, BreachNotices]
    named: dict[str, FileRecord]
    pruned_size: int
    last_scan: TreeScan

    @classmethod
    def from_json(cls, stored: Json) -> _TrackerState:
        return cls(
            is_new=not stored,
            algorithm=stored.get("algorithm", ""),
            watched_since=stored.get("watched_since") or time.time_ns(),
            calls={each["key"]: Call.from_json(each) for each in stored.get("calls", ())},
            sessions={name: SessionTurn(*each) for name, each in stored.get("sessions", {}).items()},
            flagged={path: BreachNotices(**each) for path, each in stored.get("flagged", {}).items()},
            named={path: FileRecord.from_row(*row) for path, row in stored.get("named", {}).items()},
            pruned_size=stored.get("pruned_size", 0),
            last_scan=TreeScan(**stored.get("last_scan", {})),
        )


class Tracker:
    """A work tree's tracking state: the edit log, the content store, the snapshots and the open calls.

    `Tracker(tree)` only reads. Use `locked(tree)` to get one whose changes are saved.
    """

    def __init__(self, tree: WorkTree, saves: bool = False, migrates: bool = True) -> None:
        self.tree = tree
        self.saves = saves
        self.is_damaged = False
        if migrates and _needs_migration(tree):
            from guards.tracking import migration  # it runs once, and needs this module

            migration.run(tree, has_lock=saves)
        self._file = state.LastLineFile(state_path(tree))
        try:
            saved = _TrackerState.from_json(self._file.load(has_lock=saves))
        except (state.DamagedError, *state.CORRUPTION_ERRORS):
            self.is_damaged = True
            saved = _TrackerState.from_json({})
        self._algorithm = saved.algorithm  # git's hash function
        self.is_new = saved.is_new
        self.watched_since = saved.watched_since  # when Guards first ran in this work tree
        self.calls = saved.calls  # the open calls, by key
        self.sessions = saved.sessions
        self.flagged = saved.flagged  # the paths that may have a breach; the log says whether they do
        self.named = saved.named  # unguarded files that calls have named since the last whole scan, as last seen
        self.pruned_size = saved.pruned_size  # the content store's size when it was last packed whole
        self.last_scan = saved.last_scan
        self.log = EditLog(tree)
        self.past_calls = PastCalls(tree)
        self._snapshots: dict[str, Snapshot] = {}
        self._retired: list[Call] = []
        self.notices: list[str] = []  # messages for the caller whose hook or command ran the scan
        self.errors: list[str] = []  # errors that may have left contents or changes unrecorded
        if self.is_new:
            self.flag_all_violations()

    def flag_all_violations(self) -> None:
        self.flagged = {path: BreachNotices() for path in self.log.paths_with_violations()}

    def _as_json(self) -> Json:
        return {
            "algorithm": self.store.algorithm,
            "watched_since": self.watched_since,
            "calls": [call.as_json() for call in self.calls.values()],
            "sessions": self.sessions,
            "flagged": {path: vars(each) for path, each in self.flagged.items()},
            "named": {path: record.as_row() for path, record in self.named.items()},
            "pruned_size": self.pruned_size,
            "last_scan": vars(self.last_scan),
        }

    @cached_property
    def store(self) -> ContentStore:
        algorithm = self._algorithm or self.tree.git.text("rev-parse", "--show-object-format")
        return ContentStore(self.tree, algorithm, is_writable=self.saves)

    def snapshot(self, name: str) -> Snapshot:
        if name not in self._snapshots:
            self._snapshots[name] = Snapshot.load(f"{self.tree.state}/{name}")
        return self._snapshots[name]

    def clock(self) -> int:
        """Return the time by the clock that stamps files, which lags the system's by up to a tick."""
        if not self.saves:
            return time.time_ns()
        # Since Linux 6.13 a file whose times were just read gets a newer stamp, and no later stamp is older.
        # Other files may share either of these two stamps, but not the time between them.
        path = lock_path(self.tree)
        os.utime(path)
        first = os.stat(path).st_ctime_ns
        os.utime(path)
        return (first + os.stat(path).st_ctime_ns) // 2

    def add(self, edit: Edit) -> Edit:
        """Append an edit of this work tree, and return it with its id."""
        edit = edit._replace(id=edit.id or new_id(), time=edit.time or time.time_ns(), tree=self.tree.name)
        self.log.add(edit)
        if any(each.is_violation for each in (edit, *edit.carries)):
            self.flagged.setdefault(edit.path, BreachNotices())
        return edit

    def start_turn(self, session: str, host_pid: int = 0) -> SessionTurn:
        self.sessions.pop(session, None)
        self.sessions[session] = SessionTurn(new_id()[:TURN_ID_LENGTH], self.clock(), host_pid)
        self.sessions = dict(list(self.sessions.items())[-MAX_SESSIONS:])
        return self.sessions[session]

    def join_turn(self, call: Call) -> None:
        """Put a call into its session's turn. A subagent that works on after the main agent stops is still in it."""
        turn = self.sessions.get(call.session)
        if turn is None or (turn.has_stopped and not call.agent_id):
            turn = self.start_turn(call.session, call.host_pid)
        call.turn = turn.id
        call.turn_start = turn.start

    def open_turn_file(self, call: Call, undoes: str = "") -> str:
        """Write the header of the call's turn unless it has one, and return the turn's id."""
        if call.turn and not self.log.has_turn(call.turn):
            header = {"version": state.VERSION, "id": call.turn, "tree": self.tree.name, "session": call.session}
            header |= {"start": call.turn_start, "head": self.last_scan.head, "branch": self.last_scan.branch}
            self.log.add_to_turn(call.turn, {**header, "undoes": undoes})
        return call.turn

    def note_in_turn(self, call: Call, **facts: object) -> None:
        """Add facts other than edits to the call's turn. Their names are fields of `Turn`."""
        if self.open_turn_file(call):
            self.log.add_to_turn(call.turn, facts)

    def retire(self, call: Call) -> None:
        """Move a call that is over, and whose guarded files have been compared, to the past calls."""
        self.calls.pop(call.key, None)
        self._retired.append(call)

    def calls_since(self, earliest: int) -> list[Call]:
        """Return the calls of the clone that have been retired since then."""
        return [*self._retired, *self.past_calls.since(earliest)]

    def writing_calls(self) -> list[Call]:
        return [call for call in self.calls.values() if not call.reads_only]

    def unbounded_calls(self) -> list[Call]:
        """Return the open calls that may write paths which they do not name."""
        return [call for call in self.calls.values() if call.may_write_anywhere]

    def running_calls(self) -> list[Call]:
        return [call for call in self.calls.values() if call.state is CallState.RUNNING]

    def require_saving(self) -> None:
        """Raise GuardsError if changes cannot be saved."""
        if not self.saves:
            raise GuardsError(f"{self.tree.state} is read-only here, as in a sandbox. Ask the person to run this.")

    def save(self) -> None:
        """Write everything to disk, unless the tracker is read-only.

        The log goes first: if the process dies after that, the next scan finds the same changes already logged.
        """
        if not self.saves:
            return
        self.log.save()
        for call in self._retired:
            self.past_calls.add(call)
        self._retired.clear()
        if self.is_damaged:
            state.move_aside(state_path(self.tree))
            self.is_damaged = False
        for snapshot in self._snapshots.values():
            snapshot.save()
        self._file.save(self._as_json())


def state_path(tree: WorkTree) -> str:
    return tree.state + "/state.jsonl"


def lock_path(tree: WorkTree) -> str:
    return tree.shared_state + "/lock"


def exists(tree: WorkTree) -> bool:
    """Whether Guards has recorded anything in the work tree, in this release or an earlier one."""
    return os.path.exists(state_path(tree)) or os.path.exists(tree.state + "/ledger.json")


def migration_progress_path(tree: WorkTree) -> str:
    return tree.shared_state + "/migration.json"


def _needs_migration(tree: WorkTree) -> bool:
    """Whether a migration was cut short, or the work tree has no state yet and the clone has an earlier release's."""
    if os.access(migration_progress_path(tree), os.F_OK):
        return True
    if os.access(state_path(tree), os.F_OK):
        return False
    ledgers = [each.state + "/ledger.json" for each in [tree, *tree.siblings()]]
    return any(map(os.path.exists, [*ledgers, tree.shared_state + "/journal"]))


@contextmanager
def locked(tree: WorkTree, wait: float = state.LOCK_TIMEOUT_SECONDS) -> Iterator[Tracker]:
    """Lock, read and save. Where the git directory is read-only, and in a probe, the changes stay in memory."""
    with ExitStack() as stack:
        saves = not tree.invocation.is_probe
        try:
            if saves:
                stack.enter_context(state.locked(lock_path(tree), tree.invocation.seconds_left(wait)))
        except OSError as error:
            if not state.is_read_only(error):
                raise
            saves = False
        tracker = Tracker(tree, saves)
        if saves and tracker.is_new:
            state.make_private(tree.state)
        yield tracker
        tracker.save()
