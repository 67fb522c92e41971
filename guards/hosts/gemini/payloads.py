"""Gemini CLI. It drops context before a tool, rewrites paths after the hook, and switches git's hooks off."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import unquote

from guards.core.errors import REFUSED
from guards.hosts.payloads import (
    Reply,
    call_id,
    json_reply,
    nested,
    optional_text,
    required_text,
    start_reason,
    with_system_message,
)
from guards.hosts.tools import ToolTable
from guards.session.event import (
    AfterCall,
    BeforeCall,
    Capabilities,
    Event,
    FileEdit,
    HookAnswer,
    NewPrompt,
    Origin,
    SessionEnd,
    SessionStart,
    ToolKind,
    TurnEnd,
)
from guards.system.git import Git, split_nul
from guards.system.invocation import Invocation

TOOLS = ToolTable(
    edit=("write_file", "replace"),
    read=("read_file",),
    search=("grep_search", "search_file_content"),
    shell=("run_shell_command",),
    delegate=("invoke_agent",),
    path_keys=("file_path", "absolute_path"),
    directory_keys=("dir_path",),
    agent_keys=("agent_name",),
    mcp_name=lambda tool: tool.split("_", 2)[-1] if tool.startswith("mcp_") else "",
)
_WRITING = ("write_file", "replace", "run_shell_command", "invoke_agent", "mcp_")


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    cwd = optional_text(payload, "cwd") or "."
    origin = Origin(
        "gemini",
        session=optional_text(payload, "session_id"),
        cwd=cwd,
        event_name=required_text(payload, "hook_event_name"),
        project=cwd,
        transcript_path=optional_text(payload, "transcript_path"),
        capabilities=Capabilities(takes_context_before_call=False, runs_git_hooks=False, masks_output=True),
    )
    match origin.event_name:
        case "BeforeTool" | "AfterTool":
            return _call_event(origin, payload, invocation)
        case "SessionStart":
            return SessionStart(origin, start_reason(payload))
        case "BeforeAgent":
            return NewPrompt(origin)
        case "AfterAgent":
            return TurnEnd(origin, bool(payload.get("stop_hook_active")))
        case "SessionEnd":
            return SessionEnd(origin)
    return None


def _call_event(origin: Origin, payload: dict[str, Any], invocation: Invocation) -> Event:
    tool = optional_text(payload, "tool_name")
    given: Any = payload.get("tool_input")
    call = TOOLS.parse(call_id(tool, optional_text(given, "command", "content", "new_string") or given), tool, given)
    if call.kind is ToolKind.EDIT:
        [edit] = call.edits
        call = call._replace(edits=tuple(edit._replace(path=path) for path in _meant(origin, tool, edit, invocation)))
    origin = TOOLS.with_directory(origin, tool, given)
    if origin.event_name == "BeforeTool":
        return BeforeCall(origin, call)
    is_still_running = call.kind is ToolKind.SHELL and given.get("is_background") is True
    return AfterCall(origin, call, is_still_running, output=optional_text(payload.get("tool_response"), "llmContent"))


def _meant(origin: Origin, tool: str, edit: FileEdit, invocation: Invocation) -> list[str]:
    """Every file that Gemini may make of the path: it drops `@`, decodes `%20`, and searches for a missing file."""
    paths = [edit.path, edit.path.replace("\0", "").removeprefix("@")]
    paths += [unquote(path) for path in paths]
    cwd = invocation.absolute(origin.cwd)
    if tool == "replace" and not any(os.path.exists(os.path.join(cwd, path)) for path in paths):
        git = Git(cwd, invocation.environ)
        listing = split_nul(git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard").out)
        endings = tuple("/" + os.path.normpath(path) for path in paths)
        paths = [path for path in listing if path.endswith(endings)] or paths
    return list(dict.fromkeys(paths))


def render(event: Event, answer: HookAnswer) -> Reply:
    if answer.refusal or (answer.alarm and isinstance(event, TurnEnd)):
        return json_reply({"decision": "deny", "reason": answer.refusal or answer.alarm})
    if answer.masked_output:  # after a tool, the reason for a denial takes the place of its output
        return json_reply({"decision": "deny", "reason": f"{answer.masked_output}\n\n{answer.text}".rstrip()})
    return json_reply(with_system_message(nested(event.origin.event_name, additionalContext=answer.text), answer))


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    if payload is None:
        return Reply(REFUSED, stderr=message)
    tool = optional_text(payload, "tool_name")
    may_write = not tool or tool.startswith(_WRITING)
    if may_write and payload.get("hook_event_name", "BeforeTool") == "BeforeTool":
        return json_reply({"decision": "deny", "reason": message})
    return json_reply({"systemMessage": message})
