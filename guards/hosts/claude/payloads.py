"""Claude Code."""

from __future__ import annotations

import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any, cast

from guards import hosts
from guards.core.errors import REFUSED
from guards.hosts.copilot import payloads as copilot
from guards.hosts.cursor import payloads as cursor
from guards.hosts.payloads import (
    Host,
    Reply,
    duration_of,
    json_reply,
    nested,
    optional_text,
    start_reason,
    with_system_message,
)
from guards.hosts.tools import ToolTable
from guards.session.event import (
    AfterCall,
    BatchEnd,
    BeforeCall,
    Capabilities,
    ContextCompacted,
    Event,
    HookAnswer,
    InstructionsLoaded,
    NewPrompt,
    Origin,
    SessionEnd,
    SessionStart,
    Subagent,
    ToolCall,
    ToolKind,
    TurnEnd,
)
from guards.system.invocation import Invocation

_FILE_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SHELLS = ("Bash", "PowerShell", "Monitor")
_DELEGATES = ("Agent", "Task")
TOOLS = ToolTable(
    edit=_FILE_TOOLS,
    read=("Read",),
    search=("Grep",),
    shell=_SHELLS,
    delegate=_DELEGATES,
    path_keys=("file_path", "notebook_path"),
    default_agent="general-purpose",
)
CALL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
_NOTICES = ("<task-notification>", "<teammate-message", "<agent-message")  # prompts that the client writes
_DENIALS = "permi denie deny reject declin refus block approv allow cancel interrupt proceed error guards".split()


def _borrower(payload: dict[str, Any], environ: Mapping[str, str]) -> ModuleType | None:
    """Copilot and Cursor run Claude's hooks too, with payloads of their own."""
    if "cursor_version" in payload:
        return cursor
    if "timestamp" in payload and (environ.get("COPILOT_CLI") or "permission_mode" not in payload):
        return copilot
    return None


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    if borrower := _borrower(payload, invocation.environ):
        if borrower.is_wired(payload, invocation):
            return None
        return cast(Host, borrower).read(payload, [], invocation)
    origin = origin_of(payload, "claude")
    if origin.event_name == "SubagentStop" and not origin.agent_type:  # the compaction helper
        return None
    pid = invocation.environ.get("CLAUDE_PID", "")
    can_ask = payload.get("permission_mode") not in ("bypassPermissions", "dontAsk")
    origin = origin._replace(
        project=invocation.environ.get("CLAUDE_PROJECT_DIR", ""),
        host_pid=int(pid) if pid.isdecimal() else 0,
        is_teammate=_is_a_teammate(origin),
        capabilities=Capabilities(
            can_ask=can_ask,
            is_serial=True,
            native_rule_dirs=(".claude/rules/",),
            masks_output=origin.event_name != "PostToolUseFailure",
        ),
    )
    return _call_event(origin, payload) if origin.event_name in CALL_EVENTS else other_event(origin, payload)


def _is_a_teammate(origin: Origin) -> bool:
    """A subagent's id is `a` and hex digits. That of a teammate in the same process also holds its nickname."""
    found = re.fullmatch(r"a(.+)-[0-9a-f]+", origin.agent_id)
    return found is not None and found[1] == origin.agent_type


def origin_of(payload: dict[str, Any], host: str) -> Origin:
    name = optional_text(payload, "hook_event_name")
    if not name and "tool_name" in payload:
        name = "PreToolUse"
    if not name:
        raise ValueError("the payload names no event")
    if name == "PreToolUse" and not optional_text(payload, "tool_name"):
        raise ValueError("the payload names no tool")
    return Origin(
        host,
        session=optional_text(payload, "session_id"),
        cwd=optional_text(payload, "cwd") or ".",
        event_name=name,
        transcript_path=optional_text(payload, "transcript_path"),
        agent_id=optional_text(payload, "agent_id"),
        agent_type=optional_text(payload, "agent_type"),
    )


def other_event(origin: Origin, payload: dict[str, Any]) -> Event | None:
    match origin.event_name:
        case "PostToolBatch":
            batch = payload.get("tool_calls") or ()
            call_ids = tuple(optional_text(call, "tool_use_id") for call in batch)
            return BatchEnd(
                origin, call_ids, tuple(optional_text(call, "tool_use_id") for call in batch if _has_run(call))
            )
        case "UserPromptSubmit":
            prompt = optional_text(payload, "prompt")
            is_from_person = not origin.agent_id and not prompt.lstrip().startswith(_NOTICES)
            return NewPrompt(origin, is_from_person, tuple(_ended_tasks(prompt)))
        case "SessionStart" | "SubagentStart":
            return SessionStart(origin, start_reason(payload))
        case "PostCompact":
            return ContextCompacted(origin)
        case "InstructionsLoaded":
            return InstructionsLoaded(origin, optional_text(payload, "file_path"))
        case "Stop" | "SubagentStop":
            return TurnEnd(origin, bool(payload.get("stop_hook_active")))
        case "SessionEnd":
            return SessionEnd(origin)
    return None


def _call_event(origin: Origin, payload: dict[str, Any]) -> Event:
    call_id = optional_text(payload, "tool_use_id")
    tool = optional_text(payload, "tool_name")
    given: Any = payload.get("tool_input")
    response = payload.get("tool_response")
    if tool in _SHELLS and (given.get("command") == "" or (tool == "Monitor" and not optional_text(given, "command"))):
        call = ToolCall(call_id, tool, ToolKind.SHELL)
    else:
        defaults = {"output_mode": "files_with_matches"} if tool == "Grep" else {}
        call = TOOLS.parse(call_id, tool, defaults | given if defaults else given)
    if call.subagent and origin.event_name != "PostToolUseFailure":
        call = call._replace(subagent=_started(call.subagent, given, response))
    if origin.event_name == "PreToolUse":
        return BeforeCall(origin, call)
    is_still_running = False
    if tool in _SHELLS and origin.event_name == "PostToolUse":
        has_timed_out = bool(optional_text(response, "backgroundTaskId"))
        is_still_running = tool == "Monitor" or has_timed_out or given.get("run_in_background") is True
    return AfterCall(origin, call, is_still_running, duration_of(payload), response or payload.get("error"))


def _started(subagent: Subagent, given: Any, response: Any) -> Subagent:
    nickname = optional_text(response, "name") or optional_text(given, "name")
    # For a teammate, the response spells the definition as its file does.
    definition = optional_text(response, "agent_type") if nickname else ""
    return Subagent(definition or subagent.type, nickname, optional_text(response, "agentId", "agent_id"))


def _has_run(call: dict[str, Any]) -> bool:
    """The batch has no flag for a denial, only the text that the model is shown. In doubt, the call never ran."""
    shown = str(call.get("tool_response") or "")[:2000].lower()
    return bool(shown) and (shown.startswith("exit code") or not any(word in shown for word in _DENIALS))


def _ended_tasks(prompt: str) -> list[str]:
    """Monitor also sends a notice for each line of output; those have no status."""
    ended = []
    for notice in prompt.split("<task-notification>")[1:]:
        is_output = "<event>" in notice and "<status>" not in notice
        if not is_output and (found := re.search("<tool-use-id>([^<]*)", notice)):
            ended.append(found[1].strip())
    return ended


def render(event: Event, answer: HookAnswer) -> Reply:
    if event.origin.host != "claude":
        return hosts.payloads_of(event.origin.host).render(event, answer)
    if answer.refusal:
        return _refusal(answer.refusal)
    if answer.masked_output:  # JSON is read only after exit code 0
        fields = nested("PostToolUse", updatedToolOutput=answer.masked_output, additionalContext=answer.context)
        alarm = {"decision": "block", "reason": answer.alarm} if answer.alarm else {}
        return json_reply(with_system_message(fields | alarm, answer))
    if answer.alarm:
        return Reply(REFUSED, stderr=answer.text)
    decision = {"permissionDecision": "ask", "permissionDecisionReason": answer.ask} if answer.ask else {}
    return json_reply(
        with_system_message(nested(event.origin.event_name, additionalContext=answer.context, **decision), answer)
    )


def _refusal(reason: str) -> Reply:
    """With a reason in JSON, the model is not also sent the whole hook command."""
    return json_reply(nested("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason), REFUSED, reason)


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    if payload is None:
        return Reply(REFUSED, stderr=message)
    if borrower := _borrower(payload, {}):
        return cast(Host, borrower).fail(payload, [], message)
    name = payload.get("hook_event_name")
    tool = optional_text(payload, "tool_name")
    may_write = tool in (*_FILE_TOOLS, *_SHELLS, *_DELEGATES) or tool.startswith("mcp__")
    is_before = name == "PreToolUse" or not isinstance(name, str)
    if is_before and (may_write or not tool):
        return _refusal(message)
    if may_write and name in ("PostToolUse", "PostToolUseFailure"):
        return Reply(REFUSED, stderr=message)  # only then is the model told
    return Reply(stderr=message)
