"""The payloads of Copilot CLI, in both of its dialects, and of VS Code, which reads the same hooks file."""

from __future__ import annotations

import json
from typing import Any

from guards.hosts.adapter import Adapter, Reply, json_reply
from guards.hosts.claude_schema import specific_output
from guards.hosts.payloads import (
    Payload,
    derive_call_id,
    duration_of,
    edit_of,
    first_text,
    optional_text,
    patch_edits,
    required_text,
    start_reason,
)
from guards.hosts.tools import ToolTable, names
from guards.session import event as events
from guards.session.event import Capabilities, Event, FileEdit, HookAnswer, Origin, ToolCall, ToolKind
from guards.system.invocation import Invocation

# The camelCase dialect names no event. Without an argument that does, the first of these fields tells.
_EVENT_BY_FIELD = {
    "toolResult": "postToolUse",
    "toolName": "preToolUse",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "source": "sessionStart",
    "reason": "sessionEnd",
    "prompt": "userPromptSubmitted",
}


def _mcp_name(tool: str) -> str:
    """Return an MCP tool's name without its server's, or "" for another tool.

    An MCP tool is named SERVER-TOOL, and either half may hold dashes of its own.
    """
    if "-" not in tool:
        return tool if tool.startswith("mcp_") else ""
    last = tool.rpartition("-")[2]
    return tool.partition("-")[2] if last.isalpha() and last.islower() else last


class CopilotAdapter(Adapter):
    name = "copilot"
    hooks_file = ".github/hooks/guards.json"
    tools = ToolTable(
        edit=names(
            "create Write edit Edit apply_patch str_replace_editor create_file replace_string_in_file "
            "multi_replace_string_in_file insert_edit_into_file edit_notebook_file"
        ),
        read=names("view Read read_file"),
        search=names("grep rg Grep grep_search"),
        shell=names("bash Bash powershell run_in_terminal"),
        delegate=names("task Task Agent"),
        harmless=names(
            "glob Glob web_fetch WebFetch web_search WebSearch ask_user AskUserQuestion update_todo TodoWrite skill "
            "report_intent task_complete exit_plan_mode store_memory sql read_bash list_bash stop_bash read_agent "
            "write_agent list_agents session_store_sql fetch_copilot_cli_documentation "
            "file_search semantic_search list_dir get_errors get_terminal_output manage_todo_list fetch_webpage"
        ),
        path_keys=names("path filePath file_path"),
        agent_keys=names("agent_type subagent_type"),
        mcp_name=_mcp_name,
    )

    def read(self, payload: Payload, arguments: list[str], invocation: Invocation) -> Event | None:
        name = _event_name(payload, arguments)
        origin = Origin(
            self.name,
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
                return events.BeforeCall(origin, self._call(origin, payload))
            case "posttooluse" | "posttoolusefailure":
                call = self._call(origin, payload)
                is_still_running = call.kind is ToolKind.SHELL and _is_in_background(_tool_input(payload))
                return events.AfterCall(origin, call, is_still_running, duration_of(payload), payload.get("toolResult"))
            case "sessionstart" | "subagentstart":
                return events.SessionStart(origin, start_reason(payload))
            case "userpromptsubmitted" | "userpromptsubmit":
                return events.NewPrompt(origin)
            case "precompact":
                return events.ContextCompacted(origin)
            case "agentstop" | "stop" | "subagentstop":
                return events.TurnEnd(origin, bool(payload.get("stop_hook_active")))
            case "sessionend":
                return events.SessionEnd(origin)
        return None

    def _call(self, origin: Origin, payload: Payload) -> ToolCall:
        tool = required_text(payload, "toolName", "tool_name")
        given = _tool_input(payload)
        call_id = optional_text(payload, "tool_use_id") or derive_call_id(origin.agent_id + tool, given)
        if tool == "str_replace_editor" and given.get("command") == "view":
            return ToolCall(call_id, tool, ToolKind.READ, reads=(required_text(given, *self.tools.path_keys),))
        if tool in self.tools.edit:
            return ToolCall(call_id, tool, ToolKind.EDIT, tuple(self._edits(given)))
        return self.tools.parse(call_id, tool, given)

    def _edits(self, given: Any) -> list[FileEdit]:
        """Read a tool's input as file edits.

        The tool's name does not tell whether its input is a patch, one edit or several.
        """
        if patch := given if isinstance(given, str) else optional_text(given, "input", "patch"):
            return patch_edits(patch)
        return [edit_of(step, *self.tools.path_keys) for step in given.get("replacements") or [given]]

    def render(self, event: Event, answer: HookAnswer) -> Reply:
        if answer.refusal:
            return _refusal(event.origin.event_name, answer.refusal)
        if isinstance(event, events.TurnEnd):
            return json_reply({"decision": "block", "reason": answer.alarm} if answer.alarm else {})
        if answer.masked_output:
            return json_reply({"modifiedResult": answer.masked_output, "additionalContext": answer.text})
        return _in_both_forms(event.origin.event_name, additionalContext=answer.text) if answer.text else Reply()

    def fail(self, payload: Payload, arguments: list[str], message: str) -> Reply:
        name = _event_name(payload, arguments)
        if name.lower() != "pretooluse" or optional_text(payload, "toolName", "tool_name") in self.tools.read_only:
            return Reply(stderr=message)
        return _refusal(name, message)._replace(stderr=message)


def _event_name(payload: Payload, arguments: list[str]) -> str:
    given = optional_text(payload, "hook_event_name", "hookEventName") or first_text(arguments)
    return given or next((name for field, name in _EVENT_BY_FIELD.items() if field in payload), "preToolUse")


def _tool_input(payload: Payload) -> Any:
    """Return the tool's input, which comes as an object, the same as JSON text, or a bare patch."""
    given = payload.get("toolArgs", payload.get("tool_input"))
    if isinstance(given, str) and given.lstrip().startswith("{"):
        return json.loads(given)
    return given


def _is_in_background(given: dict[str, Any]) -> bool:
    return given.get("mode") == "async" or given.get("detach") is True or given.get("isBackground") is True


def _refusal(event_name: str, reason: str) -> Reply:
    return _in_both_forms(event_name, permissionDecision="deny", permissionDecisionReason=reason)


def _in_both_forms(event_name: str, **fields: str) -> Reply:
    """Return a reply with the fields both flat and nested.

    The CLI reads the flat form. VS Code, whose events begin with a capital, reads the nested one.
    """
    return json_reply(fields | (specific_output(event_name, **fields) if event_name[0].isupper() else {}))


adapter = CopilotAdapter()
