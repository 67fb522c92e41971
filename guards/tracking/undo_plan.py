"""Plans an undo: the content that each file gets when a turn's edits are taken out and other people's stay."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from guards.core.policy import Policy
from guards.system import refs
from guards.system.trees import Blob
from guards.tracking.attribution.history import merge_texts
from guards.tracking.disk.contents import MAX_FILE_BYTES, FileReader
from guards.tracking.edits import PERSON, Cause, Edit, FileVersion, git_entry, is_same, is_same_for_git
from guards.tracking.revert import RevertPlan, SkipReason, as_on_disk, plan_unstaging
from guards.tracking.store import MEGABYTE
from guards.tracking.tracker import Tracker
from guards.tracking.turns import Turn, TurnFile

_NOT_KEPT = f"ignored files and files over {MAX_FILE_BYTES // MEGABYTE} MB are not kept"
_CHANGED_AGAIN = "a later change touches the same lines; --force takes it back anyway"
_CHANGED_BETWEEN = "somebody else changed the same lines in between, so only what came after that is taken back"
_MAY_BE_A_PERSONS = "a person may have made this change; --force takes it back anyway"
_NOT_CREATED = "it may have been moved here from a place that Guards does not watch; --force removes it anyway"
_BACKUP_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z", ".bundle", ".dump", ".sql", ".bak")


class UndoPlanner:
    def __init__(self, tracker: Tracker, policy: Policy, turn: Turn, force: bool) -> None:
        self._tracker = tracker
        self._policy = policy
        self._turn = turn
        self._force = force
        self._reader = FileReader(tracker.store)
        self._plan = RevertPlan()

    def plan(self, chosen: Mapping[str, TurnFile], unstaged: Mapping[str, FileVersion | None]) -> RevertPlan:
        """Return the plan for the chosen files. Call it right after a scan.

        `unstaged` are the versions to put back into the index.
        """
        plan = self._plan
        for path, file in chosen.items():
            self._plan_file(path, file.edits)
        plan.wanted = as_on_disk(self._tracker, plan.wanted)
        self._find_moved_files()
        if not self._force:
            self._keep_last_copies()
        if not refs.pending_operation(self._tracker.tree):  # there the index is git's record of the conflicts
            plan_unstaging(self._tracker, plan, self._was_staged_by_the_turn)
            plan.index |= {path: git_entry(each) for path, each in unstaged.items() if path not in plan.skipped}
        return plan

    def _was_staged_by_the_turn(self, path: str, entry: Blob | None, at_head: Blob | None) -> bool:
        return entry is not None and self._turn.staged.get(path) == entry.id

    def _plan_file(self, path: str, edits: list[Edit]) -> None:
        plan = self._plan
        current = plan.current[path] = self._store_current(path)
        version = current
        reverted: list[Edit] = []
        for run in _runs_newest_first(edits):
            if self._may_be_persons_work(run[0]):
                plan.skipped[path] = SkipReason(_MAY_BE_A_PERSONS, can_force=True)
                continue
            try:
                version = self._without(path, version, run)
            except _Conflict:
                if not self._force:
                    message = _CHANGED_BETWEEN if reverted else _CHANGED_AGAIN
                    plan.skipped[path] = SkipReason(message, can_force=not reverted)
                    break
                version = run[0].before
            reverted += run
        if reverted:
            plan.edits[path] = reverted
        if not is_same(version, current) and not self._is_same_unread(path, version):
            plan.wanted[path] = version

    def _store_current(self, path: str) -> FileVersion | None:
        """Store the file's present content and return its version, with git's id if the last edit has that."""
        status = self._reader.stat(path)
        if status and status.st_size > MAX_FILE_BYTES and not self._policy.is_guarded(path):
            return FileVersion.unread(status)
        found = self._reader.keep(path, status).version
        last = self._tracker.log.last_edit(path)
        return last.after if last and last.after and last.after.blob and is_same(last.after, found) else found

    def _is_same_unread(self, path: str, version: FileVersion | None) -> bool:
        status = self._reader.stat(path) if version and version.is_unread else None
        return status is not None and FileVersion.unread(status) == version

    def _may_be_persons_work(self, edit: Edit) -> bool:
        """Whether the edit must stay, short of `--force`, because a person may have made it.

        Restoring a deleted file loses nothing, so a deletion stays only if it is known to be a person's.
        """
        if self._force or edit.cause is Cause.REVERT and self._turn.undoes:
            return False
        return edit.author == PERSON or (edit.author.may_be_person and edit.after is not None)

    def _without(self, path: str, version: FileVersion | None, run: list[Edit]) -> FileVersion | None:
        """Return a version with a run of edits taken out of it."""
        before, after = run[0].before, run[-1].after
        if is_same(version, before):
            return version
        # A later part of the run may have been undone already.
        is_untouched = version == self._plan.current[path] and self._is_same_unread(path, after)
        if is_untouched or any(is_same_for_git(version, edit.after) for edit in run):
            return before
        if not (version and before and after) or any(each.is_link for each in (version, before, after)):
            raise _Conflict
        store = self._tracker.store
        ours, base, theirs = (store.read(each) for each in (version, after, before))
        if ours is None or base is None or theirs is None:
            raise _Conflict
        merged = merge_texts(self._tracker.tree, ours, base, theirs)
        if merged.code:
            raise _Conflict
        blob = store.add(merged.out)
        restores_mode = version.mode == after.mode and before.blob
        return FileVersion(before.mode if restores_mode else version.mode, blob, blob)

    def _find_moved_files(self) -> None:
        """Plan to move back the files that have no stored copy, and skip those that cannot be found."""
        plan = self._plan
        removed = {path: self._reader.stat(path) for path, version in plan.wanted.items() if version is None}
        places = {FileVersion.unread(status): path for path, status in removed.items() if status}
        for path, version in list(plan.wanted.items()):
            if version and version.is_unread and version in places and plan.current[path] is None:
                plan.moves[path] = places.pop(version)
            elif version and version.is_unread:
                plan.skip(path, f"its earlier content is not there: {_NOT_KEPT}")
        for path in set(plan.wanted) - set(plan.moves.values()):
            if (current := plan.current[path]) and current.is_unread:
                plan.skip(path, f"what is there now would be lost: {_NOT_KEPT}")

    def _keep_last_copies(self) -> None:
        """Skip the removal of a file unless the turn created its content or another copy of it remains."""
        plan = self._plan
        lost = {
            path: file.before
            for path, file in self._turn.files().items()
            if file.before and file.after is None and path not in plan.wanted and not self._reader.stat(path)
        }
        by_content = {version.blob: path for path, version in lost.items()}
        by_name = {os.path.basename(path): path for path in lost}
        not_kept = next((path for path, version in lost.items() if version.is_unread), None)
        at_start = _contents_at_start(self._turn)
        from_elsewhere = _paths_of_unknown_origin(self._turn, at_start)
        to_remove = [path for path, version in plan.wanted.items() if version is None]
        for path in [path for path in to_remove if path not in plan.moves.values()]:
            created = min(plan.edits[path], key=lambda edit: edit.time)
            current = plan.current[path]
            source = by_content.get(created.after.blob if created.after else "") or by_name.get(os.path.basename(path))
            if not source and path.endswith(_BACKUP_SUFFIXES):
                source = not_kept
            if source:
                plan.skip(path, f"it may be the only copy of {source}; --force removes it anyway", can_force=True)
            elif path in from_elsewhere and not (current and current.blob in at_start):
                plan.skip(path, _NOT_CREATED, can_force=True)


def _paths_of_unknown_origin(turn: Turn, at_start: set[str]) -> set[str]:
    """Return the files that appeared with a content which the turn neither wrote nor found in the work tree."""
    found = set()
    is_known = dict.fromkeys(at_start, True)  # by content
    for edit in turn.edits:
        if edit.after and not edit.before and not is_known.get(edit.after.blob, edit.was_seen):
            found.add(edit.path)
        if edit.after:
            is_known.setdefault(edit.after.blob, edit.path not in found)
    return found


def _contents_at_start(turn: Turn) -> set[str]:
    first_edits = {edit.path: edit for edit in reversed(turn.edits)}
    return {edit.before.blob for edit in first_edits.values() if edit.before}


class _Conflict(Exception):
    """The edits cannot be taken out without touching somebody else's."""


def _runs_newest_first(edits: list[Edit]) -> Iterator[list[Edit]]:
    """Split a file's edits wherever somebody else changed it in between, or the certainty of their author changes."""
    run: list[Edit] = []
    for edit in reversed(edits):
        if run and not (
            is_same_for_git(edit.after, run[0].before) and _person_involvement(edit) == _person_involvement(run[0])
        ):
            yield run
            run = []
        run.insert(0, edit)
    if run:
        yield run


def _person_involvement(edit: Edit) -> tuple[bool, bool]:
    """Return whether a person made the edit, and whether a person may have written its content."""
    return edit.author == PERSON, edit.author.may_be_person and edit.after is not None
