"""A person at a terminal that has inherited an agent's markers: an IDE's, or a tmux that the client started."""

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

_SIGNS_OF_AN_IDE = ("CLAUDE_CODE_SSE_PORT", "VSCODE_GIT_IPC_HANDLE", "VSCODE_INJECTION", "TERMINAL_EMULATOR")
_MULTIPLEXERS = {"TMUX": "tmux", "STY": "screen", "ZELLIJ": "zellij"}
_MAKE_A_TERMINAL = {"script", "expect", "unbuffer"}
_CLOCK_SLACK = 2  # seconds; tmux counts whole ones
_TMUX_PATIENCE = 2


class _Viewer(NamedTuple):
    """A tmux client."""

    pane_terminal: str  # of the pane that gets its keys
    last_key: int  # by time.time()
    pid: int


def is_only_near_the_client(environ: Mapping[str, str]) -> bool:
    """Whether all markers are those that Claude Code leaves everywhere, and none that it gives its own children."""
    if any(environ.get(name) for name in roles.CLAUDE_CHILD_MARKS):
        return False
    markers = {name for name in roles.MARKERS if environ.get(name)}
    if _is_a_recent_clients_own(environ):
        markers.discard("AI_AGENT")
    return markers <= {"CLAUDECODE"}


def _is_a_recent_clients_own(environ: Mapping[str, str]) -> bool:
    """The commands of its tools get a value that ends in `_agent`."""
    value = environ.get("AI_AGENT", "")
    return value.startswith("claude-code") and value.endswith("_harness")


def is_at_one(invocation: Invocation) -> bool:
    if ancestry.terminal(invocation.pid):
        return True
    environ = invocation.environ
    if environ.get("CLAUDE_CODE_ENTRYPOINT") and not _is_a_recent_clients_own(environ):
        return False  # an old client gives its commands no other mark, and they inherit the IDE's variables
    return environ.get("TERM_PROGRAM") == "vscode" or any(map(environ.get, (*_SIGNS_OF_AN_IDE, *_MULTIPLEXERS)))


def call_that_types(invocation: Invocation, calls: list[Call]) -> Call | None:
    """An open call that may have made the caller's terminal, or sent keys to the multiplexer that it is in."""
    around = {program for name, program in _MULTIPLEXERS.items() if invocation.environ.get(name)}
    for call in calls:
        if call.state is CallState.RUNNING and (around | _MAKE_A_TERMINAL) & _programs_of(call):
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
    if terminal is None or began is None or _has_a_host_in_its_pane(invocation, terminal):
        return False
    viewers = [viewer for viewer in _tmux_viewers(invocation) if viewer.pane_terminal == terminal]
    return any(viewer.last_key >= began - _CLOCK_SLACK and _is_outside_agents(viewer.pid) for viewer in viewers)


def _has_a_host_in_its_pane(invocation: Invocation, terminal: str) -> bool:
    """A person may be typing to an agent that runs in this pane. Its commands have markers that the pane lacks."""
    in_pane = [each.pid for each in ancestry.ancestors(invocation.pid) if ancestry.terminal(each.pid) == terminal]
    first = ancestry.environment(in_pane[-1]) if in_pane else None
    return first is None or any(first.get(name) != invocation.environ.get(name) for name in roles.MARKERS)


def _tmux_viewers(invocation: Invocation) -> list[_Viewer]:
    argv = ["tmux", "list-clients", "-F", "#{pane_tty} #{client_activity} #{client_pid}"]
    try:
        done = subprocess.run(
            argv, env=invocation.environ, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TMUX_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    rows = re.findall(r"(?m)^(\S+) (\d+) (\d+)$", decode(done.stdout))
    return [_Viewer(terminal, int(last_key), int(pid)) for terminal, last_key, pid in rows]


def _is_outside_agents(pid: int) -> bool:
    environ = ancestry.environment(pid)
    return environ is not None and is_only_near_the_client(environ)
