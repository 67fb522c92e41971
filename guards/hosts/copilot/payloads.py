"""Copilot CLI, in both of its dialects, and VS Code, which reads the same hooks file."""

from __future__ import annotations

import json
from typing import Any

from guards.core.errors import REFUSED
from guards.hosts.payloads import (
    Reply,
    call_id,
    duration_of,
    edit_of,
    held_stop,
    is_wired_in,
    json_reply,
    nested,
    optional_text,
    patch_edits,
    required_text,
    start_reason,
)
from guards.hosts.tools import ToolTable
from guards.session.event import (
    AfterCall,
    BeforeCall,
    Capabilities,
    ContextCompacted,
    Event,
    FileEdit,
    HookAnswer,
    NewPrompt,
    Origin,
    SessionEnd,
    SessionStart,
    ToolCall,
    ToolKind,
    TurnEnd,
)
from guards.system.invocation import Invocation

# The camelCase dialect names no event. Without an argument that does, a field gives it away.
_TELLING = {
    "toolResult": "postToolUse",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "source": "sessionStart",
    "reason": "sessionEnd",
    "prompt": "userPromptSubmitted",
}
FILE_TOOLS = (
    "create Write edit Edit apply_patch str_replace_editor create_file replace_string_in_file "
    "multi_replace_string_in_file insert_edit_into_file edit_notebook_file"
).split()
SHELLS = ("bash", "Bash", "powershell", "run_in_terminal")
DELEGATES = ("task", "Task", "Agent")
_READERS = ("view", "Read", "read_file")
_PATH_KEYS = ("path", "filePath", "file_path")


def is_wired(payload: dict[str, Any], invocation: Invocation) -> bool:
    return is_wired_in(invocation.absolute(optional_text(payload, "cwd")), ".github/hooks/guards.json", "copilot")


def _name(payload: dict[str, Any], arguments: list[str]) -> str:
    told = optional_text(payload, "hook_event_name", "hookEventName") or "".join(arguments[:1])
    return told or next((name for field, name in _TELLING.items() if field in payload), "preToolUse")


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    name = _name(payload, arguments)
    origin = Origin(
        "copilot",
        # In a subagent, the session id is the agent's.
        session=optional_text(payload, "parentAgentId", "parent_agent_id", "sessionId", "session_id"),
        cwd=optional_text(payload, "cwd") or ".",
        event_name=name,
        project=invocation.environ.get("COPILOT_PROJECT_DIR", ""),
        transcript_path=optional_text(payload, "transcriptPath", "transcript_path"),
        agent_id=optional_text(payload, "agentId", "agent_id"),
        agent_type=optional_text(payload, "agentType", "agent_type"),
        # About 10 KB of context arrive after a tool. Only the CLI's own dialect can replace a result.
        capabilities=Capabilities(max_context=8_000, masks_output=name in ("preToolUse", "postToolUse")),
    )
    match name.lower():
        case "pretooluse":
            return BeforeCall(origin, _call(origin, payload))
        case "posttooluse" | "posttoolusefailure":
            call = _call(origin, payload)
            is_still_running = call.kind is ToolKind.SHELL and _is_in_the_background(_arguments(payload))
            return AfterCall(origin, call, is_still_running, duration_of(payload), payload.get("toolResult"))
        case "sessionstart" | "subagentstart":
            return SessionStart(origin, start_reason(payload))
        case "userpromptsubmitted" | "userpromptsubmit":
            return NewPrompt(origin)
        case "precompact":
            return ContextCompacted(origin)
        case "agentstop" | "stop" | "subagentstop":
            return TurnEnd(origin, bool(payload.get("stop_hook_active")))
        case "sessionend":
            return SessionEnd(origin)
    return None


def _arguments(payload: dict[str, Any]) -> Any:
    """An object, the same as JSON text, or a bare patch."""
    given = payload.get("toolArgs", payload.get("tool_input"))
    if isinstance(given, str) and given.lstrip().startswith("{"):
        return json.loads(given)
    return given


def _call(origin: Origin, payload: dict[str, Any]) -> ToolCall:
    tool = required_text(payload, "toolName", "tool_name")
    given = _arguments(payload)
    identity = optional_text(payload, "tool_use_id") or call_id(origin.agent_id + tool, given)
    if tool == "str_replace_editor" and given.get("command") == "view":
        return ToolCall(identity, tool, ToolKind.READ, reads=(required_text(given, *_PATH_KEYS),))
    if tool in FILE_TOOLS:
        return ToolCall(identity, tool, ToolKind.EDIT, tuple(_edits(given)))
    return TOOLS.parse(identity, tool, given)


def _edits(given: Any) -> list[FileEdit]:
    if isinstance(given, str):
        return patch_edits(given)
    if patch := optional_text(given, "input", "patch"):
        return patch_edits(patch)
    return [edit_of(step, *_PATH_KEYS) for step in given.get("replacements") or [given]]


def _is_in_the_background(given: dict[str, Any]) -> bool:
    return given.get("mode") == "async" or given.get("detach") is True or given.get("isBackground") is True


def _without_server(tool: str) -> str:
    """The name is SERVER-TOOL, and either half may hold dashes of its own."""
    if "-" not in tool and not tool.startswith("mcp_"):
        return ""
    last = tool.rpartition("-")[2]
    if last.isalpha() and last.islower():
        return tool.partition("-")[2]
    return last


TOOLS = ToolTable(
    read=_READERS,
    search=("grep", "rg", "Grep", "grep_search"),
    shell=SHELLS,
    delegate=DELEGATES,
    path_keys=_PATH_KEYS,
    agent_keys=("agent_type", "subagent_type"),
    mcp_name=_without_server,
)


def render(event: Event, answer: HookAnswer) -> Reply:
    if answer.refusal:
        return _refusal(event.origin.event_name, answer.refusal)
    if isinstance(event, TurnEnd):
        return held_stop(answer)
    if answer.masked_output:
        return json_reply({"modifiedResult": answer.masked_output, "additionalContext": answer.text})
    if not answer.text:
        return Reply()
    return _in_both_forms(event.origin.event_name, additionalContext=answer.text)


def _refusal(name: str, reason: str) -> Reply:
    return _in_both_forms(name, permissionDecision="deny", permissionDecisionReason=reason)


def _in_both_forms(name: str, **fields: str) -> Reply:
    """The CLI reads the flat form. VS Code, whose events begin with a capital, reads the nested one."""
    if name[0].isupper():
        return json_reply({**fields, **nested(name, **fields)})
    return json_reply(fields)


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    name = _name(payload or {}, arguments)
    if name.lower() != "pretooluse" or optional_text(payload, "toolName", "tool_name") in _READERS:
        return Reply(stderr=message)
    refusal = _refusal(name, message).stdout
    if payload is None:
        return Reply(REFUSED, refusal, message)
    return Reply(0, refusal, message)
