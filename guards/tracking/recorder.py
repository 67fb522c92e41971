"""Turns the changes that a scan has found into edits, and appends them to the log."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from guards.core import roles
from guards.core.policy import Policy
from guards.core.verdict import Stage, Violation
from guards.system import files
from guards.system.worktree import is_trackable
from guards.tracking import breaches, log, stashes
from guards.tracking.attribution import call_ends
from guards.tracking.attribution.causes import Causes
from guards.tracking.attribution.evidence import EvidenceCollector
from guards.tracking.attribution.history import GitHistory
from guards.tracking.attribution.rule import Attribution, attribute
from guards.tracking.calls import CallState
from guards.tracking.completion import complete
from guards.tracking.disk.changes import FileChange, Watcher
from guards.tracking.disk.snapshot import CLOCK_TICK, GUARDED_FILES, FileRecord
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
from guards.tracking.head_moves import HeadMoves
from guards.tracking.overwrites import close_breaches
from guards.tracking.tracker import Tracker


class Observer(NamedTuple):
    """What the caller of a scan may conclude."""

    # A guarded file that changed outside any call is a person's. Without hooks it could also be an agent's, so the
    # commit gate and commands that only look leave that open.
    claims: bool = True
    doubts_open_calls: bool = False  # a person runs a command, and an open call may long have been interrupted
    is_commit_gate: bool = False  # git has paused for the scan


HOOK = Observer()
COMMIT_GATE = Observer(claims=False, is_commit_gate=True)


@dataclass
class Findings:
    """What a scan has found, besides what it appended."""

    edits: list[Edit] = field(default_factory=list)
    pending: list[Edit] = field(default_factory=list)  # what the observer could not claim; a later scan records it
    warnings: list[Violation] = field(default_factory=list)
    modified: list[str] = field(default_factory=list)  # after a whole scan: tracked files with unstaged changes
    nested: list[str] = field(default_factory=list)  # the repositories inside this one


class Recorder:
    def __init__(
        self, tracker: Tracker, policy: Policy, history: GitHistory, observer: Observer, findings: Findings
    ) -> None:
        self._tracker = tracker
        self._log = tracker.log
        self._policy = policy
        self._history = history
        self._observer = observer
        self._findings = findings

    def record(self, watcher: Watcher, changes: list[FileChange], also_settles: Iterable[str] = ()) -> None:
        tracker = self._tracker
        for call in tracker.running_calls() if changes else ():
            call_ends.end_by_transcript(call)
        self._history.expect(change.path for change in changes)
        self._evidence = EvidenceCollector(
            tracker, self._policy, self._history, changes, self._observer.doubts_open_calls
        )
        self._causes = Causes(tracker, self._policy, self._history, self._evidence)
        self._record_new_stashes(watcher)
        by_path = {change.path: change for change in changes}
        HeadMoves(tracker, self._policy, self._history).follow(watcher, by_path, also_settles)
        edits = [edit for change in changes for edit in self._edits_of(watcher, change)]
        for edit in complete(tracker, self._policy, edits):
            self._append(edit)
        self._findings.warnings += self._evidence.warnings

    def _edits_of(self, watcher: Watcher, change: FileChange) -> list[Edit]:
        """Return the edits that stand for a change: none if it is postponed, known already, or git's own."""
        if change.knows_head and self._is_recorded(change):
            watcher.accept(change)
            return []
        if not change.is_first_seen and self._causes.is_under_way(change):
            watcher.postpone(change)
            return []
        edits = [self._first_seen(change)] if change.is_first_seen else self._explained(change)
        if edits is None:
            if not self._observer.is_commit_gate and self._is_unnamed_mid_move(change):
                watcher.postpone(change)
                return []
            edits = self._written(change)
        if edits and self._must_wait(change, edits[0]):
            close_breaches(self._tracker, self._history, edits[0])
            self._findings.pending += edits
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

    def _is_unnamed_mid_move(self, change: FileChange) -> bool:
        return change.knows_head and not self._evidence.naming_calls(change) and self._causes.is_mid_move(change)

    def _must_wait(self, change: FileChange, edit: Edit) -> bool:
        if self._observer.claims or not edit.extends_chain or not is_trackable(change.path):
            return False
        calls = self._evidence.calls_during(change)
        if self._observer.doubts_open_calls and any(call.state is CallState.RUNNING for call in calls):
            return True
        is_unclaimed = edit.author == PERSON and edit.cause is Cause.WRITE and (change.is_first_seen or not calls)
        return is_unclaimed and self._policy.is_watched(change.path)

    def _edit(self, change: FileChange, attribution: Attribution) -> Edit:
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
            edit = edit._replace(was_seen=change.was_seen and self._is_written_since(path, min(c.start for c in calls)))
        if change.after is None:
            modes = self._tracker.last_scan.folder_modes
            edit = edit._replace(
                folder_modes=tuple((each, modes[each]) for each in files.parents(path) if each in modes)
            )
        if edit.is_violation:
            programs = tuple(program.spellings[0] for program in calls[-1].opaque if program.spellings)
            edit = edit._replace(calls=tuple(call.key for call in calls), command=calls[-1].summary, programs=programs)
        return edit

    def _is_written_since(self, path: str, start: int) -> bool:
        """A file that is moved or unpacked keeps its mtime."""
        try:
            return os.lstat(self._tracker.tree.absolute(path)).st_mtime_ns >= start - CLOCK_TICK
        except OSError:
            return True

    def _first_seen(self, change: FileChange) -> Edit:
        """The path has only now come into view, or its snapshot was lost."""
        path = change.path
        if (last := self._log.last_edit(path)) and not last.is_clean:
            change = change._replace(old=FileRecord(last.after))
        calls = self._evidence.calls_during(change)
        if not self._policy.is_watched(path):
            attribution = attribute(path, self._evidence.gather(change, weighs_rights=False))
            is_current = any(call.key in self._tracker.calls and call.start for call in attribution.calls)
            if not calls and change.latest < self._tracker.watched_since:
                attribution = Attribution(Author(roles.UNKNOWN))
            return self._edit(
                change._replace(was_seen=False), attribution if is_current else attribution._replace(turn="")
            )
        # Without an earlier record, this clone's own wiring and ignored files would all look newly added.
        is_addition = bool(calls) and all(call.start for call in calls) and not self._policy.own.wiring.matches(path)
        # With a snapshot, a path comes into view because the map or an ignore rule has changed.
        has_no_snapshot = self._tracker.snapshot(GUARDED_FILES).is_new
        if calls and has_no_snapshot and (change.before or (is_addition and path in self._history.uncommitted)):
            return self._edit(change, attribute(path, self._evidence.gather(change)))
        return self._edit(change, Attribution(PERSON))

    def _explained(self, change: FileChange) -> list[Edit] | None:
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
            attribution = attribute(change.path, self._evidence.gather(change, weighs_rights=False))
        if cause in (Cause.GIT, Cause.SQUASH):
            attribution = attribution._replace(turn="")
        if cause is Cause.SET_ASIDE and self._policy.own.wiring.matches(change.path) and change.changes_wiring:
            self._tracker.notices.append(
                f"{change.path} wires Guards in, and is now stashed. Bring it back before you commit or push."
            )
        return [self._edit(change, attribution._replace(cause=cause))._replace(carries=carries, changed_at=0)]

    def _is_clean(self, path: str) -> bool:
        last = self._log.last_edit(path)
        return last is None or (last.is_clean and path not in self._tracker.flagged)

    def _written(self, change: FileChange) -> list[Edit]:
        """One command may pull and then edit, or edit, commit and pull. Only the part between is an edit."""
        history = self._history
        attribution = attribute(change.path, self._evidence.gather(change))
        saves_over_breach = attribution.author == PERSON and breaches.of_path(self._tracker, change.path)
        # Formatting is no sign that anybody has read the file.
        if saves_over_breach and self._evidence.only_reformats(change):
            attribution = attribution._replace(cause=Cause.FORMAT)
        edit = self._edit(change, attribution)
        if change.path not in history.moved or history.has_reset or not attribution.calls:
            return [edit]
        start, end = history.authored.get(change.path, (change.at_head, None))
        if change.old_entry == history.at_old_head(change) != start:
            edit = edit._replace(before=FileVersion.from_git(start))
        if not change.equals_head or end in (None, change.at_head) or self._policy.is_watched(change.path):
            return [edit]
        committed = FileVersion.from_git(end)
        pulled = Edit(change.path, committed, change.after, edit.author, Cause.GIT, is_clean=True)
        return [edit._replace(after=committed), pulled]

    def _append(self, edit: Edit) -> None:
        tracker = self._tracker
        earlier = close_breaches(tracker, self._history, edit)
        if edit.is_violation and tracker.saves and (earlier is None or earlier.role != edit.author.role):
            owner = self._policy.owner_of(edit.path)
            where = log.where(owner.place if owner else None)
            log.add(
                tracker.tree, "breach", edit.author.role, edit.path, at=Stage.AFTER_CALL, what=edit.command, **where
            )
        if earlier and edit.is_clean and edit.extends_chain:
            edit = edit._replace(carries=tuple(each for each in self._log.chain(edit.path) if each.is_violation))
        self._findings.edits.append(tracker.add(edit))

    def _record_new_stashes(self, watcher: Watcher) -> None:
        """Credit what a stash holds and no scan has seen to whoever made the stash, if the map allows them."""
        history = self._history
        new = [name for name in history.now.stashes if name not in history.last.stashes]
        makers = {Author(call.role, call.session) for call in self._tracker.unbounded_calls()} or {PERSON}
        for stash in self._causes.stash_reader.read(new).values():
            for path, delta in stash.work.items():
                if not watcher.holds(path) or stashes.chain_of_stashed(self._log, path, delta):
                    continue
                if self._causes.allows(path, [maker.role for maker in makers]):
                    before, after = map(FileVersion.from_git, delta)
                    made = [Edit(path, before, after, maker, id=new_id()) for maker in sorted(makers)]
                    made = [each._replace(time=self._tracker.clock()) for each in made]
                    carries = (*condensed(self._log.chain(path)), *made)
                    self._log.add(made[0]._replace(cause=Cause.GIT, id=new_id(), tree=STASHES, carries=carries))
