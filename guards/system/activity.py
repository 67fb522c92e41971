"""The log of what people's editors and agents' commands did from moment to moment. The server samples them on Linux."""

from __future__ import annotations

from bisect import bisect_left
from contextlib import suppress
from enum import IntEnum
from itertools import pairwise, takewhile
from typing import NamedTuple

from guards.system import state
from guards.system.files import SECOND

SAMPLE_INTERVAL = SECOND // 50
MAX_SAVE_TIME = 2 * SECOND  # from a save's write to its last change of metadata; vim waits for fsync in between
MAX_WAIT = 5 * SAMPLE_INTERVAL
CLOCK_SLACK = SECOND // 100  # the clock that stamps files lags by up to a tick
COUNTER_DELAY = CLOCK_SLACK + SAMPLE_INTERVAL  # a process's counters move a little after the file's time stamp


class ActivityLevel(IntEnum):
    """How much a call's processes did."""

    IDLE = 0  # they used no processor time
    BUSY = 1  # they ran, but put nothing into the page cache
    WRITING = 2


class Span(NamedTuple):
    """One sample, or several equal ones in a row."""

    start: int
    end: int
    editor_wrote: bool
    open_files: list[str]  # those of the work tree that an editor had open as it wrote
    levels: dict[str, int]  # by call key, for the calls whose processes have been found


class WatchRequest(NamedTuple):
    """Asks the server to sample while a call is open. Without a call, it only asks to bring the log up to date."""

    state_file: str
    root: str = ""  # of the work tree
    home: str = ""
    key: str = ""
    command: str = ""  # its start
    last_pid: int = 0  # the call's processes are newer than this one
    mark: int = 0  # and have this mark


class ActivityLog:
    """One work tree's spans."""

    def __init__(self, state_folder: str) -> None:
        self._file = state.RotatingLog(state_folder + "/activity.jsonl")
        self._spans: list[Span] = []  # oldest first

    def add(self, span: Span) -> None:
        self._file.add(span._asdict())

    def load(self, since: int) -> None:
        self._spans = []
        with suppress(*state.CORRUPTION_ERRORS):
            spans = (Span(**row) for row in self._file.newest_first())
            self._spans = list(takewhile(lambda span: span.end >= since, spans))[::-1]

    def reaches(self, moment: int) -> bool:
        return bool(self._spans) and self._spans[-1].end >= moment

    def editor_wrote(self, start: int, end: int) -> bool:
        return any(span.editor_wrote for span in self._between(start, end))

    def editor_saved(self, full_path: str, start: int, end: int) -> bool:
        """Whether an editor wrote in that time, and had this very file open."""
        return any(full_path in span.open_files for span in self._between(start, end))

    def highest_level(self, key: str, start: int, end: int) -> int:
        """Return the most that a call did in that time. Where a sample is missing, it may have done anything."""
        spans = self._between(start, end)
        if not spans or spans[0].start > start or spans[-1].end < end:
            return ActivityLevel.WRITING
        if any(later.start > earlier.end for earlier, later in pairwise(spans)):
            return ActivityLevel.WRITING
        return max(span.levels.get(key, ActivityLevel.WRITING) for span in spans)

    def _between(self, start: int, end: int) -> list[Span]:
        first = bisect_left(self._spans, start, key=lambda span: span.end)
        return list(takewhile(lambda span: span.start <= end, self._spans[first:]))
