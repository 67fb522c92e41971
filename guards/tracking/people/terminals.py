"""Recognises a person at a terminal that inherited an agent's markers: an IDE's, or a tmux that the client started."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Mapping
from typing import NamedTuple

from guards.core import roles
from guards.core.text import decode
from guards.system import ancestry
from guards.system.invocation import Invocation
from guards.tracking.calls import Call, CallState

_IDE_VARIABLES = ("CLAUDE_CODE_SSE_PORT", "VSCODE_GIT_IPC_HANDLE", "VSCODE_INJECTION", "TERMINAL_EMULATOR")
_MULTIPLEXERS = {"TMUX": "tmux", "STY": "screen", "ZELLIJ": "zellij"}
_PTY_PROGRAMS = {"script", "expect", "unbuffer"}
_CLOCK_SLACK = 2  # seconds; tmux counts whole ones
_TMUX_TIMEOUT_SECONDS = 2


class _TmuxClient(NamedTuple):
    pane_terminal: str  # of the pane that gets its keys
    last_key: int  # by time.time()
    pid: int


def has_only_inherited_markers(environ: Mapping[str, str]) -> bool:
    """Whether the only markers are those that Claude Code also leaves in terminals that it did not start."""
    if any(environ.get(name) for name in roles.CLAUDE_CHILD_MARKS):
        return False
    markers = {name for name in roles.MARKERS if environ.get(name)}
    if _has_harness_marker(environ):
        markers.discard("AI_AGENT")
    return markers <= {"CLAUDECODE"}


def _has_harness_marker(environ: Mapping[str, str]) -> bool:
    """Whether AI_AGENT ends in `_harness`. The commands of the client's tools get `_agent` instead."""
    value = environ.get("AI_AGENT", "")
    return value.startswith("claude-code") and value.endswith("_harness")


def is_interactive(invocation: Invocation) -> bool:
    """Whether the caller runs at a terminal, or in an IDE."""
    if ancestry.terminal(invocation.pid):
        return True
    environ = invocation.environ
    if environ.get("CLAUDE_CODE_ENTRYPOINT") and not _has_harness_marker(environ):
        return False  # an old client gives its commands no other mark, and they inherit the IDE's variables
    return environ.get("TERM_PROGRAM") == "vscode" or any(map(environ.get, (*_IDE_VARIABLES, *_MULTIPLEXERS)))


def call_that_types(invocation: Invocation, calls: list[Call]) -> Call | None:
    """Return an open call that may have made the caller's terminal, or sent keys to its multiplexer."""
    around = {program for name, program in _MULTIPLEXERS.items() if invocation.environ.get(name)}
    for call in calls:
        if call.state is CallState.RUNNING and (around | _PTY_PROGRAMS) & _programs_of(call):
            return call
    return None


def _programs_of(call: Call) -> set[str]:
    return {argv[0] for program in call.opaque for argv in program.spellings if argv}


def was_typed_in_tmux(invocation: Invocation) -> bool:
    """Whether somebody who has attached from outside any agent pressed a key in this pane as the command began."""
    if not invocation.environ.get("TMUX"):
        return False
    terminal = ancestry.terminal(invocation.pid)
    began = ancestry.job_start_time(invocation.pid)
    if terminal is None or began is None or _pane_runs_agent(invocation, terminal):
        return False
    viewers = [viewer for viewer in _tmux_clients(invocation) if viewer.pane_terminal == terminal]
    return any(viewer.last_key >= began - _CLOCK_SLACK and _is_outside_agents(viewer.pid) for viewer in viewers)


def _pane_runs_agent(invocation: Invocation, terminal: str) -> bool:
    """Whether an agent runs in this pane, so that keys go to it. Its commands have markers that the pane lacks."""
    in_pane = [each.pid for each in ancestry.ancestors(invocation.pid) if ancestry.terminal(each.pid) == terminal]
    first = ancestry.environment(in_pane[-1]) if in_pane else None
    return first is None or any(first.get(name) != invocation.environ.get(name) for name in roles.MARKERS)


def _tmux_clients(invocation: Invocation) -> list[_TmuxClient]:
    argv = ["tmux", "list-clients", "-F", "#{pane_tty} #{client_activity} #{client_pid}"]
    try:
        done = subprocess.run(
            argv, env=invocation.environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TMUX_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    rows = re.findall(r"(?m)^(\S+) (\d+) (\d+)$", decode(done.stdout))
    return [_TmuxClient(terminal, int(last_key), int(pid)) for terminal, last_key, pid in rows]


def _is_outside_agents(pid: int) -> bool:
    environ = ancestry.environment(pid)
    return environ is not None and has_only_inherited_markers(environ)
