"""Cursor's payloads, as its documentation describes them. No real client has been run against this."""

from __future__ import annotations

import json
from typing import Any

from guards.hosts import absence
from guards.hosts.adapter import Adapter, Reply, json_reply
from guards.hosts.payloads import Payload, derive_call_id, duration_of, first_text, optional_text, required_text
from guards.hosts.tools import ToolTable, names
from guards.session import event as events
from guards.session.event import Event, HookAnswer, Origin, ToolKind
from guards.system.invocation import Invocation

_BEFORE_CALL = ("pretooluse", "beforeshellexecution")
_AFTER_CALL = ("posttooluse", "posttoolusefailure", "aftershellexecution")
_MAX_CONTEXT = 10_000  # a longer one is thrown away whole


class CursorAdapter(Adapter):
    name = "cursor"
    hooks_file = ".cursor/hooks.json"
    tools = ToolTable(
        edit=names("Write Edit StrReplace MultiEdit EditNotebook"),
        delete=names("Delete"),
        read=names("Read"),
        search=names("Grep"),
        shell=names("Shell Bash"),
        delegate=names("Task"),
        harmless=names("Glob List LS SemanticSearch ReadLints WebFetch WebSearch TodoWrite AskQuestion"),
        path_keys=names("file_path path target_notebook"),
        directory_keys=names("cwd working_directory"),
        mcp_name=lambda tool: tool.removeprefix("MCP:") if tool.startswith("MCP:") else "",
    )

    def read(self, payload: Payload, arguments: list[str], invocation: Invocation) -> Event | None:
        project = first_text(payload.get("workspace_roots")) or invocation.environ.get("CURSOR_PROJECT_DIR", "")
        origin = Origin(
            self.name,
            session=optional_text(payload, "conversation_id", "session_id"),
            cwd=optional_text(payload, "cwd") or project or ".",
            event_name=required_text(payload, "hook_event_name").lower(),
            project=project,
            transcript_path=optional_text(payload, "transcript_path"),
        )
        match origin.event_name:
            case name if name in (*_BEFORE_CALL, *_AFTER_CALL):
                return self._call_event(origin, payload)
            case "sessionstart":
                return events.SessionStart(origin)
            case "beforesubmitprompt":
                return events.NewPrompt(origin)
            case "precompact":
                return events.ContextCompacted(origin)
            case "stop":
                return events.TurnEnd(origin, bool(payload.get("loop_count")))
            case "sessionend":
                return events.SessionEnd(origin)
        return None

    def _call_event(self, origin: Origin, payload: Payload) -> Event:
        if origin.event_name.endswith("shellexecution"):
            tool = "Shell"
            given: Any = payload
        else:
            tool = optional_text(payload, "tool_name")
            given = payload.get("tool_input")
        derived_id = derive_call_id(tool, optional_text(given, "command") or given)
        call = self.tools.parse(optional_text(payload, "tool_use_id") or derived_id, tool, given)
        if tool in self.tools.delete:  # it may name a directory
            call = call._replace(kind=ToolKind.UNKNOWN)
        origin = self.tools.with_directory(origin, tool, given)
        if origin.event_name in _BEFORE_CALL:
            return events.BeforeCall(origin, call)
        return events.AfterCall(origin, call, duration_ms=duration_of(payload))

    def render(self, event: Event, answer: HookAnswer) -> Reply:
        if answer.refusal:
            return _refusal(answer.refusal)
        fields: dict[str, Any] = {"continue": True} if isinstance(event, events.NewPrompt) else {}
        if answer.text:
            key = "followup_message" if isinstance(event, events.TurnEnd) else "additional_context"
            fields[key] = answer.text[:_MAX_CONTEXT]
        return Reply(stdout=json.dumps(fields))  # under failClosed, no output at all blocks

    def fail(self, payload: Payload, arguments: list[str], message: str) -> Reply:
        name = optional_text(payload, "hook_event_name").lower() or "pretooluse"
        if name in _BEFORE_CALL and optional_text(payload, "tool_name") not in self.tools.read_only:
            return _refusal(message)
        return Reply(0, absence.CURSOR_CONTINUE if name == "beforesubmitprompt" else absence.CURSOR_ALLOW, message)


def _refusal(reason: str) -> Reply:
    return json_reply({"permission": "deny", "user_message": reason, "agent_message": reason})


adapter = CursorAdapter()
