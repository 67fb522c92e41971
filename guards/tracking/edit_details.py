"""Fills in what single changes do not show: moves between files, and earlier contents that only git has."""

from __future__ import annotations

from guards.core.policy import Policy
from guards.tracking.disk import checkout
from guards.tracking.disk.contents import CopyBudget, FileReader
from guards.tracking.disk.snapshot import OTHER_FILES
from guards.tracking.edits import (
    Cause,
    Edit,
    FileVersion,
    condensed,
)
from guards.tracking.tracker import Tracker


def add_details(tracker: Tracker, policy: Policy, edits: list[Edit]) -> list[Edit]:
    edits = _with_moved_contents(tracker, edits)
    edits = _with_moved_chains(tracker, policy, edits)
    return _with_stored_contents(tracker, edits)


def _with_moved_contents(tracker: Tracker, edits: list[Edit]) -> list[Edit]:
    """Fill in the content of an ignored file, which is never read, once it is moved to a path that is read."""
    if not any(edit.before and edit.before.is_unread for edit in edits):
        return edits
    reader = FileReader(tracker.store)
    arrivals = {
        FileVersion.unread(status): edit.after
        for edit in edits
        if edit.after and edit.after.blob and not edit.before and (status := reader.stat(edit.path))
    }
    return [edit._replace(before=arrivals[edit.before]) if edit.before in arrivals else edit for edit in edits]


def _with_moved_chains(tracker: Tracker, policy: Policy, edits: list[Edit]) -> list[Edit]:
    """Carry a moved unguarded file's earlier writers over to its new path."""
    removed = {edit.before.blob: edit.path for edit in edits if edit.before and edit.before.blob and not edit.after}
    found = []
    for edit in edits:
        source = removed.get(edit.after.blob) if edit.after and edit.cause is Cause.WRITE else None
        if source and not policy.is_guarded(edit.path):
            edit = edit._replace(carries=condensed(each for each in tracker.log.chain(source) if not each.is_violation))
        found.append(edit)
    return found


def _with_stored_contents(tracker: Tracker, edits: list[Edit]) -> list[Edit]:
    """Store, as they were on disk, the versions that only git has and that an undo or a restore may need."""
    needed = [edit for edit in edits if edit.turn or edit.is_violation]
    wanted = {edit.path: edit.before for edit in needed if edit.before and not edit.before.blob}
    if not wanted:
        return edits
    index_copy = tracker.snapshot(OTHER_FILES).index_copy
    blobs = checkout.store_as_on_disk(tracker.store, wanted, index_copy, CopyBudget())
    usual = checkout.usual_permissions(tracker.tree)
    found = []
    for edit in edits:
        if edit.path in blobs and edit.before == wanted[edit.path]:
            in_git = wanted[edit.path]
            mode = checkout.mode_on_disk(in_git, edit.after, usual)
            edit = edit._replace(before=FileVersion(mode, blobs[edit.path], in_git.git_blob))
        found.append(edit)
    return found
