"""Brings the edit log up to date with the disk. Every hook and command does that through `record`."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from enum import IntEnum

from guards.core.errors import describe_error
from guards.core.policy import Policy
from guards.system import files, refs
from guards.system.refs import RefState
from guards.tracking import stashes
from guards.tracking.attribution import call_ends
from guards.tracking.attribution.history import GitHistory
from guards.tracking.calls import Call, CallState, DroppedStash
from guards.tracking.disk.changes import FileChange, Watcher
from guards.tracking.disk.guarded_files import GuardedFiles
from guards.tracking.disk.named_files import NamedFiles
from guards.tracking.disk.other_files import OtherFiles
from guards.tracking.disk.snapshot import GUARDED_FILES, OTHER_FILES, Snapshot
from guards.tracking.edits import Cause, FileVersion
from guards.tracking.recorder import HOOK, Observer, Recorder, ScanResult
from guards.tracking.tracker import Tracker

_DAMAGED = (
    "Guards' list of open calls was damaged, and is kept beside the new one. What changed meanwhile has an unknown "
    "writer; see `guards status`."
)


class Extent(IntEnum):
    """How much of the tree is compared. Each includes the one before."""

    NAMED = 0  # the given paths
    GUARDED = 1
    WHOLE_TREE = 2


def record(
    tracker: Tracker, policy: Policy, extent: Extent, paths: Sequence[str] = (), observer: Observer = HOOK
) -> ScanResult:
    """Compare the files with their snapshots, store the contents, attribute the changes and append them."""
    scan_result = ScanResult()
    _recover(tracker)
    call_ends.mark_dead_calls(tracker)
    ended = [call for call in tracker.calls.values() if call.is_over]
    if any(call.may_write_anywhere or call.reads_only for call in ended):
        extent = max(extent, Extent.GUARDED)
    if extent >= Extent.GUARDED and any(call.is_confined for call in tracker.calls.values()):
        extent = Extent.WHOLE_TREE
    paths = [*paths, *(path for call in ended for path in call.paths)]
    scan = _Scan(tracker, policy, observer, scan_result)
    if extent >= Extent.GUARDED or any(map(policy.is_guarded, paths)):
        scan.guarded_files(only=None if extent >= Extent.GUARDED else paths)
    if extent is not Extent.WHOLE_TREE or not scan.other_files():
        scan.named_files(paths)
    for call in ended:
        _retire(tracker, call)
    if tracker.store.failure:
        tracker.errors.append(describe_error(tracker.store.failure))
    return scan_result


def _recover(tracker: Tracker) -> None:
    """Rebuild a missing log index, and add a stand-in for the open calls if the state file was damaged."""
    if tracker.saves and not tracker.log.has_index():
        tracker.log.rebuild_index()
    if tracker.is_damaged:
        tracker.notices.append(_DAMAGED)
        tracker.calls["lost"] = Call.of_lost_records(tracker.tree.name, tracker.clock())


def _retire(tracker: Tracker, call: Call) -> None:
    """Move an ended call to the past calls, and note in its turn the stashes that it dropped."""
    alive = stashes.list_stashes(tracker.tree.git) if call.stashes else {}
    if dropped := {name: stash for name, stash in call.stashes.items() if name not in alive}:
        tracker.note_in_turn(call, stashes=dropped, dropped_by=call.role)
    tracker.retire(call)


class _Scan:
    """One comparison of the disk with the snapshots, with a method for each group of files."""

    def __init__(self, tracker: Tracker, policy: Policy, observer: Observer, scan_result: ScanResult) -> None:
        self._tracker = tracker
        self._policy = policy
        self._observer = observer
        self._scan_result = scan_result
        self._refs: RefState | None = None

    def _history_since(self, snapshot: Snapshot) -> GitHistory:
        now = self._refs = refs.read_state(self._tracker.tree, self._refs or snapshot.refs)
        last = now._replace(stashes=()) if snapshot.is_new else snapshot.refs
        return GitHistory(self._tracker.store, self._policy, last, now)

    def _record_changes(
        self, watcher: Watcher, history: GitHistory, changes: list[FileChange], maybe_clean: Iterable[str] = ()
    ) -> None:
        if changes:
            for call in self._tracker.running_calls():
                call_ends.end_by_transcript(call)
        history.expect(change.path for change in changes)
        recorder = Recorder(self._tracker, self._policy, history, changes, self._observer, self._scan_result)
        recorder.record(watcher, maybe_clean)

    def guarded_files(self, only: list[str] | None) -> None:
        """Scan the files that the map guards, or `only` some of them."""
        snapshot = self._tracker.snapshot(GUARDED_FILES)
        history = self._history_since(snapshot)
        watcher = GuardedFiles(self._tracker.store, self._policy, snapshot)
        changes = watcher.changes(history.head, None if history.has_moved else only)
        if changes or history.has_moved:
            self._record_changes(watcher, history, changes)
        snapshot.update(refs=history.now)
        snapshot.is_new = False
        self._scan_result.nested = snapshot.nested

    def named_files(self, paths: list[str]) -> None:
        """Scan the unguarded files that calls have named."""
        if not any(path in self._tracker.named for path in paths):
            return
        watcher = NamedFiles(self._tracker)
        if changes := watcher.changes(dict.fromkeys(paths)):
            no_history = GitHistory(self._tracker.store, self._policy, RefState(), RefState())
            self._record_changes(watcher, no_history, changes)

    def other_files(self) -> bool:
        """Scan all unguarded files, and return whether that worked. An error here must not block a call."""
        tracker = self._tracker
        began = time.monotonic_ns()
        snapshot = tracker.snapshot(OTHER_FILES)
        try:
            history = self._history_since(snapshot)
            watcher = OtherFiles(tracker, self._policy)
            changes = watcher.changes(history)
            self._scan_result.modified = sorted(set(watcher.status.tracked) - watcher.status.fully_staged)
            tracker.last_scan.branch = watcher.status.branch
            self._record_changes(watcher, history, changes, maybe_clean=watcher.named)
            if not snapshot.is_new:
                self._note_git_state(history, watcher)
                self._note_vanished_stashes(history)
            watcher.finish(history.head)
        except Exception as error:
            tracker.errors.append(describe_error(error))
            return False
        snapshot.update(refs=history.now)
        snapshot.is_new = False
        tracker.last_scan.ref_stamp = history.now.stamp
        tracker.last_scan.duration = time.monotonic_ns() - began
        tracker.last_scan.role = next((call.role for call in tracker.unbounded_calls() if not call.is_over), "")
        return True

    def _note_git_state(self, history: GitHistory, watcher: OtherFiles) -> None:
        """Note in the turn what its calls did to HEAD and to the index."""
        tracker = self._tracker
        for call in tracker.unbounded_calls():
            if call.state is not CallState.BACKGROUND and history.old_head != history.head:
                tracker.note_in_turn(call, has_moved_head=True)
            if call.is_over and history.now.is_merging and not history.last.is_merging:
                tracker.note_in_turn(call, began_merge=True)
        lost = watcher.lost_staged_versions()
        added = watcher.newly_staged()
        if not (lost or added) or (stager := self._call_that_wrote_the_index()) is None:
            return
        history.expect(lost)
        lost = {path: entry for path, entry in lost.items() if not history.has_committed(path, entry)}
        if history.last.is_merging:  # git itself had staged those
            lost = {}
        tracker.store.copy_from_git(entry.id for entry in lost.values())
        unstaged = {path: FileVersion.from_git(entry) for path, entry in lost.items()}
        staged = {path: entry.id for path, entry in added.items()}
        tracker.note_in_turn(stager, unstaged=unstaged, staged=staged, dropped_by=stager.role)

    def _note_vanished_stashes(self, history: GitHistory) -> None:
        """Keep the stashes that a script has dropped, or popped and written over. No hook saw that coming."""
        tracker = self._tracker
        calls = [call for call in tracker.unbounded_calls() if call.state is not CallState.BACKGROUND]
        vanished = set(history.last.stashes).difference(history.now.stashes, *(call.stashes for call in calls))
        if not (calls and vanished):
            return
        call = calls[-1]
        names = sorted(vanished - stashes.list_stashes(tracker.tree.git).keys())
        copies = stashes.copy_stashes(tracker.store, names)
        lost = {name: stash for name, stash in copies.items() if not self._has_moved_all(call.turn, stash)}
        if lost:
            tracker.note_in_turn(call, stashes=lost, dropped_by=call.role)

    def _has_moved_all(self, turn: str, stash: DroppedStash) -> bool:
        """Whether each file was seen going into the stash or coming out in this turn, so that undo loses none."""
        for path in stash.files:
            causes = {edit.cause for edit in self._tracker.log.edits(path) if edit.turn == turn}
            if causes.isdisjoint((Cause.SET_ASIDE, Cause.RETURN)):
                return False
        return True

    def _call_that_wrote_the_index(self) -> Call | None:
        stamp = files.stamp(self._tracker.tree.git_dir + "/index")
        if stamp is None:
            return None
        calls = [*self._tracker.calls.values(), *self._tracker.calls_since(stamp.ctime)]
        here = [call for call in calls if call.tree == self._tracker.tree.name]
        overlapping = [call for call in here if call.overlaps(stamp.ctime, stamp.ctime)]
        proven = [call for call in overlapping if call.state in (CallState.FINISHED, CallState.ENDED)]
        return max(proven, key=lambda call: call.start, default=None)
