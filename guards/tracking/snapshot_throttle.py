"""Decides when the whole tree is scanned around a call. On every call that would cost too much in a large tree.

A file's ctime tells only of its last writer. So a scan is due before a call that could write over somebody else's
change, and after one whose change somebody else could write over.
"""

from __future__ import annotations

from guards.system import files, refs
from guards.system.files import SECOND
from guards.tracking.calls import Call
from guards.tracking.disk.named_files import NamedFiles
from guards.tracking.tracker import Tracker

MAX_NAMED_FILES = 100
UNTHROTTLED_SCANS = 20  # in one turn
# A scan waits for this many times its own duration:
PAUSE_BETWEEN_AGENTS = 20
PAUSE_OTHERWISE = 100
MIN_CALL_TIME = 5  # after a call that took this many times as long, a scan is hardly noticed
MIN_PAUSE = 2 * SECOND


def has_git_moved(tracker: Tracker) -> bool:
    """Whether HEAD or the stashes have changed since the whole tree was last scanned."""
    return refs.stamp(tracker.tree) != tracker.last_scan.ref_stamp


def _has_merged_since(tracker: Tracker, start: int) -> bool:
    """Whether `merge --squash` or `cherry-pick -n` ran since `start`. Their only trace is a prepared message."""
    stamps = (files.stamp(f"{tracker.tree.git_dir}/{name}") for name in ("SQUASH_MSG", "MERGE_MSG"))
    return any(stamp and stamp.ctime >= start for stamp in stamps)


def is_scan_due(tracker: Tracker, call: Call, unguarded: list[str]) -> bool:
    """Whether to scan the whole tree before this call. `unguarded` are the unguarded paths that it names."""
    if has_git_moved(tracker) or len(tracker.named) + len(unguarded) > MAX_NAMED_FILES:
        return True
    if unguarded and any(map(NamedFiles(tracker).has_unrecorded_change, unguarded)):
        return True
    if not call.may_write_anywhere:
        return False
    last = tracker.last_scan
    waited = call.start - last.time
    if last.turn != call.turn or last.role not in ("", call.role):
        return last.count < UNTHROTTLED_SCANS or waited > PAUSE_BETWEEN_AGENTS * last.duration
    if not call.opaque:
        return False
    return waited > max(MIN_PAUSE, PAUSE_OTHERWISE * last.duration) or _has_a_person_saved(tracker, call.start)


def is_scan_due_after(tracker: Tracker, call: Call) -> bool:
    """Whether to scan the whole tree after a call that may have written files which it does not name."""
    if call.end - call.start > MIN_CALL_TIME * tracker.last_scan.duration:
        return True
    return _has_merged_since(tracker, call.start) or bool(_sampled_changes(tracker, call.start))


def note_call(tracker: Tracker, call: Call, has_scanned: bool) -> None:
    """Remember who may write from now on."""
    last = tracker.last_scan
    if call.may_write_anywhere and has_scanned:
        last.turn = call.turn
        last.count += 1
    if call.may_write_anywhere and (has_scanned or not last.role):
        last.role = call.role


def _has_a_person_saved(tracker: Tracker, now: int) -> bool:
    """Whether a sample of the tree's files shows a change at a time when no call was open."""
    last = tracker.last_scan
    since, last.sample_checked = last.sample_checked, now
    changed = _sampled_changes(tracker, since)
    calls = [*tracker.calls.values(), *tracker.calls_since(since)] if changed else []
    return not all(any(call.overlaps(ctime, ctime) for call in calls) for ctime in changed)


def _sampled_changes(tracker: Tracker, since: int) -> list[int]:
    """Return the times at which the sample's files have changed since then."""
    stamps = (files.stamp(f"{tracker.tree.root}/{path}") for path in tracker.last_scan.sample)
    return [stamp.ctime for stamp in stamps if stamp and stamp.ctime >= since]
