"""Detects calls that ended without an after-hook, and processes that outlive their call."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime

from guards.core import roles
from guards.system import processes, state
from guards.system.files import SECOND
from guards.system.invocation import Invocation
from guards.tracking.calls import Call, CallState
from guards.tracking.tracker import Tracker

MAX_CALL_TIME = 30 * 60 * SECOND  # where the host's process cannot be asked
MAX_BACKGROUND_TIME = 24 * 60 * 60 * SECOND
MAX_OPEN_CALLS = 200
TRANSCRIPT_TAIL_BYTES = 1 << 20
_INTERRUPTED = b'"[Request interrupted by user'


def mark_dead_calls(tracker: Tracker) -> None:
    """End the open calls whose host or whose processes are gone."""
    for newer_calls, call in enumerate(reversed(tracker.calls.values())):
        if not call.is_over and (newer_calls >= MAX_OPEN_CALLS or _is_dead(tracker, call)):
            mark_lost(tracker, call)


def mark_lost(tracker: Tracker, call: Call) -> None:
    """End a call whose after-hook has not run."""
    if not end_by_transcript(call):
        call.finish(CallState.LOST, tracker.clock())


def _is_dead(tracker: Tracker, call: Call) -> bool:
    is_visible = call.pid_namespace in ("", processes.pid_namespace())
    if call.leftovers and is_visible:
        if not any(map(processes.is_alive, call.leftovers)):
            call.leftovers = find_leftovers(call, tracker.tree.invocation)  # a daemon forks, and its parent ends
        return not call.leftovers
    if call.host_pid and is_visible:
        return not processes.is_alive(call.host_pid)
    limit = MAX_BACKGROUND_TIME if call.state is CallState.BACKGROUND or call.host_pid else MAX_CALL_TIME
    return tracker.clock() - call.start > limit


def find_leftovers(call: Call, hook: Invocation, host_waits: bool = False) -> list[int]:
    """Return the processes that the call has started and left behind.

    They are orphans, unless the host runs the call in the background and still waits for its shell.
    """
    new = [each for each in processes.started_after(call.last_pid) if each.pid != hook.pid]
    marked = {each.pid: each for each in new if _is_of_session(each, call, hook)}
    if not marked:
        return []
    # An orphan goes to process 1 or to a subreaper. Both lie above the host, which starts a hook through a shell.
    reapers = {1, *processes.ancestor_ids(hook.pid)[2:]} - {call.host_pid}
    found = []
    for pid, process in marked.items():
        while process.parent in marked:
            process = marked[process.parent]
        if host_waits or process.parent in reapers:
            found.append(pid)
    return found


def _is_of_session(process: processes.ProcessInfo, call: Call, hook: Invocation) -> bool:
    """Whether a shell command of the call's session started the process.

    Claude Code sets CLAUDE_PROJECT_DIR for its hooks and MCP servers, but not for shell commands.
    """
    environ = process.environ
    if "CLAUDE_PROJECT_DIR" in environ or process.is_our_server or environ.get("HOME", hook.home) != hook.home:
        return False
    if sessions := {environ[name] for name in roles.SESSION_VARIABLES if environ.get(name)}:
        return call.session in sessions
    return process.mark == processes.mark_for(call.session) if process.mark else process.is_an_agents


def end_by_transcript(call: Call) -> bool:
    """End the call if Claude Code's transcript has its result. After Esc, that row is the only sign."""
    if not call.transcript or call.state is CallState.BACKGROUND:
        return False
    result = b'"tool_use_id":"%s"' % os.fsencode(call.key.partition("/")[2])
    lines = [line for line in _tail(call) if result in line.replace(b'": "', b'":"') or _INTERRUPTED in line]
    for row in state.parse_json_lines(lines):
        with suppress(*state.CORRUPTION_ERRORS):
            # The row's time is cut to milliseconds.
            time = round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000 + 1) * 10**6
            if row.get("type", "user") == "user" and time >= call.start:
                call.finish(CallState.ENDED, time)
                return True
    return False


def _tail(call: Call) -> list[bytes]:
    """Return the last lines of the call's transcript. A subagent's is in a folder beside the main one."""
    own = f"{call.transcript.removesuffix('.jsonl')}/subagents/agent-{call.agent_id}.jsonl"
    with suppress(OSError, ValueError), open(own if call.agent_id else call.transcript, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TRANSCRIPT_TAIL_BYTES))
        return file.read().splitlines()
    return []
