"""Turns the changes that a scan has found into edits, and appends them to the log."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from guards.core import roles
from guards.core.actions import Program
from guards.core.policy import Policy
from guards.core.verdict import Stage, Violation
from guards.system import files
from guards.system.worktree import is_trackable
from guards.tracking import breaches, decision_log, stashes
from guards.tracking.attribution.causes import Causes
from guards.tracking.attribution.evidence import EvidenceCollector
from guards.tracking.attribution.history import GitHistory
from guards.tracking.attribution.rule import Attribution, attribute
from guards.tracking.calls import CallState
from guards.tracking.disk.changes import FileChange, Watcher
from guards.tracking.disk.snapshot import CLOCK_TICK, GUARDED_FILES, FileRecord
from guards.tracking.edit_details import add_details
from guards.tracking.edit_log import STASHES
from guards.tracking.edits import (
    PERSON,
    Author,
    Cause,
    Edit,
    FileVersion,
    condensed,
    is_same,
    new_id,
)
from guards.tracking.head_moves import ChainUpdater
from guards.tracking.overwrites import close_breaches
from guards.tracking.tracker import Tracker


class Observer(NamedTuple):
    """Who runs a scan (a hook, the commit gate or a command), as far as that affects attribution."""

    # Credit a person with a guarded file that changed outside any call. An agent without hooks could also have changed
    # it, so the commit gate and read-only commands pass False, and the edit stays pending.
    credits_person: bool = True
    doubts_open_calls: bool = False  # a person runs a command, and an open call may long have been interrupted
    is_commit_gate: bool = False  # git is waiting for the scan, so it is not writing files


HOOK = Observer()
COMMIT_GATE = Observer(credits_person=False, is_commit_gate=True)


@dataclass
class ScanResult:
    """The result of a scan."""

    edits: list[Edit] = field(default_factory=list)
    pending: list[Edit] = field(default_factory=list)  # not logged, as the author is unsure; a later scan logs them
    warnings: list[Violation] = field(default_factory=list)
    modified: list[str] = field(default_factory=list)  # after a whole scan: tracked files with unstaged changes
    nested: list[str] = field(default_factory=list)  # the repositories inside this one


class Recorder:
    """Attributes one batch of changes, and appends them to the log."""

    def __init__(
        self,
        tracker: Tracker,
        policy: Policy,
        history: GitHistory,
        changes: list[FileChange],
        observer: Observer,
        scan_result: ScanResult,
    ) -> None:
        self._tracker = tracker
        self._log = tracker.log
        self._policy = policy
        self._history = history
        self._changes = changes
        self._observer = observer
        self._scan_result = scan_result
        self._evidence = EvidenceCollector(tracker, policy, history, changes, observer.doubts_open_calls)
        self._causes = Causes(tracker, policy, history, self._evidence)

    def record(self, watcher: Watcher, maybe_clean: Iterable[str]) -> None:
        tracker = self._tracker
        self._record_new_stashes(watcher)
        by_path = {change.path: change for change in self._changes}
        ChainUpdater(tracker, self._policy, self._history).follow_head(watcher, by_path, maybe_clean)
        edits = [edit for change in self._changes for edit in self._edits_of(watcher, change)]
        for edit in add_details(tracker, self._policy, edits):
            self._append(edit)
        self._scan_result.warnings += self._evidence.warnings

    def _edits_of(self, watcher: Watcher, change: FileChange) -> list[Edit]:
        """Return the edits that stand for a change: none if it is postponed, known already, or git's own."""
        if change.knows_head and self._is_recorded(change):
            watcher.accept(change)
            return []
        if not change.is_first_seen and self._causes.is_set_aside_by_hook_runner(change):
            watcher.postpone(change)
            return []
        edits = self._explained_edits(change)
        if edits is None and change.is_first_seen:
            edits = [self._first_seen_edit(change)]
        elif edits is None:
            if not self._observer.is_commit_gate and self._is_git_still_writing(change):
                watcher.postpone(change)
                return []
            edits = self._written_edits(change)
        if edits and self._must_leave_pending(change, edits[0]):
            close_breaches(self._tracker, self._history, edits[0])
            self._scan_result.pending += edits
            watcher.postpone(change)
            return []
        watcher.accept(change)
        return edits

    def _is_recorded(self, change: FileChange) -> bool:
        """Whether the log has the change already, as when a scan was killed before it saved its snapshot."""
        last = self._log.last_edit(change.path)
        if last is None or not is_same(last.after, change.after):
            return False
        if change.is_first_seen and not last.is_clean:
            return True
        return last.time >= change.latest and (change.after is None or is_same(last.before, change.before))

    def _is_git_still_writing(self, change: FileChange) -> bool:
        """Whether a running checkout or pull may have made the change, and no call names the file."""
        return (
            change.knows_head
            and not self._evidence.naming_calls(change)
            and self._causes.is_checkout_in_progress(change)
        )

    def _must_leave_pending(self, change: FileChange, edit: Edit) -> bool:
        """Whether this observer cannot be sure of the author, and must leave the edit to a later scan."""
        if self._observer.credits_person or not edit.extends_chain or not is_trackable(change.path):
            return False
        calls = self._evidence.calls_during(change)
        if self._observer.doubts_open_calls and any(call.state is CallState.RUNNING for call in calls):
            return True
        is_unclaimed = edit.author == PERSON and edit.cause is Cause.WRITE and (change.is_first_seen or not calls)
        return is_unclaimed and self._policy.is_guarded(change.path)

    def _make_edit(self, change: FileChange, attribution: Attribution) -> Edit:
        """Build the log's record of a change."""
        path = change.path
        calls = attribution.calls
        is_named = bool(calls) and path in calls[-1].paths
        edit = Edit(path, change.before, change.after, attribution.author, attribution.cause, attribution.status)
        edit = edit._replace(id=new_id(), is_clean=change.equals_head or not (is_trackable(path) or is_named))
        if attribution.turn and (is_trackable(path) or path in self._tracker.named):
            edit = edit._replace(turn=self._tracker.open_turn_file(calls[-1]) if calls else attribution.turn)
        if calls and not is_named:
            edit = edit._replace(changed_at=change.latest)
        if calls and change.before is None and change.after:
            is_new_content = self._is_written_since(path, min(call.start for call in calls))
            edit = edit._replace(was_seen=change.was_seen and is_new_content and not calls[-1].moves_files_in)
        if change.after is None:
            modes = self._tracker.last_scan.folder_modes
            unusual = tuple((folder, modes[folder]) for folder in files.parents(path) if folder in modes)
            edit = edit._replace(folder_modes=unusual)
        if edit.is_violation:
            programs = _outermost(calls[-1].opaque)
            edit = edit._replace(calls=tuple(call.key for call in calls), command=calls[-1].summary, programs=programs)
        return edit

    def _is_written_since(self, path: str, start: int) -> bool:
        """Whether the file's content was written after `start`. A file that is moved or unpacked keeps its mtime."""
        try:
            return os.lstat(self._tracker.tree.absolute(path)).st_mtime_ns >= start - CLOCK_TICK
        except OSError:
            return True

    def _first_seen_edit(self, change: FileChange) -> Edit:
        """Return the edit for a path that no snapshot has: it is newly guarded, or the snapshot was lost."""
        path = change.path
        if (last := self._log.last_edit(path)) and not last.is_clean:
            change = change._replace(old=FileRecord(last.after))
        calls = self._evidence.calls_during(change)
        if not self._policy.is_guarded(path):
            attribution = attribute(path, self._evidence.gather(change, checks_permissions=False))
            is_current = any(call.key in self._tracker.calls and call.start for call in attribution.calls)
            if not calls and change.latest < self._tracker.watched_since:
                attribution = Attribution(Author(roles.UNKNOWN))
            if not is_current:
                attribution = attribution._replace(turn="")
            return self._make_edit(change._replace(was_seen=False), attribution)
        # Without an earlier record, this clone's own wiring and ignored files would all look newly added.
        is_addition = (
            bool(calls) and all(call.start for call in calls) and not self._policy.own_files.wiring.matches(path)
        )
        # With a snapshot, a path is first seen because the map or an ignore rule has changed.
        has_no_snapshot = self._tracker.snapshot(GUARDED_FILES).is_new
        if calls and has_no_snapshot and (change.before or (is_addition and path in self._history.uncommitted)):
            return self._make_edit(change, attribute(path, self._evidence.gather(change)))
        return self._make_edit(change, Attribution(PERSON))

    def _explained_edits(self, change: FileChange) -> list[Edit] | None:
        """Return the edits for a change that git, a stash or a revert explains, or None for an ordinary write."""
        explanation = self._causes.explain(change)
        if explanation is None:
            return None
        cause, chain, undo = explanation
        carries = condensed(edit for edit in chain if edit.is_violation or not change.equals_head)
        if cause is Cause.GIT and change.equals_head and not carries and self._is_clean(change.path):
            return []
        if undo:
            attribution = Attribution(Author(undo.role, undo.session), turn=undo.turn, calls=(undo,))
        else:
            attribution = attribute(change.path, self._evidence.gather(change, checks_permissions=False))
        if cause in (Cause.GIT, Cause.SQUASH):
            attribution = attribution._replace(turn="")
        if cause is Cause.SET_ASIDE and self._policy.own_files.wiring.matches(change.path) and change.changes_wiring:
            self._tracker.notices.append(
                f"{change.path} wires Guards in, and is now stashed. Bring it back before you commit or push."
            )
        return [self._make_edit(change, attribution._replace(cause=cause))._replace(carries=carries, changed_at=0)]

    def _is_clean(self, path: str) -> bool:
        last = self._log.last_edit(path)
        return last is None or (last.is_clean and path not in self._tracker.flagged)

    def _written_edits(self, change: FileChange) -> list[Edit]:
        """Return the edit for an ordinary write, and one for a pull that followed it.

        One command may pull and then edit, or edit, commit and pull. What the pull changed is not the author's work.
        """
        history = self._history
        attribution = attribute(change.path, self._evidence.gather(change))
        saves_over_breach = attribution.author == PERSON and breaches.of_path(self._tracker, change.path)
        # Formatting is no sign that anybody has read the file.
        if saves_over_breach and self._evidence.only_reformats(change):
            attribution = attribution._replace(cause=Cause.FORMAT)
        edit = self._make_edit(change, attribution)
        if change.path not in history.moved or history.has_reset or not attribution.calls:
            return [edit]
        start, end = history.authored.get(change.path, (change.at_head, None))
        if change.old_entry == history.at_old_head(change) != start:
            edit = edit._replace(before=FileVersion.from_git(start))
        if not change.equals_head or end in (None, change.at_head) or self._policy.is_guarded(change.path):
            return [edit]
        committed = FileVersion.from_git(end)
        pulled = Edit(change.path, committed, change.after, edit.author, Cause.GIT, is_clean=True)
        return [edit._replace(after=committed), pulled]

    def _append(self, edit: Edit) -> None:
        """Add an edit to the log, close the breaches that it ends, and report a new one in the decision log."""
        tracker = self._tracker
        earlier = close_breaches(tracker, self._history, edit)
        if edit.is_violation and tracker.saves and (earlier is None or earlier.role != edit.author.role):
            owner = self._policy.owner_of(edit.path)
            where = decision_log.location_fields(owner.location if owner else None)
            details = {"at": Stage.AFTER_CALL, "what": edit.command, **where}
            decision_log.add(tracker.tree, "breach", edit.author.role, edit.path, **details)
        if earlier and edit.is_clean and edit.extends_chain:
            edit = edit._replace(carries=tuple(each for each in self._log.chain(edit.path) if each.is_violation))
        self._scan_result.edits.append(tracker.add(edit))

    def _record_new_stashes(self, watcher: Watcher) -> None:
        """Credit what a stash holds and no scan has seen to whoever made the stash, if the map allows them."""
        history = self._history
        new = [name for name in history.now.stashes if name not in history.last.stashes]
        makers = {Author(call.role, call.session) for call in self._tracker.unbounded_calls()} or {PERSON}
        for stash in self._causes.stash_reader.read(new).values():
            for path, delta in stash.work.items():
                if not watcher.includes(path) or stashes.chain_of_stashed(self._log, path, delta):
                    continue
                if self._causes.allows(path, [maker.role for maker in makers]):
                    before, after = map(FileVersion.from_git, delta)
                    made = [Edit(path, before, after, maker, id=new_id()) for maker in sorted(makers)]
                    made = [each._replace(time=self._tracker.clock()) for each in made]
                    carries = (*condensed(self._log.chain(path)), *made)
                    self._log.add(made[0]._replace(cause=Cause.GIT, id=new_id(), tree=STASHES, carries=carries))


def _outermost(programs: list[Program]) -> tuple[tuple[str, ...], ...]:
    """Return the programs that were typed. One that a task starts has its runner among its spellings."""
    found: list[tuple[str, ...]] = []
    for program in programs:
        if program.spellings and set(found).isdisjoint(program.spellings):
            found.append(program.spellings[0])
    return tuple(found)
