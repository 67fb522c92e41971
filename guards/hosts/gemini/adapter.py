"""Gemini CLI's payloads. It drops context before a tool, rewrites paths after the hook, and turns git's hooks off."""

from __future__ import annotations

import os
from typing import Any
from urllib.parse import unquote

from guards.core.shown import Shown
from guards.hosts.adapter import Reply, json_reply
from guards.hosts.claude_schema import ClaudeSchemaAdapter
from guards.hosts.payloads import Payload, derive_call_id, optional_text
from guards.hosts.tools import ToolTable, names
from guards.session.event import Capabilities, ToolCall, ToolKind
from guards.system.git import Git, split_nul
from guards.system.invocation import Invocation


class GeminiAdapter(ClaudeSchemaAdapter):
    name = "gemini"
    hooks_file = ".gemini/settings.json"
    capabilities = Capabilities(takes_context_before_call=False, runs_git_hooks=False, masks_output=True)
    event_names = {
        "BeforeTool": "PreToolUse",
        "AfterTool": "PostToolUse",
        "BeforeAgent": "UserPromptSubmit",
        "AfterAgent": "Stop",
    }
    field_names = {"cwd": "project"}
    block_decision = "deny"
    tools = ToolTable(
        edit=names("write_file replace"),
        read=names("read_file"),
        search=names("grep_search search_file_content"),
        shell=names("run_shell_command"),
        delegate=names("invoke_agent"),
        harmless=names(
            "read_many_files glob list_directory google_web_search web_fetch write_todos update_topic ask_user "
            "activate_skill enter_plan_mode exit_plan_mode complete_task get_internal_docs list_background_processes "
            "read_background_output list_mcp_resources read_mcp_resource"
        ),
        path_keys=names("file_path absolute_path"),
        directory_keys=names("dir_path"),
        agent_keys=names("agent_name"),
        mcp_name=lambda tool: tool.split("_", 2)[-1] if tool.startswith("mcp_") else "",
    )

    def call(self, payload: Payload, invocation: Invocation) -> ToolCall:
        tool = optional_text(payload, "tool_name")
        given: Any = payload.get("tool_input")
        call_id = derive_call_id(tool, optional_text(given, "command", "content", "new_string") or given)
        call = self.tools.parse(call_id, tool, given)
        if tool == "read_many_files":
            return call._replace(kind=ToolKind.READ, shown=tuple(map(Shown, given.get("include") or ())))
        if call.kind is ToolKind.EDIT:
            [edit] = call.edits
            paths = _possible_paths(tool, edit.path, invocation.absolute(optional_text(payload, "cwd")), invocation)
            return call._replace(edits=tuple(edit._replace(path=path) for path in paths))
        return call

    def output(self, payload: Payload) -> object:
        return optional_text(payload.get("tool_response"), "llmContent")

    def refusal(self, reason: str) -> Reply:
        return json_reply(self.block(reason))


def _possible_paths(tool: str, path: str, cwd: str, invocation: Invocation) -> list[str]:
    """Return every file that Gemini may make of a path: it drops `@`, decodes `%20`, and searches for a missing one."""
    paths = [path, path.replace("\0", "").removeprefix("@")]
    paths += [unquote(each) for each in paths]
    if tool == "replace" and not any(os.path.exists(os.path.join(cwd, each)) for each in paths):
        git = Git(cwd, invocation.environ)
        listing = split_nul(git.run("ls-files", "-z", "--cached", "--others", "--exclude-standard").out)
        endings = tuple("/" + os.path.normpath(each) for each in paths)
        paths = [each for each in listing if each.endswith(endings)] or paths
    return list(dict.fromkeys(paths))


adapter = GeminiAdapter()
