"""Codex CLI. Its edits are patches, and an answer with a key that it does not know lets the tool run."""

from __future__ import annotations

import json
from typing import Any

from guards.core.errors import REFUSED
from guards.hosts.claude import payloads as claude
from guards.hosts.payloads import (
    Reply,
    duration_of,
    held_stop,
    json_reply,
    nested,
    optional_text,
    patch_edits,
    required_text,
    with_system_message,
)
from guards.hosts.tools import ToolTable
from guards.session.event import (
    AfterCall,
    BeforeCall,
    Capabilities,
    Event,
    HookAnswer,
    Subagent,
    ToolCall,
    ToolKind,
    TurnEnd,
)
from guards.system.invocation import Invocation

TOOLS = ToolTable(shell=("Bash",))


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    origin = claude.origin_of(payload, "codex")
    if origin.event_name not in claude.CALL_EVENTS:
        return claude.other_event(origin, payload)
    origin = origin._replace(
        project=optional_text(payload, "workspace_cwd"), capabilities=Capabilities(masks_output=True)
    )
    # A patch sent through the shell comes again as a call of its own, and only that one has an after-event.
    call_id = optional_text(payload, "parent_tool_use_id", "tool_use_id")
    call = _call(call_id, optional_text(payload, "tool_name"), payload.get("tool_input"))
    if origin.event_name == "PreToolUse":
        return BeforeCall(origin, call)
    return AfterCall(origin, call, duration_ms=duration_of(payload), output=payload.get("tool_response"))


def _call(call_id: str, tool: str, given: Any) -> ToolCall:
    if tool == "apply_patch":
        edits = patch_edits(required_text(given, "command"), trims_names=False)
        return ToolCall(call_id, tool, ToolKind.EDIT, tuple(edits))
    if tool.endswith("spawn_agent"):
        subagent = Subagent(optional_text(given, "agent_type") or "default")
        return ToolCall(call_id, tool, ToolKind.DELEGATE, subagent=subagent)
    return TOOLS.parse(call_id, tool, given)


def render(event: Event, answer: HookAnswer) -> Reply:
    if answer.refusal:
        return _refusal(answer.refusal)
    if isinstance(event, TurnEnd):
        return held_stop(answer)
    fields = nested(event.origin.event_name, additionalContext=answer.text)
    if answer.masked_output:  # after a tool, the reason for a block takes the place of its output
        output = answer.masked_output
        fields |= {"decision": "block", "reason": output if isinstance(output, str) else json.dumps(output)}
    return json_reply(with_system_message(fields, answer))


def _refusal(reason: str) -> Reply:
    return json_reply(nested("PreToolUse", permissionDecision="deny", permissionDecisionReason=reason))


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    if payload is None:
        return Reply(REFUSED, stderr=message)
    if payload.get("hook_event_name", "PreToolUse") == "PreToolUse":
        return _refusal(message)
    return Reply(stderr=message)
