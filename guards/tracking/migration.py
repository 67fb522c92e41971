"""Converts what releases 0.1 and 0.2 stored into the edit log, once for a whole clone.

Each step can be repeated: the new files have fixed names and are replaced whole, a work tree's `state.json` is written
last, and the old files are removed only after that.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from typing import Any

from guards.core import roles
from guards.core.actions import Program
from guards.system import files, refs, state
from guards.system.git import Git, Variables
from guards.system.trees import Blob
from guards.system.worktree import WorkTree
from guards.tracking.calls import SECOND, Call, CallState, DroppedStash
from guards.tracking.disk.contents import FileReader
from guards.tracking.disk.snapshot import OTHER_FILES, FileRecord
from guards.tracking.edit_log import OUTSIDE_TURNS, STASHES
from guards.tracking.edits import Author, Cause, Edit, EditStatus, FileVersion, Json, new_id
from guards.tracking.stashes import StashReader, list_stashes
from guards.tracking.store import ask_despite_damage
from guards.tracking.tracker import SessionTurn, Tracker, lock_path, state_path

_OLD_FILES = ("baseline", "baseline-rest", "stashes.json", "stashes.json.lock", "ledger.json")
_BATCH = 50  # contents that are in memory at once


def run(tree: WorkTree, has_lock: bool) -> None:
    """Migrate the clone, unless its git directory is read-only. The next hook does it then."""
    with ExitStack() as stack:
        try:
            if not has_lock:
                stack.enter_context(state.locked(lock_path(tree)))
        except OSError as error:
            if state.is_read_only(error):
                return
            raise
        trees = [each for each in [*tree.siblings(), tree] if not os.path.exists(state_path(each))]
        if trees:
            _Migration([Tracker(each, saves=True, migrates=False) for each in trees]).run()
        remove_old_files(tree)


def remove_old_files(tree: WorkTree) -> None:
    for each in [tree, *tree.siblings()]:
        shutil.rmtree(each.state + "/copies", ignore_errors=True)
        for name in _OLD_FILES:
            files.remove(f"{each.state}/{name}")
    shutil.rmtree(tree.shared_state + "/journal", ignore_errors=True)


def _load(path: str) -> Json:
    """Read an old file. A damaged one is kept beside the new files, where `guards status` names it."""
    try:
        return state.load(path)
    except state.DamagedError:
        folder = path.partition("/journal/")[0] if "/journal/" in path else os.path.dirname(path)
        os.replace(path, f"{folder}/{os.path.basename(path)}.damaged-0")
        return {}


class _Migration:
    def __init__(self, trackers: list[Tracker]) -> None:
        self._trackers = trackers
        self._tree = trackers[0].tree
        self._store = trackers[0].store
        self._log = trackers[0].log
        self._journal = self._tree.shared_state + "/journal"
        self._blobs: dict[str, str] = {}  # the journal's ids were SHA-1 in any repository

    def run(self) -> None:
        for tracker in self._trackers:
            state.make_private(tracker.tree.state)
        with suppress(FileNotFoundError):
            for name in os.listdir(self._journal + "/turns"):
                if name.endswith(".json") and (turn := _load(f"{self._journal}/turns/{name}")):
                    self._convert_turn(turn, os.stat(f"{self._journal}/turns/{name}").st_mtime)
        for tracker in self._trackers:
            edits = [*self._convert_journal_of(tracker), *_LedgerMigration(tracker).edits()]
            self._write(f"{OUTSIDE_TURNS}migrated-{files.digest(os.fsencode(tracker.tree.name))}", edits)
        self._write(OUTSIDE_TURNS + "migrated-stashes", self._stashed_edits())
        if failure := next(filter(None, (tracker.store.failure for tracker in self._trackers)), None):
            raise failure
        self._log.rebuild_index()
        for tracker in self._trackers:
            tracker.flag_all_violations()
            tracker.save()

    def _write(self, name: str, edits: Iterable[Edit], *first_lines: Json) -> None:
        lines = [*first_lines, *(edit.as_json() for edit in edits)]
        state.write(self._log.turn_file(name), b"".join(map(state.json_line, lines)))

    def _copy_contents(self, rows: Iterable[list[Any]]) -> None:
        git = _BareGit(self._journal + "/store", self._tree.invocation.environ)
        names = sorted({row[1] for row in rows if row[1]} - self._blobs.keys())
        self._blobs |= {name: name for name in names if self._store.is_loose(name)}
        names = [name for name in names if name not in self._blobs]
        for start in range(0, len(names), _BATCH):
            for name, data in ask_despite_damage(git.blobs, names[start : start + _BATCH]).items():
                self._blobs[name] = self._store.add(data)

    def _version(self, row: list[Any]) -> FileVersion | None:
        mode, name, size, ctime = row
        blob = self._blobs.get(name) or f"unread-0-{size}-{ctime}"
        return FileVersion(mode, blob, blob) if mode else None

    def _convert_turn(self, old: Json, changed: float) -> None:
        rows = [row for step in old["steps"] for row in step[1:3]]
        self._copy_contents([*rows, *(row for _, held in old["stashes"].values() for row in held.values())])
        header = {name: old[name] for name in ("id", "tree", "session", "start", "head", "undoes")}
        stashes = {
            name: DroppedStash(message, {path: self._version(row) for path, row in held.items()})
            for name, (message, held) in old["stashes"].items()
        }
        facts = {"stashes": stashes, "dropped_by": old["dropped_by"], "has_moved_head": old["has_moved_head"]}
        edits = [
            # An old turn says nothing of what is uncommitted now, so its edits start no chain.
            Edit(
                path, self._version(before), self._version(after), Author(role, old["session"]), is_clean=True
            )._replace(id=f"{old['id']}-{place}", time=clock, tree=old["tree"], turn=old["id"])
            for place, (path, before, after, role, clock, _) in enumerate(old["steps"])
        ]
        self._write(old["id"], edits, {"version": state.VERSION, **header}, facts)
        os.utime(self._log.turn_file(old["id"]), (changed, changed))

    def _convert_journal_of(self, tracker: Tracker) -> list[Edit]:
        """Carry the last snapshot and the calls since then over, so that the next scan finishes a running turn."""
        name = "" if tracker.tree.common_dir == tracker.tree.root + "/.git" else tracker.tree.root
        folder = f"{self._journal}/trees/{files.digest(os.fsencode(name))}"
        old = _load(folder + "/snapshot.json")
        records = list(state.read_json_lines(folder + "/log"))
        first_seen = {path: row for record in reversed(records) for path, row in record.get("seen", {}).items()}
        rows = old.get("files", {}) | first_seen
        self._copy_contents(rows.values())
        known = {path: FileRecord(self._version(row)) for path, row in rows.items()}
        tracker.sessions = {
            session: SessionTurn(each["turn"], each["start"], has_stopped=each["has_stopped"])
            for session, each in old.get("conversations", {}).items()
        }
        _replay_calls(tracker, records)
        tracker.watched_since = tracker.last_scan.time = old.get("clock") or min(
            (r["clock"] for r in records), default=0
        )
        snapshot = tracker.snapshot(OTHER_FILES)
        if old:
            position = refs.read_state(tracker.tree, refs.RefState())._replace(
                stamp="", head=old["head"], reflog_mark=()
            )
            snapshot.update(files=known, ignored=set(old["ignored"]), refs=position)
        else:
            tracker.named = known
        return [
            _summary(
                tracker, path, known[path].version, [_edit(path, None, known[path].version, *each) for each in authors]
            )
            for path, authors in old.get("authors", {}).items()
        ]

    def _stashed_edits(self) -> Iterator[Edit]:
        records = _load(self._tree.shared_state + "/stashes.json").get("stashes", {})
        ledgers = [_load(tracker.tree.state + "/ledger.json") for tracker in self._trackers]
        git = self._tree.git
        for name, stash in StashReader(git).read(list_stashes(git)).items():
            for path, delta in stash.work.items():
                before, after = map(FileVersion.from_git, delta)
                shelved = [item for ledger in ledgers for item in ledger.get("shelf", {}).get(path, ())]
                item: Json = next((item for item in shelved if Blob.parse(item["entry"]) == delta.after), {})
                record = records.get(name, {"writers": {}, "by": []})
                writers = (item["writers"] or []) if item else record["writers"].get(path) or record["by"]
                chain = [_edit(path, before, after, writer) for writer in writers]
                chain += [
                    edit._replace(before=edit.before if chain else before)
                    for edit in _violations(path, item.get("breach"))
                ]
                if chain:
                    yield _summary(self._trackers[0], path, after, chain)._replace(tree=STASHES)


class _BareGit(Git):
    """Names its repository outright, which `safe.bareRepository` demands."""

    def _environment(self, extra: Variables | None = None) -> dict[str, str]:
        return super()._environment({"GIT_DIR": self.root, **(extra or {})})


def _replay_calls(tracker: Tracker, records: list[Json]) -> None:
    begun: dict[str, Call] = {}
    for record in records:
        session = record.get("session", "")
        if record["mark"] == "prompt":
            tracker.start_turn(session)
        elif record["mark"] == "begin":
            call = Call(record["key"], session, record["role"], record.get("agent", ""), tracker.tree.name)
            call.start = record["clock"]
            call.may_write_anywhere = True
            call.opaque = [Program()] if record.get("is_free") else []
            call.folders = [""] if call.opaque else record.get("paths", [])
            tracker.join_turn(call)
            begun[call.key] = call
        elif record["mark"] == "end" and record["key"] in begun:
            begun[record["key"]].finish(CallState.FINISHED, record["clock"])
            tracker.retire(begun[record["key"]])


class _LedgerMigration:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        path = tracker.tree.state + "/ledger.json"
        had_one = os.path.exists(path)
        self._old = _load(path)
        if had_one and not self._old:
            tracker.calls["lost"] = Call.of_lost_records(tracker.tree.name, tracker.clock())

    def edits(self) -> list[Edit]:
        """Also converts the kept copies and the open calls."""
        tracker = self._tracker
        with suppress(FileNotFoundError):
            for entry in os.scandir(tracker.tree.state + "/copies"):
                tracker.store.add_file(entry.path, entry.stat())
        for key, old in self._old.get("calls", {}).items():
            tracker.calls[key] = self._call(key, old)
        paths = {path for table in ("writers", "breaches", "settled") for path in self._old.get(table, {})}
        return [self._summary(path) for path in sorted(paths)]

    def _call(self, key: str, old: Json) -> Call:
        call = Call(key, old["session"], old["role"], old["context"].partition("/")[2], self._tracker.tree.name)
        call.start = int(old["time"] * SECOND)
        call.state = CallState.BACKGROUND if old.get("state") == "background" else CallState.RUNNING
        call.summary = old.get("what", "")
        call.host_pid = old.get("pid", 0)
        call.pid_namespace = old.get("pid_space", "")
        call.paths = old.get("paths", [])
        call.approved = old.get("approved", [])
        call.formatted = old.get("formatted", [])
        call.opaque = [Program((tuple(argv),) if argv else ()) for argv in old.get("opaque", ())]
        call.folders = [""]
        call.may_write_anywhere = old.get("free", False)
        call.reads_only = old.get("reads_only", False)
        call.is_asked = old.get("asked", False)
        call.invokes_git = old.get("runs", False)
        call.commits = old.get("commits", False)
        self._tracker.join_turn(call)
        if old.get("state") in ("lapsed", "dead"):
            call.finish(CallState.LOST, self._tracker.clock())
        return call

    def _summary(self, path: str) -> Edit:
        old = self._old
        breach = old.get("breaches", {}).get(path)
        violations = _violations(path, breach)
        settled = _violations(path, old.get("settled", {}).get(path))
        now = violations[-1].after if breach and not breach.get("moved") else self._last_seen(path)
        at_head = self._tracker.tree.git.object_info([f"HEAD:{path}"]).get(f"HEAD:{path}")
        base = FileVersion(now.mode if now else 0o100644, "", at_head.id) if at_head else None
        writers = (breach.get("writers") if breach else old.get("writers", {}).get(path)) or []
        steps = [(names, _blob(before), _blob(after)) for names, before, after in old.get("steps", {}).get(path, ())]
        if breach or {name for names, _, _ in steps for name in names} != set(writers):
            steps = [(writers, base, violations[0].before if violations else now)]
        chain = [edit._replace(status=EditStatus.SAVED_OVER) for edit in settled]
        chain += [_edit(path, before, after, name) for names, before, after in steps for name in names]
        chain += violations
        if breach and breach.get("moved"):
            chain += [
                _edit(path, violations[-1].after, now, name) for name in old["writers"].get(path) or [roles.APPROVED]
            ]
        return _summary(self._tracker, path, now, chain)

    def _last_seen(self, path: str) -> FileVersion | None:
        """Return the file as the old release last saw it. Where its cache cannot tell, that is the file as it is."""
        with suppress(*state.CORRUPTION_ERRORS):
            baseline = next(state.read_json_lines(self._tracker.tree.state + "/baseline"), {})
            row = baseline["files"].get(path)
            return FileVersion(row[3], row[4], row[-1]) if row else None
        reader = FileReader(self._tracker.store)
        return reader.keep(path, reader.stat(path)).version


def _blob(text: str) -> FileVersion | None:
    blob = Blob.parse(text)
    return FileVersion(blob.mode, blob.id, blob.id) if blob else None


def _edit(path: str, before: FileVersion | None, after: FileVersion | None, role: str, session: str = "") -> Edit:
    return Edit(path, before, after, Author(role, session), id=new_id())


def _violations(path: str, breach: Json | None) -> list[Edit]:
    if not breach:
        return []
    edit = _edit(path, _blob(breach["before"]), _blob(breach["after"]), breach["role"])
    if breach.get("from_head"):
        edit = edit._replace(before=FileVersion.from_git(Blob.parse(breach["before"])))
    edit = edit._replace(status=EditStatus.VIOLATION, command=breach.get("what", ""))
    return [*_violations(path, breach.get("under")), edit]


def _summary(tracker: Tracker, path: str, version: FileVersion | None, chain: list[Edit]) -> Edit:
    """Return an edit that only carries a chain."""
    edit = Edit(path, version, version, Author(roles.UNKNOWN), Cause.GIT, id=new_id(), carries=tuple(chain))
    return edit._replace(time=tracker.clock(), tree=tracker.tree.name)
