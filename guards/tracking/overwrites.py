"""Closes a breach when a later, allowed write replaces it."""

from __future__ import annotations

from guards.core import likeness, roles
from guards.system.worktree import is_trackable
from guards.tracking import breaches, decision_log
from guards.tracking.attribution.history import GitHistory
from guards.tracking.breaches import Breach
from guards.tracking.edits import (
    PERSON,
    Cause,
    Edit,
    EditStatus,
)
from guards.tracking.tracker import Tracker


def close_breaches(tracker: Tracker, history: GitHistory, edit: Edit) -> Breach | None:
    """Close the breaches that an allowed write ends, and return the one that stays open."""
    breach = breaches.of_path(tracker, edit.path)
    if breach is None or edit.cause is not Cause.WRITE or edit.is_violation:
        return breach
    if edit.author == PERSON:  # a person who saves a file accepts all of its content
        breaches.close(tracker, breach.chain, EditStatus.SAVED_OVER)
        if tracker.saves:
            decision_log.add(tracker.tree, "accepted", roles.HUMAN, edit.path, what="saved again")
        return None
    while breach and _is_overwritten(tracker, history, breach, edit):
        breaches.close(tracker, breach.edits, EditStatus.OVERWRITTEN)
        breach = breaches.of_path(tracker, edit.path)
    return breach


def _is_overwritten(tracker: Tracker, history: GitHistory, breach: Breach, edit: Edit) -> bool:
    if edit.is_clean and is_trackable(edit.path):
        return edit.path not in history.authored
    if breach.after is None or edit.after is None:
        return breach.after != edit.after
    if breach.before and edit.after.mode == breach.after.mode != breach.before.mode:
        return False
    made = tracker.store.texts(breach.before, breach.after)
    now = tracker.store.texts(None, edit.after)
    return made is not None and now is not None and likeness.is_undone(made, now.after)
