"""Codex CLI's payloads. Its edits are patches, and an answer with a key that it does not know lets the tool run."""

from __future__ import annotations

from guards.hosts.claude_schema import ClaudeSchemaAdapter
from guards.hosts.payloads import Payload, optional_text
from guards.hosts.tools import ToolTable, names
from guards.session.event import Capabilities, ToolCall
from guards.system.invocation import Invocation


class CodexAdapter(ClaudeSchemaAdapter):
    name = "codex"
    hooks_file = ".codex/hooks.json"
    capabilities = Capabilities(masks_output=True)
    # A patch sent through the shell comes again as a call of its own, and only that one has an after-event.
    field_names = {"parent_tool_use_id": "tool_use_id", "workspace_cwd": "project"}
    project_variable = ""
    tools = ToolTable(
        patch=names("apply_patch"),
        shell=names("Bash"),
        delegate=names("spawn_agent"),
        harmless=names(
            "wait_agent list_agents send_message send_input followup_task resume_agent interrupt_agent close_agent "
            "update_plan view_image web_search tool_search request_user_input request_permissions "
            "wait sleep list_agent_models request_user_input_async send_message_to_user_async "
            "get_goal create_goal update_goal list_mcp_resources list_mcp_resource_templates read_mcp_resource"
        ),
        patch_keys=names("command"),
        trims_patch_paths=False,
        agent_keys=names("agent_type"),
        default_agent="default",
    )

    def call(self, payload: Payload, invocation: Invocation) -> ToolCall:
        """Read the tool call. The tools for subagents have a namespace in front, which differs between models."""
        tool = optional_text(payload, "tool_name")
        if tool.startswith("mcp__"):
            return super().call(payload, invocation)
        bare = next(filter(tool.endswith, (*self.tools.delegate, *self.tools.harmless)), tool)
        return super().call(payload | {"tool_name": bare}, invocation)._replace(tool=tool)


adapter = CodexAdapter()
