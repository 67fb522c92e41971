"""OpenCode. hooks/opencode.js sends its callbacks' arguments, and adds `directory`, `agent` and the root `session`."""

from __future__ import annotations

from typing import Any

from guards.core.errors import REFUSED
from guards.hosts.payloads import (
    Reply,
    json_reply,
    optional_text,
)
from guards.hosts.tools import ToolTable
from guards.session.event import (
    AfterCall,
    BeforeCall,
    Capabilities,
    ContextCompacted,
    Event,
    HookAnswer,
    NewPrompt,
    Origin,
    SessionStart,
    TurnEnd,
)
from guards.system.invocation import Invocation

_MAIN_AGENTS = ("build", "plan")
HARMLESS = "read glob grep list webfetch websearch todowrite todoread skill question lsp".split()
TOOLS = ToolTable(
    edit=("write", "edit", "multiedit"),
    patch=("apply_patch", "patch"),
    read=("read",),
    search=("grep",),
    shell=("bash",),
    delegate=("task",),
    path_keys=("filePath",),
    patch_keys=("patchText",),
    directory_keys=("workdir",),
    mcp_name=lambda tool: "" if tool in HARMLESS else tool.partition("_")[2] or "tool",
)


def read(payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
    given = payload["input"]
    own_session = optional_text(given, "sessionID") or optional_text(given.get("properties"), "sessionID")
    root_session = optional_text(payload, "session") or own_session
    cwd = optional_text(payload, "directory") or invocation.cwd
    origin = Origin(
        "opencode",
        root_session,
        cwd,
        project=cwd,
        host_pid=payload["pid"] if isinstance(payload.get("pid"), int) else 0,
        agent_id="" if own_session == root_session else own_session,
        agent_type="" if payload.get("agent") in _MAIN_AGENTS else optional_text(payload, "agent"),
        capabilities=Capabilities(takes_context_before_call=False, masks_output=True),
    )
    if tool := optional_text(given, "tool"):
        tool_input = given["args"] if "args" in given else payload["output"]["args"]
        call = TOOLS.parse(f"{own_session}/{optional_text(given, 'callID')}", tool, tool_input)
        origin = TOOLS.with_directory(origin, tool, tool_input)
        return AfterCall(origin, call, output=payload.get("output")) if "args" in given else BeforeCall(origin, call)
    match optional_text(given, "type"):
        case "session.start":
            return SessionStart(origin)
        case "chat.message":
            return NewPrompt(origin, is_from_person=not origin.agent_id)  # a subagent's prompt is its caller's
        case "session.compacted":
            return ContextCompacted(origin)
        case "session.idle":
            return TurnEnd(origin, was_blocked_before=True)  # nothing can send an idle agent back
    return None


def render(event: Event, answer: HookAnswer) -> Reply:
    if answer.refusal:
        return json_reply({"refused": True}, REFUSED, answer.refusal)  # a read is blocked by this, not by a failure
    if answer.masked_output:
        return json_reply({"context": answer.text, "output": answer.masked_output})
    if answer.text:
        return json_reply({"context": answer.text})
    return Reply()


def fail(payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
    if payload and optional_text(payload.get("input"), "tool") in HARMLESS:
        return Reply(stderr=message)
    return Reply(REFUSED, stderr=message)
