"""Cursor, as its documentation describes it. No real client has been run against this."""

from __future__ import annotations

import json
from typing import Any

from guards.core.errors import REFUSED
from guards.hosts.payloads import (
    Reply,
    call_id,
    duration_of,
    is_wired_in,
    json_reply,
    optional_text,
    required_text,
)
from guards.hosts.tools import ToolTable
from guards.session.event import (
    AfterCall,
    BeforeCall,
    ContextCompacted,
    Event,
    HookAnswer,
    NewPrompt,
    Origin,
    SessionEnd,
    SessionStart,
    ToolKind,
    TurnEnd,
)
from guards.system.invocation import Invocation

TOOLS = ToolTable(
    edit=("Write", "Edit", "StrReplace", "MultiEdit", "EditNotebook"),
    delete=("Delete",),
    read=("Read",),
    shell=("Shell", "Bash"),
    delegate=("Task",),
    path_keys=("file_path", "path", "target_notebook"),
    directory_keys=("cwd", "working_directory"),
    mcp_name=lambda tool: tool.removeprefix("MCP:") if tool.startswith("MCP:") else "",
)
_BEFORE_CALL = ("pretooluse", "beforeshellexecution")
_AFTER_CALL = ("posttooluse", "posttoolusefailure", "aftershellexecution")
_LONGEST_CONTEXT = 10_000  # a longer one is thrown away whole


def _root(payload: dict[str, Any]) -> str:
    roots = payload.get("workspace_roots")
    return str(roots[0]) if isinstance(roots, list) and roots else ""


def is_wired(payload: dict[str, Any], invocation: Invocation) -> bool:
    return is_wired_in(invocation.absolute(_root(payload)), ".cursor/hooks.json", "cursor")


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    name = required_text(payload, "hook_event_name").lower()
    project = _root(payload) or invocation.environ.get("CURSOR_PROJECT_DIR", "")
    origin = Origin(
        "cursor",
        session=optional_text(payload, "conversation_id", "session_id"),
        cwd=optional_text(payload, "cwd") or project or ".",
        event_name=name,
        project=project,
        transcript_path=optional_text(payload, "transcript_path"),
    )
    if name in (*_BEFORE_CALL, *_AFTER_CALL):
        return _call_event(origin, payload)
    match name:
        case "sessionstart":
            return SessionStart(origin)
        case "beforesubmitprompt":
            return NewPrompt(origin)
        case "precompact":
            return ContextCompacted(origin)
        case "stop":
            return TurnEnd(origin, bool(payload.get("loop_count")))
        case "sessionend":
            return SessionEnd(origin)
    return None


def _call_event(origin: Origin, payload: dict[str, Any]) -> Event:
    if origin.event_name.endswith("shellexecution"):
        tool = "Shell"
        given: Any = payload
    else:
        tool = optional_text(payload, "tool_name")
        given = payload.get("tool_input")
    identity = optional_text(payload, "tool_use_id") or call_id(tool, optional_text(given, "command") or given)
    call = TOOLS.parse(identity, tool, given)
    if tool == "Delete":  # it may name a directory
        call = call._replace(kind=ToolKind.MCP)
    origin = TOOLS.with_directory(origin, tool, given)
    if origin.event_name in _BEFORE_CALL:
        return BeforeCall(origin, call)
    return AfterCall(origin, call, duration_ms=duration_of(payload))


def render(event: Event, answer: HookAnswer) -> Reply:
    if answer.refusal:
        return _refusal(answer.refusal)
    fields: dict[str, Any] = {}
    if isinstance(event, NewPrompt):
        fields["continue"] = True
    if answer.text:
        key = "followup_message" if isinstance(event, TurnEnd) else "additional_context"
        fields[key] = answer.text[:_LONGEST_CONTEXT]
    return Reply(stdout=json.dumps(fields))  # under failClosed, no output at all blocks


def _refusal(reason: str) -> Reply:
    return json_reply({"permission": "deny", "user_message": reason, "agent_message": reason})


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    if payload is None:
        return Reply(REFUSED, _refusal(message).stdout, message)
    name = optional_text(payload, "hook_event_name").lower() or "pretooluse"
    if name in _BEFORE_CALL and payload.get("tool_name") != "Read":
        return _refusal(message)
    if name == "beforesubmitprompt":
        return json_reply({"continue": True}, stderr=message)
    return Reply(0, "{}", message)
