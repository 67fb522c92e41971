"""When a person's editor wrote to the disk. Vim and nano leave no receipt, so the server samples their counters."""

from __future__ import annotations

import os
import re
import time
from typing import NamedTuple

from guards.system import files, processes, state
from guards.system.worktree import WorkTree

SECOND = 10**9
SAMPLE_INTERVAL = SECOND // 50
MAX_SAVE_TIME = 2 * SECOND  # from a save's write to its last change of metadata; vim waits for fsync in between
MAX_START_TIME = 2 * SECOND  # a shell forks first, and on a busy machine runs the editor much later
_CLOCK_SLACK = SECOND // 100  # the clock that stamps files lags by up to a tick
_EDITORS = re.compile(
    r"(vi|[gn]?vim|nano|pico|emacs|hx|helix|micro|kak|joe|gedit|kate|sublime_text|zed|idea|pycharm|webstorm)([.-].*)?"
    r"|code|code-insiders|codium|cursor|windsurf"  # their receipt comes seconds after the save
)


def _log(state_folder: str) -> state.RotatingLog:
    return state.RotatingLog(state_folder + "/editors.jsonl")


class Editor(NamedTuple):
    pid: int
    home: str


class EditorSampler:
    """Follows people's editors. One that an agent has started is none of them."""

    def __init__(self) -> None:
        self._known: set[int] = set()  # the processes that have been looked at
        self._young: dict[int, int] = {}  # those to look at again, and when each was first seen
        self._last_pid = 0
        self._written: dict[Editor, int | None] = {}  # each one's count of bytes
        self._time = 0

    @property
    def is_fresh(self) -> bool:
        return 0 <= time.time_ns() - self._time < SAMPLE_INTERVAL // 2

    def sample(self, homes: dict[str, str]) -> None:
        """Log beside each state file if an editor with its user's home has started, ended or written meanwhile."""
        earlier = self._written
        since = self._time
        counts = {editor: processes.bytes_written(editor.pid) for editor in [*earlier, *self._new_editors()]}
        self._written = {editor: count for editor, count in counts.items() if count is not None}
        self._time = time.time_ns()
        active = {editor.home for editor, _ in counts.items() - earlier.items()}
        for state_file, home in homes.items():
            if home in active and os.path.exists(state_file):
                _log(os.path.dirname(state_file)).add({"from": since, "to": self._time})

    def _new_editors(self) -> list[Editor]:
        now = time.monotonic_ns()
        if (last_pid := processes.last_pid()) != self._last_pid:
            self._last_pid = last_pid
            alive = set(processes.all_ids())
            self._young |= dict.fromkeys(alive - self._known, now)
            self._known = alive
        named = [pid for pid in self._young if _EDITORS.fullmatch(processes.name_of(pid))]
        self._young = {
            pid: seen for pid, seen in self._young.items() if pid in self._known and now - seen < MAX_START_TIME
        }
        found = filter(None, map(processes.describe, named))
        return [Editor(each.pid, each.environ.get("HOME", "")) for each in found if not each.is_an_agents]


def was_writing(tree: WorkTree, path: str, changed: int, waits: bool) -> bool:
    """Whether an editor wrote as the file changed. With `waits`, the sample that covers that time is waited for."""
    if waits:
        time.sleep(min(max(0, changed + 2 * SAMPLE_INTERVAL - time.time_ns()), 2 * SAMPLE_INTERVAL) / SECOND)
    stamp = files.stamp(tree.absolute(path))
    earliest = stamp.mtime if stamp and 0 <= changed - stamp.mtime < MAX_SAVE_TIME else changed
    for row in _log(tree.state).newest_first():
        if row["to"] < earliest:
            return False
        if row["from"] <= changed + _CLOCK_SLACK:
            return True
    return False
