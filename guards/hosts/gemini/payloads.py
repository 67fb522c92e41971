"""Gemini CLI. It drops context before a tool, rewrites paths after the hook, and switches git's hooks off."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import unquote

from guards.core.errors import REFUSED
from guards.hosts import mcp_tools
from guards.hosts.payloads import (
    Reply,
    call_id,
    edit_of,
    json_reply,
    nested,
    optional_text,
    required_text,
    with_system_message,
)
from guards.session.event import Answer, Edit, Event, Kind, ToolKind
from guards.system.git import Git, split_nul
from guards.system.invocation import Invocation

_KINDS = {
    "BeforeTool": Kind.BEFORE,
    "AfterTool": Kind.AFTER,
    "SessionStart": Kind.START,
    "BeforeAgent": Kind.PROMPT,
    "AfterAgent": Kind.STOP,
    "SessionEnd": Kind.END,
}
_WRITING = ("write_file", "replace", "run_shell_command", "invoke_agent", "mcp_")


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    name = required_text(payload, "hook_event_name")
    if name not in _KINDS:
        return None
    event = Event("gemini", _KINDS[name], optional_text(payload, "session_id"), optional_text(payload, "cwd") or ".")
    event.name = name
    event.project = event.cwd
    event.tool = optional_text(payload, "tool_name")
    event.takes_context = event.kind is not Kind.BEFORE
    event.runs_git_hooks = False
    event.fresh = payload.get("source") != "resume"
    event.stopped_before = bool(payload.get("stop_hook_active"))
    given: Any = payload.get("tool_input")
    event.call_id = call_id(event.tool, optional_text(given, "command", "content", "new_string") or given)
    _fill_tool(event, given, invocation)
    return event


def _fill_tool(event: Event, given: Any, invocation: Invocation) -> None:
    if event.tool in ("write_file", "replace"):
        event.tool_kind = ToolKind.EDIT
        edit = edit_of(given, "file_path")
        event.edits = [edit._replace(path=path) for path in _meant(event, edit, invocation)]
    elif event.tool == "run_shell_command":
        event.tool_kind = ToolKind.SHELL
        event.command = required_text(given, "command")
        event.cwd = os.path.join(event.cwd, optional_text(given, "dir_path"))
        event.background = given.get("is_background") is True
    elif event.tool == "read_file":
        event.tool_kind = ToolKind.READ
        event.reads = [required_text(given, "file_path", "absolute_path")]
    elif event.tool == "invoke_agent":
        event.tool_kind = ToolKind.DELEGATE
        event.delegate = optional_text(given, "agent_name")
    elif event.tool.startswith("mcp_"):
        mcp_tools.fill(event, event.tool.split("_", 2)[-1], given)


def _meant(event: Event, edit: Edit, invocation: Invocation) -> list[str]:
    """Every file that Gemini may make of the path: it drops `@`, decodes `%20`, and searches for a missing file."""
    paths = [edit.path, edit.path.replace("\0", "").removeprefix("@")]
    paths += [unquote(path) for path in paths]
    cwd = invocation.absolute(event.cwd)
    if event.tool == "replace" and not any(os.path.exists(os.path.join(cwd, path)) for path in paths):
        git = Git(cwd, invocation.environ)
        listing = split_nul(git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard").out)
        endings = tuple("/" + os.path.normpath(path) for path in paths)
        paths = [path for path in listing if path.endswith(endings)] or paths
    return list(dict.fromkeys(paths))


def render(event: Event, answer: Answer) -> Reply:
    if answer.refusal or (answer.alarm and event.kind is Kind.STOP):
        return json_reply({"decision": "deny", "reason": answer.refusal or answer.alarm})
    return json_reply(with_system_message(nested(event.name, additionalContext=answer.text), answer))


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    if payload is None:
        return Reply(REFUSED, stderr=message)
    tool = optional_text(payload, "tool_name")
    may_write = not tool or tool.startswith(_WRITING)
    if may_write and payload.get("hook_event_name", "BeforeTool") == "BeforeTool":
        return json_reply({"decision": "deny", "reason": message})
    return json_reply({"systemMessage": message})
