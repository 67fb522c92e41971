"""Converts what releases 0.1 and 0.2 stored into the edit log, once for a whole clone.

Both releases kept a *ledger* for each work tree, with its open calls and the writers and breaches of its guarded files.
0.2 added a *journal* for the clone, with the turns and the writers of all other files.

A progress file exists from the first step to the last, and whoever finds it finishes the migration before anything
else. Converting can be repeated, since it replaces the new files whole and leaves the old ones as they are.
"""

from __future__ import annotations

import json
import marshal
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from guards.core import roles
from guards.core.actions import Program
from guards.system import files, state, trees
from guards.system.files import SECOND
from guards.system.git import Git, Variables
from guards.system.refs import RefState
from guards.system.trees import Blob, Delta
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking.calls import Call, CallState, DroppedStash
from guards.tracking.disk.contents import FileReader
from guards.tracking.disk.snapshot import GUARDED_FILES, OTHER_FILES, FileRecord, Snapshot
from guards.tracking.edit_log import OUTSIDE_TURNS, STASHES, EditLog
from guards.tracking.edits import Author, Cause, Edit, EditStatus, FileVersion, Json, git_entry, new_id
from guards.tracking.stashes import StashReader, list_stashes
from guards.tracking.store import ContentStore, query_skipping_damaged
from guards.tracking.tracker import SessionTurn, Tracker, lock_path, migration_progress_path, state_path

_OLD_FILES = ("baseline", "baseline-rest", "stashes.json", "stashes.json.lock", "ledger.json")
_MAX_CONTENTS_IN_MEMORY = 20

JournalRow = list[Any]  # a file's mode (0 if there was no file), content id ("" if it was not kept), size and ctime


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
        _migrate([tree, *tree.siblings()], migration_progress_path(tree))


def _migrate(work_trees: list[WorkTree], progress_path: str) -> None:
    names = [tree.name for tree in work_trees if not os.path.exists(state_path(tree))]
    with suppress(state.DamagedError):
        names = state.load(progress_path).get("to_convert", names)  # those of a run that was killed
    state.write(progress_path, state.dumps({"to_convert": names}))
    if to_convert := [tree for tree in work_trees if tree.name in names]:
        _convert(to_convert, OUTSIDE_TURNS + "migrated-" + files.digest(json.dumps(names).encode()))
    state.write(progress_path, state.dumps({"to_convert": []}))
    _remove_old_files(work_trees)
    for folder in {work_trees[0].shared_state, *(tree.state for tree in work_trees)}:
        _make_all_private(folder)
    files.remove(progress_path)


def _convert(work_trees: list[WorkTree], log_file: str) -> None:
    """Write the turns and each work tree's state. The writers of uncommitted files go into `log_file`."""
    for tree in work_trees:
        state.make_private(tree.state)
        for name in (state_path(tree), f"{tree.state}/{GUARDED_FILES}", f"{tree.state}/{OTHER_FILES}"):
            files.remove(name)  # a killed run may have left it
    trackers = [Tracker(tree, saves=True, migrates=False) for tree in work_trees]
    log = trackers[0].log
    journal = _OldJournal(trackers[0].store)
    journal.convert_turns(log)

    edits: list[Edit] = []
    stash_records = _read_stash_records(work_trees[0])
    ledgers = [_OldLedger(tracker, stash_records) for tracker in trackers]
    for tracker, ledger in zip(trackers, ledgers, strict=True):
        from_journal = journal.convert_work_tree(tracker, ledger.last_stashes)
        edits += ledger.convert()
        # The journal also followed guarded files, but there the ledger decides.
        edits += [edit for edit in from_journal if not ledger.is_guarded(edit.path)]
        tracker.named = {path: record for path, record in tracker.named.items() if not ledger.is_guarded(path)}
    edits += _stashed_edits(trackers[0], stash_records, ledgers, journal)
    _write_log_file(log, log_file, [edit.as_json() for edit in edits])

    for tracker in trackers:
        if tracker.store.failure:
            raise tracker.store.failure
    log.rebuild_index()
    for tracker in trackers:
        tracker.flag_all_violations()
        tracker.save()


def _remove_old_files(work_trees: list[WorkTree]) -> None:
    shutil.rmtree(work_trees[0].shared_state + "/journal", ignore_errors=True)
    for tree in work_trees:
        shutil.rmtree(tree.state + "/copies", ignore_errors=True)
        for name in _OLD_FILES:
            files.remove(f"{tree.state}/{name}")


def _make_all_private(top: str) -> None:
    for folder, subfolders, _ in os.walk(top):
        state.make_private(folder)
        if folder == top + "/displaced":  # the files that `restore` has kept there have their owners' permissions
            subfolders.clear()


def _write_log_file(log: EditLog, name: str, lines: Iterable[Json]) -> None:
    state.write(log.turn_file(name), b"".join(map(state.json_line, lines)))


@contextmanager
def _skip_if_damaged(path: str, tree: WorkTree) -> Iterator[None]:
    """End the block if the old file that it converts is damaged, and keep a copy where `guards status` names it."""
    try:
        yield
    except (state.DamagedError, *state.CORRUPTION_ERRORS):
        state.write(f"{tree.state}/{os.path.basename(path)}.damaged-0", files.read(path) or b"")


class _OldLedger:
    """One work tree's `ledger.json`, with its `copies` of file contents and its `baseline`, which was a snapshot."""

    def __init__(self, tracker: Tracker, stash_records: dict[str, _StashRecord]) -> None:
        self._tracker = tracker
        self._tree = tracker.tree
        self._tables: Json = {}
        self._changed_paths: set[str] = set()
        self.stashed_chains: dict[tuple[str, Blob | None], list[Edit]] = {}  # by path and content
        self._baseline = Snapshot()
        with suppress(*state.CORRUPTION_ERRORS):  # it was a cache
            self._baseline = _parse_baseline(files.read(self._tree.state + "/baseline") or b"", tuple(stash_records))
        self.last_stashes = self._baseline.refs.stashes  # some may have been popped since

    def is_guarded(self, path: str) -> bool:
        return path in self._baseline.files or path in self._changed_paths

    def convert(self) -> list[Edit]:
        """Fill the tracker, and return one edit for each file that has writers or breaches."""
        tracker = self._tracker
        with suppress(FileNotFoundError):
            for entry in os.scandir(self._tree.state + "/copies"):
                tracker.store.add_file(entry.path, entry.stat())
        path = self._tree.state + "/ledger.json"
        with _skip_if_damaged(path, self._tree):
            self._tables = state.load(path)
            edits = self._summaries()
            self._read_shelf()
            for key, old_call in self._tables.get("calls", {}).items():
                tracker.calls[key] = self._call(key, old_call)
            self._convert_baseline()
            return edits
        tracker.calls["lost"] = Call.of_lost_records(self._tree.name, tracker.clock())
        return []

    def _convert_baseline(self) -> None:
        """Let the next scan start where the old release stopped, so that it sees the commits and edits since."""
        old = self._baseline
        if old.is_new:
            return
        # A digest of a file's wiring cannot be compared with another release's, so such a file is read anew.
        known = {path: record for path, record in old.files.items() if not record.wiring}
        snapshot = self._tracker.snapshot(GUARDED_FILES)
        snapshot.update(files=known, refs=old.refs, time=old.time, folders=old.folders, ignored=old.ignored)

    def _call(self, key: str, old: Json) -> Call:
        call = Call(
            key,
            old["session"],
            old["role"],
            agent_id=old["context"].partition("/")[2],
            tree=self._tree.name,
            start=int(old["time"] * SECOND),
            state=CallState.BACKGROUND if old.get("state") == "background" else CallState.RUNNING,
            summary=old.get("what", ""),
            host_pid=old.get("pid", 0),
            pid_namespace=old.get("pid_space", ""),
            paths=old.get("paths", []),
            approved=old.get("approved", []),
            formatted=old.get("formatted", []),
            folders=[""],
            opaque=[Program((tuple(argv),) if argv else ()) for argv in old.get("opaque", ())],
            may_write_anywhere=old.get("free", False),
            reads_only=old.get("reads_only", False),
            is_asked=old.get("asked", False),
            is_confined=old.get("confined", False),
            invokes_git=old.get("runs", False),
            commits=old.get("commits", False),
            moves_history=old.get("moves", False),
        )
        self._tracker.join_turn(call)
        if old.get("state") in ("lapsed", "dead"):
            call.finish(CallState.LOST, self._tracker.clock())
        return call

    def _entry(self, table: str, path: str) -> Any:
        return self._tables.get(table, {}).get(path)

    def _summaries(self) -> list[Edit]:
        for table in ("writers", "breaches", "settled"):
            self._changed_paths.update(self._tables.get(table, {}))
        paths = sorted(self._changed_paths)
        committed = _committed_versions(self._tree, self._baseline.refs.head, paths)
        return [self._summary(path, committed.get(path)) for path in paths]

    def _summary(self, path: str, committed: FileVersion | None) -> Edit:
        breach = self._entry("breaches", path)
        violations = _violations(path, breach)
        saved_over = _violations(path, self._entry("settled", path))
        chain = [edit._replace(status=EditStatus.SAVED_OVER) for edit in saved_over]
        if not breach:
            version = self._last_seen(path)
            chain += self._allowed_edits(path, committed, version)
            return _summary(self._tracker, path, version, chain)

        oldest = breach
        while oldest.get("under"):
            oldest = oldest["under"]
        chain += _edits_by(oldest.get("writers") or [], path, committed, violations[0].before)
        chain += violations
        version = violations[-1].after
        if breach.get("moved"):  # the file has changed again since
            version = self._last_seen(path)
            chain += _edits_by(self._entry("writers", path) or [roles.APPROVED], path, violations[-1].after, version)
        return _summary(self._tracker, path, version, chain)

    def _allowed_edits(self, path: str, committed: FileVersion | None, version: FileVersion | None) -> list[Edit]:
        """Return an edit for each writer. The versions in between were stored only where `forbid` or `tests` apply."""
        writers = self._entry("writers", path) or []
        edits = []
        for names, before, after in self._entry("steps", path) or ():
            edits += _edits_by(names, path, _ledger_version(before), _ledger_version(after))
        if {edit.author.role for edit in edits} == set(writers):
            return edits
        return _edits_by(writers, path, committed, version)

    def _last_seen(self, path: str) -> FileVersion | None:
        """Return the file as the old release last saw it or, where the baseline cannot tell, as it is."""
        if path in self._baseline.files:
            return self._baseline.files[path].version
        reader = FileReader(self._tracker.store)
        return reader.keep(path, reader.stat(path)).version

    def _read_shelf(self) -> None:
        """Read the writers and breaches that files had when they went from this work tree into a stash."""
        for path, items in self._tables.get("shelf", {}).items():
            for item in items:
                base = FileVersion.from_git(Blob.parse(item["base"]))
                stashed = Blob.parse(item["entry"])
                breach = item["breach"]
                writers = breach.get("writers") if breach else item["writers"]
                allowed = _edits_by(writers or [], path, base, FileVersion.from_git(stashed))
                self.stashed_chains[path, stashed] = allowed + _violations(path, breach)


def _parse_baseline(data: bytes, recorded_stashes: tuple[str, ...]) -> Snapshot:
    """Read a baseline. That of 0.2 is JSON. That of 0.1 is in marshal's format, and lists no stashes."""
    baseline = Snapshot(is_new=False)
    if data.startswith(b'{"'):
        old = json.loads(data)
        _, head, stashes, _, is_merging = old["position"]
        baseline.refs = RefState(head=head, stashes=tuple(stashes), is_merging=is_merging)
        baseline.folders = dict.fromkeys(old["folders"])
        baseline.files = {path: FileRecord.from_row(None, *row[1:]) for path, row in old["files"].items()}
    else:
        old = marshal.loads(data)
        baseline.refs = RefState(head=old["head"], stashes=recorded_stashes, is_merging=old["merging"])
        baseline.folders = dict.fromkeys(old["directories"])
        for path, (_, inode, on_disk, in_git, wiring) in old["files"].items():
            mode, blob = on_disk.split()
            version = FileVersion(int(mode, 8), blob, in_git.partition(" ")[2])
            baseline.files[path] = FileRecord(version, None, inode, wiring)
    baseline.time = old["time"]
    baseline.ignored = set(old["ignored"])
    return baseline


def _ledger_version(text: str) -> FileVersion | None:
    blob = Blob.parse(text)
    return FileVersion(blob.mode, blob.id, blob.id) if blob else None


def _violations(path: str, breach: Json | None) -> list[Edit]:
    """Return the edits for a breach and the earlier ones under it, oldest first."""
    if not breach:
        return []
    before = _ledger_version(breach["before"])
    if breach.get("from_head"):  # the file itself was not seen
        before = FileVersion.from_git(Blob.parse(breach["before"]))
    edit = Edit(path, before, _ledger_version(breach["after"]), Author(breach["role"]), id=new_id())
    edit = edit._replace(status=EditStatus.VIOLATION, command=breach.get("what", ""))
    return [*_violations(path, breach.get("under")), edit._replace(time=int(breach["time"] * SECOND))]


class _OldJournal:
    """The clone's `journal` folder: `turns`, a snapshot and a log of calls under `trees`, and contents in `store`."""

    def __init__(self, store: ContentStore) -> None:
        self._store = store
        self._folder = store.tree.shared_state + "/journal"
        self._new_ids: dict[str, str] = {}  # by old id, which was SHA-1 in any repository
        self._shelved_authors: dict[tuple[str, str], list[Author]] = {}  # by content and path; "" for any path

    def _copy_contents(self, rows: Iterable[JournalRow]) -> None:
        wanted = {old_id for _, old_id, _, _ in rows if old_id and old_id not in self._new_ids}
        self._new_ids |= {name: name for name in wanted if self._store.is_loose(name)}
        names = sorted(wanted - self._new_ids.keys())
        git = _BareGit(self._folder + "/store", self._store.tree.invocation.environ)
        if names and not os.path.exists(git.root + "/HEAD"):  # the old release set the repository up at its first read
            os.makedirs(git.root + "/refs", exist_ok=True)
            files.write(git.root + "/HEAD", b"ref: refs/heads/none\n")
        for start in range(0, len(names), _MAX_CONTENTS_IN_MEMORY):
            batch = names[start : start + _MAX_CONTENTS_IN_MEMORY]
            for name, data in query_skipping_damaged(git.blobs, batch).items():
                self._new_ids[name] = self._store.add(data)

    def _version(self, row: JournalRow) -> FileVersion | None:
        mode, old_id, size, ctime = row
        blob = self._new_ids.get(old_id) or f"unread-0-{size}-{ctime}"
        return FileVersion(mode, blob, blob) if mode else None

    def _dropped_stashes(self, old: Json) -> dict[str, DroppedStash]:
        stashes = {}
        for name, (message, rows) in old.items():
            self._copy_contents(rows.values())
            stashes[name] = DroppedStash(message, {path: self._version(row) for path, row in rows.items()})
        return stashes

    def convert_turns(self, log: EditLog) -> None:
        with suppress(FileNotFoundError):
            for entry in list(os.scandir(self._folder + "/turns")):
                if entry.name.endswith(".json"):
                    with _skip_if_damaged(entry.path, self._store.tree):
                        self._convert_turn(log, entry.path)

    def _convert_turn(self, log: EditLog, old_path: str) -> None:
        old = state.load(old_path)
        header = {name: old[name] for name in ("id", "tree", "session", "start", "head", "undoes")}
        facts = {name: old[name] for name in ("dropped_by", "has_moved_head")}
        facts["stashes"] = self._dropped_stashes(old["stashes"])
        if old["undoes"]:
            facts["handled"] = self._handled_by(old)
        pulled = self._pulled_by(old) if old["has_moved_head"] else set()
        edits = [edit.as_json() for edit in self._edits_of(old) if (edit.path, git_entry(edit.after)) not in pulled]
        _write_log_file(log, old["id"], [{"version": state.VERSION, **header}, facts, *edits])
        last_changed = os.stat(old_path).st_mtime  # a turn expires by the age of its file
        os.utime(log.turn_file(old["id"]), (last_changed, last_changed))

    def _pulled_by(self, turn: Json) -> set[tuple[str, Blob | None]]:
        """Return the versions in commits that are older than the turn and that it began without.

        The old release took what a pull or a switch brought for the turn's own work.
        """
        git = self._store.tree.git
        older = (f"--until=@{turn['start'] // SECOND}", "--invert-grep", "--grep=^Agent-Role:")
        listed = git.maybe(
            "rev-list", "--branches", "--remotes", "--no-merges", "--parents", "-500", *older, f"^{turn['head']}"
        )
        pairs = [(name, "".join(parents)) for name, *parents in map(str.split, (listed or "").splitlines())]
        return {(path, delta.after) for changes in trees.diff_commits(git, pairs) for path, delta in changes.items()}

    def _edits_of(self, turn: Json) -> Iterator[Edit]:
        self._copy_contents(row for step in turn["steps"] for row in step[1:3])
        for place, (path, before, after, role, clock, _) in enumerate(turn["steps"]):
            yield Edit(
                path,
                self._version(before),
                self._version(after),
                Author(role, turn["session"]),
                cause=Cause.REVERT if turn["undoes"] else Cause.WRITE,
                id=f"{turn['id']}-{place}",
                time=clock,
                tree=turn["tree"],
                turn=turn["id"],
                was_seen=after[3] >= turn["start"],  # an older file has only come into view
                is_clean=True,  # an old turn says nothing of what is uncommitted now
            )

    def _handled_by(self, undo: Json) -> list[str]:
        """Return the ids of the edits that an undo took back, so that the next undo goes further back."""
        paths = {step[0] for step in undo["steps"]}
        with suppress(state.DamagedError, *state.CORRUPTION_ERRORS):
            undone = state.load(f"{self._folder}/turns/{undo['undoes']}.json")
            return [edit.id for edit in self._edits_of(undone) if edit.path in paths]
        return []

    def convert_work_tree(self, tracker: Tracker, stashes: tuple[str, ...]) -> list[Edit]:
        """Carry over the last snapshot and the calls since, so that the next scan finishes a running turn.

        Returns one edit for each uncommitted file.
        """
        folder = f"{self._folder}/trees/{files.digest(os.fsencode(tracker.tree.name))}"
        records = list(state.read_json_lines(folder + "/log"))
        edits = []
        with _skip_if_damaged(folder + "/snapshot.json", tracker.tree):
            if snapshot := state.load(folder + "/snapshot.json"):
                edits = self._convert_snapshot(tracker, snapshot, stashes)
        with _skip_if_damaged(folder + "/log", tracker.tree):
            self._convert_log(tracker, records)
        return edits

    def _convert_snapshot(self, tracker: Tracker, old: Json, stashes: tuple[str, ...]) -> list[Edit]:
        self._copy_contents(old["files"].values())
        versions = {path: self._version(row) for path, row in old["files"].items()}
        committed = _committed_versions(tracker.tree, old["head"], list(old["authors"]))
        edits = []
        for path, authors in old["authors"].items():
            chain = [Edit(path, committed.get(path), versions[path], Author(*each), id=new_id()) for each in authors]
            edits.append(_summary(tracker, path, versions[path], chain))

        for key, authors in old["shelf"].items():
            old_id, _, path = key.partition(" ")
            self._shelved_authors[self._new_ids.get(old_id, old_id), path] = [Author(*each) for each in authors]
        for session, latest in old["conversations"].items():
            tracker.sessions[session] = SessionTurn(latest["turn"], latest["start"], has_stopped=latest["has_stopped"])
        tracker.watched_since = old["clock"]
        tracker.last_scan.time = old["clock"]
        tracker.last_scan.head = old["head"]
        tracker.snapshot(OTHER_FILES).update(
            files={path: FileRecord(version) for path, version in versions.items()},
            ignored=set(old["ignored"]),
            refs=RefState(head=old["head"], stashes=stashes),
        )
        return edits

    def _convert_log(self, tracker: Tracker, records: list[Json]) -> None:
        """Convert what the hooks had logged since the snapshot. The calls that are still open come from the ledger."""
        if records and not tracker.last_scan.time:
            tracker.watched_since = tracker.last_scan.time = records[0]["clock"]
        begun: dict[str, Call] = {}
        for record in records:
            self._copy_contents(record.get("seen", {}).values())
            for path, row in record.get("seen", {}).items():
                if path not in tracker.snapshot(OTHER_FILES).files:
                    tracker.named.setdefault(path, FileRecord(self._version(row)))
            key = record.get("key", "")
            if record["mark"] == "prompt":
                tracker.start_turn(record.get("session", ""))
            elif record["mark"] == "begin":
                begun[key] = self._call(tracker, record)
            elif record["mark"] == "end" and key in begun:
                call = begun.pop(key)
                call.finish(CallState.FINISHED, record["clock"])
                if call.stashes:
                    tracker.calls[key] = call  # the next scan notes them in the turn
                else:
                    tracker.retire(call)

    def _call(self, tracker: Tracker, begin: Json) -> Call:
        is_opaque = begin.get("is_free", False)
        call = Call(
            begin.get("key", ""),
            begin.get("session", ""),
            begin["role"],
            agent_id=begin.get("agent", ""),
            tree=tracker.tree.name,
            start=begin["clock"],
            folders=[""] if is_opaque else begin.get("paths", []),
            opaque=[Program()] if is_opaque else [],
            may_write_anywhere=True,
            stashes=self._dropped_stashes(begin.get("stashes", {})),
        )
        tracker.join_turn(call)
        return call

    def stashed_chain(self, path: str, delta: Delta) -> list[Edit]:
        """Return an edit for each author of a content that has left a work tree."""
        blob = delta.after.id if delta.after else ""
        authors = self._shelved_authors.get((blob, path)) or self._shelved_authors.get((blob, ""), [])
        before, after = map(FileVersion.from_git, delta)
        return [Edit(path, before, after, author, id=new_id()) for author in authors]


class _BareGit(Git):
    """Names its repository outright, which `safe.bareRepository` demands."""

    def _environment(self, extra: Variables | None = None) -> dict[str, str]:
        return super()._environment({"GIT_DIR": self.root, **(extra or {})})


class _StashRecord(NamedTuple):
    makers: list[str]  # the roles that may have run `git stash`
    writers: dict[str, list[str]]  # of the guarded files at that time


def _read_stash_records(tree: WorkTree) -> dict[str, _StashRecord]:
    path = tree.shared_state + "/stashes.json"
    with _skip_if_damaged(path, tree):
        stored = state.load(path).get("stashes", {})
        return {name: _StashRecord(list(each["by"]), dict(each["writers"])) for name, each in stored.items()}
    return {}


def _stashed_edits(
    tracker: Tracker, records: dict[str, _StashRecord], ledgers: list[_OldLedger], journal: _OldJournal
) -> Iterator[Edit]:
    """Yield one edit for each file in a stash whose writers the old release knew."""
    git = tracker.tree.git
    names = [*list_stashes(git), *(name for ledger in ledgers for name in ledger.last_stashes)]
    for name, stash in StashReader(git).read(names).items():
        for path, delta in stash.work.items():
            if chain := _stashed_chain(path, delta, records.get(name), ledgers, journal):
                edit = _summary(tracker, path, FileVersion.from_git(delta.after), chain)
                yield edit._replace(tree=STASHES)


def _stashed_chain(
    path: str, delta: Delta, record: _StashRecord | None, ledgers: list[_OldLedger], journal: _OldJournal
) -> list[Edit]:
    """Return the edits that made what a stash holds of a file, from the most exact source that knows them."""
    for ledger in ledgers:
        if chain := ledger.stashed_chains.get((path, delta.after)):
            return chain
    if record and (path in record.writers or any(ledger.is_guarded(path) for ledger in ledgers)):
        before, after = map(FileVersion.from_git, delta)
        return _edits_by(record.writers.get(path) or record.makers, path, before, after)
    return journal.stashed_chain(path, delta)


def _committed_versions(tree: WorkTree, old_head: str, paths: list[str]) -> dict[str, FileVersion | None]:
    """Return the files as they are in the commit that the old release last saw or, if that is gone, in HEAD."""
    commit = (old_head and tree.git.commit_id(old_head)) or tree.head()
    entries = trees.entries(tree.git, commit, list(filter(is_trackable, paths)))
    return {path: FileVersion.from_git(entry) for path, entry in entries.items()}


def _edits_by(writers: list[str], path: str, before: FileVersion | None, after: FileVersion | None) -> list[Edit]:
    return [Edit(path, before, after, Author(writer), id=new_id()) for writer in writers]


def _summary(tracker: Tracker, path: str, version: FileVersion | None, chain: list[Edit]) -> Edit:
    """Return an edit that changes nothing, and only carries the chain of edits that made the version."""
    edit = Edit(path, version, version, Author(roles.UNKNOWN), Cause.GIT, id=new_id(), carries=tuple(chain))
    return edit._replace(time=tracker.clock(), tree=tracker.tree.name)
