"""Reads the activity log as evidence: whether an editor wrote as a file changed, and which calls did not."""

from __future__ import annotations

import os
import time

from guards.system import files
from guards.system.activity import (
    CLOCK_SLACK,
    COUNTER_DELAY,
    MAX_SAVE_TIME,
    MAX_WAIT,
    ActivityLevel,
    ActivityLog,
    WatchRequest,
)
from guards.system.files import SECOND
from guards.tracking.calls import Call, CallState
from guards.tracking.disk.changes import FileChange
from guards.tracking.tracker import Tracker, state_path

MAX_DIRTY_TIME = 60 * SECOND  # Linux writes a changed page to the disk after about 30 seconds
_POLL_SECONDS = 0.001


class CounterEvidence:
    """Looks up the changes of one scan in the activity log. A deletion has no exact time, so nothing is known of it."""

    def __init__(self, tracker: Tracker, changes: list[FileChange]) -> None:
        self._tracker = tracker
        self._times = [change.latest for change in changes if change.has_exact_time]
        self._log = ActivityLog(tracker.tree.state)
        self._is_loaded = False
        self._has_waited = False

    def wait_for_samples(self) -> None:
        """Wait for the server to log up to the latest change.

        That can take 30 ms, so only a suspected violation does.
        """
        tree = self._tracker.tree
        watch = tree.invocation.watch_activity
        if self._has_waited or not self._times or not watch or not self._tracker.calls:
            return
        self._has_waited = True
        moment = min(max(self._times), time.time_ns()) + COUNTER_DELAY
        time.sleep(min(max(0, moment - time.time_ns()), MAX_WAIT) / SECOND)
        watch(WatchRequest(state_path(tree)))
        limit = time.monotonic_ns() + MAX_WAIT
        while not self._load().reaches(moment) and time.monotonic_ns() < limit:
            time.sleep(_POLL_SECONDS)

    def _load(self) -> ActivityLog:
        starts = [call.start for call in self._tracker.unbounded_calls() if call.state is not CallState.BACKGROUND]
        self._log.load(since=min([min(self._times) - MAX_SAVE_TIME, *filter(None, starts)]))
        self._is_loaded = True
        return self._log

    def _loaded_log(self) -> ActivityLog:
        return self._log if self._is_loaded else self._load()

    def editor_wrote(self, change: FileChange) -> bool:
        """Whether any editor wrote to the disk as the file changed."""
        return self._loaded_log().editor_wrote(*self._time_of_save(change))

    def editor_saved(self, change: FileChange) -> bool:
        """Whether an editor that had the file open wrote to the disk as it changed."""
        return change.has_exact_time and self._editor_saved_between(change, *self._time_of_save(change))

    def editor_saved_since(self, change: FileChange, since: int) -> bool:
        """Whether such an editor wrote between that time and the change."""
        return change.has_exact_time and self._editor_saved_between(change, since, change.latest)

    def _editor_saved_between(self, change: FileChange, start: int, end: int) -> bool:
        return self._loaded_log().editor_saved(self._tracker.tree.absolute(change.path), start, end)

    def _time_of_save(self, change: FileChange) -> tuple[int, int]:
        return self._time_of_write(change) or change.latest, change.latest + CLOCK_SLACK

    def clears(self, call: Call, change: FileChange) -> bool:
        """Whether the call's processes did too little to have made the change."""
        if not change.has_exact_time:
            return False
        written = self._time_of_write(change)
        level = self._loaded_log().highest_level(call.key, written or change.latest, change.latest + COUNTER_DELAY)
        if level == ActivityLevel.BUSY:
            return written is not None and self._dirtied_a_page(change)
        return level == ActivityLevel.IDLE

    def _time_of_write(self, change: FileChange) -> int | None:
        """Return when the content was written, or None for an older file that was moved here or given a new mode."""
        stamp = files.stamp(self._tracker.tree.absolute(change.path))
        return stamp.mtime if stamp and 0 <= change.latest - stamp.mtime < MAX_SAVE_TIME else None

    def _dirtied_a_page(self, change: FileChange) -> bool:
        """Whether the change must have moved its writer's count of bytes.

        Linux counts a page when it becomes dirty, and only on a disk. An append to a dirty page is not counted.
        """
        try:
            status = os.lstat(self._tracker.tree.absolute(change.path))
        except OSError:
            return False
        if not status.st_size or not os.major(status.st_dev) or change.after is None or change.after.is_link:
            return False
        if change.before is None or change.before.blob == change.after.blob:
            return change.before is None
        if status.st_ino != change.old.inode or change.latest - (change.old.ctime or change.latest) > MAX_DIRTY_TIME:
            return True
        store = self._tracker.store
        store.load([change.before, change.after])
        before, after = store.read(change.before), store.read(change.after)
        return before is not None and after is not None and not after.startswith(before)
