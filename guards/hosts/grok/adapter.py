"""Grok Build's payloads, which have most fields in both camelCase and Claude Code's spelling."""

from __future__ import annotations

import glob
import os

from guards.hosts.claude_schema import ClaudeSchemaAdapter
from guards.hosts.payloads import Payload, optional_text
from guards.hosts.tools import ToolTable, names
from guards.session.event import Capabilities, Origin, ToolCall, ToolKind
from guards.system.invocation import Invocation


class GrokAdapter(ClaudeSchemaAdapter):
    name = "grok"
    hooks_file = ".grok/hooks/guards.json"
    capabilities = Capabilities(takes_context_at_start=False)
    field_names = {
        "subagentId": "agent_id",
        "subagentType": "agent_type",
        "stopHookActive": "stop_hook_active",
        "durationMs": "duration_ms",
    }
    tools = ToolTable(
        edit=names("write search_replace"),
        read=names("read_file"),
        search=names("grep"),
        shell=names("run_terminal_command monitor"),
        delegate=names("spawn_subagent"),
        harmless=names(
            "list_dir lsp web_fetch web_search search_tool todo_write ask_user_question enter_plan_mode "
            "exit_plan_mode get_command_or_subagent_output kill_command_or_subagent scheduler_list scheduler_delete"
        ),
        path_keys=names("file_path target_file"),
        default_agent="general-purpose",
        mcp_name=lambda tool: tool.partition("__")[2],
    )

    def ignores(self, payload: Payload) -> bool:
        """Whether this is a subagent's prompt or end, or the Stop after a session's end.

        Grok runs a subagent as a session of its own.
        """
        event = self.event_name(payload)
        if event == "Stop":
            return payload.get("reason") in ("shutdown", "channel_closed")
        return "agent_type" in payload and event in ("UserPromptSubmit", "SessionEnd")

    def origin(self, payload: Payload, invocation: Invocation) -> Origin:
        origin = super().origin(payload, invocation)
        if origin.agent_type == "plan":  # the built-in helper that Claude Code spells Plan
            origin = origin._replace(agent_type="Plan")
        if not origin.agent_type or origin.event_name == "SubagentStart":
            return origin
        return origin._replace(session=_parent_session(origin), agent_id=origin.session)

    def call(self, payload: Payload, invocation: Invocation) -> ToolCall:
        """Read the tool call.

        Input over 128 KB arrives cut off, so only the check after the call can tell what it wrote.
        """
        if payload.get("toolInputTruncated") is True:
            return ToolCall(optional_text(payload, "tool_use_id"), payload["tool_name"], ToolKind.UNKNOWN)
        return super().call(payload, invocation)


def _parent_session(origin: Origin) -> str:
    """Return the session that started a subagent.

    No payload names it, but Grok keeps PROJECT/PARENT/subagents/CHILD beside PROJECT/CHILD/updates.jsonl.
    """
    project = os.path.dirname(os.path.dirname(origin.transcript_path))
    found = glob.iglob(f"*/subagents/{glob.escape(origin.session)}", root_dir=project) if project else iter(())
    return next(found, origin.session).partition("/")[0]


adapter = GrokAdapter()
