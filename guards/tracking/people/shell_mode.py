"""Recognises a person's `! command` in Claude Code, which runs like the agent's commands but without hooks."""

from __future__ import annotations

import json
import os
import re
from typing import NamedTuple

from guards.core import roles
from guards.system import ancestry
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree
from guards.tracking.calls import Call
from guards.tracking.people import live_sessions

_HISTORY_TAIL_BYTES = 256 * 1024
_EARLIEST_START = -2  # seconds after the line was entered; the clock of processes is that coarse
_LATEST_START = 5
# What the client adds when it hands a command to the shell's `eval`.
_WRAPPING = re.compile(r"""<\s*/dev/null|['"\\\s]""")


class _HistoryLine(NamedTuple):
    text: str
    entered: float


def was_typed(invocation: Invocation, trees: list[WorkTree], calls: list[Call]) -> bool:
    """Whether a person typed the caller's command. `calls` are the open calls in `trees`."""
    environ = invocation.environ
    session = environ.get("CLAUDE_CODE_SESSION_ID", "")
    if not session or not environ.get("CLAUDE_PID", "").isdecimal() or not _may_be_shell_mode(invocation):
        return False
    client = int(environ["CLAUDE_PID"])
    shell = _child_of_client(invocation.pid, client)
    if shell is None:  # it is in the sandbox, or something has left it behind
        return False
    open_calls = [call for call in calls if call.session == session]
    is_live = any(live_sessions.is_live(tree, session, client) for tree in trees)
    lines = _history(invocation, session)
    if lines is None:
        return is_live and not open_calls and not _is_a_hook_or_server(invocation)
    candidates = [line for line in lines if _EARLIEST_START <= shell.started - line.entered <= _LATEST_START]
    if is_live:  # a line that is entered during a turn waits for its end
        candidates += lines[-1:]
    return any(_runs(shell, line) and not _is_repeated(line, open_calls) for line in candidates)


def _may_be_shell_mode(invocation: Invocation) -> bool:
    """Whether the markers are those of the interactive client alone. A typed line may start another host."""
    environ = invocation.environ
    values = {name: environ[name] for name in roles.MARKERS if environ.get(name)}
    if not all(name.startswith("CLAUDE") or value.startswith("claude-code") for name, value in values.items()):
        return False
    return environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli" and environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "0"


def _is_a_hook_or_server(invocation: Invocation) -> bool:
    """Whether the caller has CLAUDE_PROJECT_DIR, which hooks and MCP servers get and commands do not."""
    return "CLAUDE_PROJECT_DIR" in invocation.environ


def _child_of_client(pid: int, client: int) -> ancestry.Ancestor | None:
    """Return the client's child from which the caller descends. After `exec`, that is the caller itself."""
    child = ancestry.Ancestor(pid, [], 0)
    for ancestor in ancestry.ancestors(pid):
        if ancestor.pid == client:
            return child
        child = ancestor
    return None


def _history(invocation: Invocation, session: str) -> list[_HistoryLine] | None:
    """Return the person's recent input, or None if the client keeps no history. A line is stored before it runs."""
    if invocation.environ.get("CLAUDE_CODE_SKIP_PROMPT_HISTORY"):
        return None
    folder = invocation.environ.get("CLAUDE_CONFIG_DIR") or f"{invocation.home}/.claude"
    try:
        with open(f"{folder}/history.jsonl", "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _HISTORY_TAIL_BYTES))
            records = file.read().splitlines()
    except OSError:
        return None
    lines = [_parse_line(record, session) for record in records if os.fsencode(session) in record]
    return [line for line in lines if line]


def _parse_line(record: bytes, session: str) -> _HistoryLine | None:
    try:
        fields = json.loads(record)
    except ValueError:
        return None
    match fields:
        case {"display": str(text), "timestamp": int(milliseconds), "sessionId": its} if its == session:
            return _HistoryLine(text, milliseconds / 1000)
    return None


def _normalized(text: str) -> str:
    return _WRAPPING.sub("", text)


def _runs(shell: ancestry.Ancestor, line: _HistoryLine) -> bool:
    return line.text.startswith("!") and f"eval{_normalized(line.text[1:])}&&pwd" in _normalized(" ".join(shell.words))


def _is_repeated(line: _HistoryLine, calls: list[Call]) -> bool:
    """Whether the agent is running the same command. A call keeps only the start of a long one."""
    command = _normalized(line.text[1:])
    return any(command.startswith(_normalized(call.summary)) for call in calls if call.summary)
