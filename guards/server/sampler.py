"""Samples the CPU and write counters of people's editors and agents' commands, which show who wrote nothing."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from guards.system import processes
from guards.system.activity import ActivityLevel, WatchRequest
from guards.system.files import SECOND
from guards.system.processes import Counters

MAX_START_TIME = 2 * SECOND  # a shell forks first, and on a busy machine runs the program much later
_EDITORS = re.compile(
    r"(vi|[gn]?vim|nano|pico|emacs|hx|helix|micro|kak|joe|gedit|kate|sublime_text|zed|idea|pycharm|webstorm)([.-].*)?"
    r"|code|code-insiders|codium|cursor|windsurf"  # their local history comes seconds late
)
_TERMINAL_EDITORS = re.compile(r"(vi|n?vim|nano|pico)([.-].*)?")
# These may wait idly while a daemon writes for them. The clients of Gradle, Maven and sbt are named `java`.
_DAEMON_CLIENTS = re.compile(r"docker.*|podman.*|kubectl|ssh|bazel.*|buck2|java|mvnd|sbtn.*|dotnet|turbo")
_SWAP_FILE = re.compile(r"(.*/)\.([^/]+)\.sw[a-p]")
_QUOTING = str.maketrans("", "", "'\"\\")


class Sample(NamedTuple):
    """What happened since the sample before."""

    edited_files: dict[str, set[str]]  # by home folder: the open files of the editors that started, wrote or ended
    levels: dict[str, ActivityLevel]  # by call key, for the calls whose shell has been found


class _NewProcess(NamedTuple):
    """A process that has just started. It may yet run an editor, or get a session's mark."""

    first_seen: int
    parent: int


@dataclass
class _FollowedProcess:
    """An editor, or a process of an agent's command."""

    editor_home: str | None = None
    open_files: frozenset[str] = frozenset()
    calls: frozenset[str] = frozenset()  # the keys of those that may have started it
    counters: Counters | None = None
    is_daemon_client: bool = False


class ProcessSampler:
    def __init__(self) -> None:
        self._known: set[int] = set()  # the processes that have been looked at
        self._new: dict[int, _NewProcess] = {}
        self._last_pid = 0
        self._followed: dict[int, _FollowedProcess] = {}
        self._hosts: dict[str, int] = {}  # for each call whose shell has been found, that shell's parent

    def sample(self, calls: Collection[WatchRequest]) -> Sample:
        open_keys = {call.key for call in calls}
        self._hosts = {key: pid for key, pid in self._hosts.items() if key in open_keys}
        sample = Sample({}, dict.fromkeys(self._hosts, ActivityLevel.IDLE))
        for pid in self._new_processes():
            self._look_at(pid, calls)
        for pid, process in list(self._followed.items()):
            if process.editor_home is None and process.calls.isdisjoint(open_keys):
                continue
            level = self._read_level(pid, process)
            if process.editor_home is not None and level is ActivityLevel.WRITING:
                process.open_files = _files_of_editor(pid) or process.open_files
                sample.edited_files.setdefault(process.editor_home, set()).update(process.open_files)
            for key in process.calls & sample.levels.keys():
                sample.levels[key] = max(sample.levels[key], level)
        self._followed = {pid: process for pid, process in self._followed.items() if pid in self._known}
        return sample

    def _new_processes(self) -> list[int]:
        """Return the processes that have started lately, parents first."""
        now = time.monotonic_ns()
        self._new = {pid: each for pid, each in self._new.items() if now - each.first_seen < MAX_START_TIME}
        if (last_pid := processes.last_pid()) != self._last_pid:
            self._last_pid = last_pid
            alive = set(processes.all_ids())
            self._new |= {pid: _NewProcess(now, processes.parent_of(pid)) for pid in alive - self._known}
            self._known = alive
        return sorted(self._new.keys() & self._known)

    def _look_at(self, pid: int, calls: Collection[WatchRequest]) -> None:
        """Follow the process if it is an agent's, or an editor that no agent has started."""
        name = processes.name_of(pid)
        if pid not in self._followed:
            parent = self._followed.get(self._new[pid].parent)
            if parent and parent.editor_home is None:
                self._followed[pid] = _FollowedProcess(calls=parent.calls)
            elif mark := processes.mark_of(pid):
                of_session = [call for call in calls if call.mark == mark]
                self._followed[pid] = _FollowedProcess(calls=self._calls_of(pid, of_session))
        if pid in self._followed:
            self._followed[pid].is_daemon_client |= bool(_DAEMON_CLIENTS.fullmatch(name))
        elif _EDITORS.fullmatch(name) and (editor := processes.describe(pid)) and not editor.is_an_agents:
            self._followed[pid] = _FollowedProcess(editor_home=editor.environ.get("HOME", ""))

    def _calls_of(self, pid: int, calls: Collection[WatchRequest]) -> frozenset[str]:
        """Return the call whose shell this is, or for an orphan every older call."""
        newest = processes.last_pid()
        older = [call for call in calls if processes.is_newer(pid, call.last_pid, newest)]
        # Claude Code's shell has the command among its arguments, quoted once or, in the sandbox, several times.
        arguments = processes.command_line(pid).translate(_QUOTING)
        own = {call.key for call in older if call.command and f"eval {call.command}".translate(_QUOTING) in arguments}
        parent = self._new[pid].parent
        self._hosts |= dict.fromkeys(own, parent)
        is_other_shell = parent > 1 and parent in self._hosts.values()  # a host that is process 1 also gets orphans
        return frozenset(own if own or is_other_shell else {call.key for call in older})

    def _read_level(self, pid: int, process: _FollowedProcess) -> ActivityLevel:
        """Read the process's counters. One that is new, has ended or cannot be read may have written unseen."""
        before = process.counters
        process.counters = now = processes.counters(pid)
        if now is None and (process.editor_home is not None or not processes.name_of(pid)):
            del self._followed[pid]
            self._new.pop(pid, None)
        if before is None or now is None or process.is_daemon_client or now.bytes_written != before.bytes_written:
            return ActivityLevel.WRITING
        return ActivityLevel.IDLE if now == before else ActivityLevel.BUSY


def _files_of_editor(pid: int) -> frozenset[str]:
    """Return the files among an editor's arguments, and those whose swap file it holds, as vim does."""
    found: set[str] = set()
    if not _TERMINAL_EDITORS.fullmatch(processes.name_of(pid)):
        return frozenset()  # the others reload a file that a script has changed, and may write as they do
    with suppress(OSError):
        folder = os.readlink(f"/proc/{pid}/cwd")
        found = {os.path.realpath(os.path.join(folder, word)) for word in processes.command_line(pid).split("\0")[1:-1]}
        held = [os.readlink(f"/proc/{pid}/fd/{number}") for number in os.listdir(f"/proc/{pid}/fd")]
        found |= {match[1] + match[2] for match in map(_SWAP_FILE.fullmatch, held) if match}
    return frozenset(found)
