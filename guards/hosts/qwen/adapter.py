"""Qwen Code's payloads."""

from __future__ import annotations

from guards.hosts.claude_schema import ClaudeSchemaAdapter
from guards.hosts.payloads import Payload
from guards.hosts.tools import ToolTable, names
from guards.session.event import Capabilities, Origin
from guards.system.invocation import Invocation


class QwenAdapter(ClaudeSchemaAdapter):
    name = "qwen"
    hooks_file = ".qwen/settings.json"
    capabilities = Capabilities(takes_context_before_call=False)
    field_names = {"tool_call_id": "tool_use_id"}  # the id by which PostToolBatch lists a call
    tools = ToolTable(
        edit=names("write_file edit notebook_edit"),
        read=names("read_file"),
        search=names("grep_search"),
        shell=names("run_shell_command monitor"),
        delegate=names("agent task"),
        harmless=names(
            "glob list_directory lsp web_fetch web_search tool_search todo_write skill ask_user_question "
            "enter_plan_mode exit_plan_mode enter_worktree list_agents send_message structured_output get_goal "
            "update_goal task_create task_list task_stop task_update cron_list read_mcp_resource"
        ),
        path_keys=names("file_path notebook_path absolute_path"),
        directory_keys=names("directory"),
        default_agent="general-purpose",
    )

    def ignores(self, payload: Payload) -> bool:
        """Whether this is the empty prompt that Qwen submits after every batch of calls."""
        return self.event_name(payload) == "UserPromptSubmit" and not payload.get("prompt")

    def origin(self, payload: Payload, invocation: Invocation) -> Origin:
        """Read the origin, and guess a subagent's type.

        A subagent's calls have only an id, TYPE-CALLID. The type that SubagentStart gave overrides this guess.
        """
        origin = super().origin(payload, invocation)
        return origin._replace(agent_type=origin.agent_type or origin.agent_id.rpartition("-")[0])


adapter = QwenAdapter()
