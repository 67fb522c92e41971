"""The starter's `roles`: agents that commit without hooks, and agents that are not meant to write."""

from __future__ import annotations

import re
from typing import Any

from guards.core import roles
from guards.install.yaml_writer import Commented
from guards.policy.agent_definitions import AgentDefinition

# Coding agents only. Dependabot and Renovate change lockfiles and workflows by design, so listing them would turn their
# pull requests red. Copilot's other address marks a review suggestion that a person applied.
_AGENT_AUTHORS = [
    "noreply@anthropic.com",
    "claude[bot]",
    "codex@openai.com",
    "noreply@openai.com",
    "198982749+Copilot@users.noreply.github.com",
    "223556219+Copilot@users.noreply.github.com",
    "copilot@github.com",
    "cursoragent@cursor.com",
    "cursor[bot]",
    "noreply@opencode.ai",
    "*+devin-ai-integration[bot]@users.noreply.github.com",
    "*+google-labs-jules[bot]@users.noreply.github.com",
    "openhands@all-hands.dev",
    "amp@ampcode.com",
    "*@aider.chat",
]
_BOT = "bot"
# In lower case, of Claude Code, Gemini CLI and Copilot. A reviewer has a shell in order to run git and the tests.
_READING_TOOLS = frozenset(
    """
    read grep glob ls lsp notebookread webfetch websearch todowrite todoread askuserquestion sendmessage
    read_file read_many_files list_directory grep_search search_file_content web_fetch google_web_search
    search web fetch codebase usages problems changes todo
    """.split()
)
_SHELL_TOOLS = frozenset(["bash", "bashoutput", "killshell", "run_shell_command", "execute", "shell"])


def entries(agents: list[AgentDefinition]) -> dict[str, object]:
    """Return the value of `roles`."""
    comment = "In CI, a commit that one of these authored or co-authored is judged as an agent's."
    found: dict[str, object] = {_BOT: Commented(comment, {"authors": _AGENT_AUTHORS})}
    for name in read_only_names(agents):
        found[name] = Commented("Its definition has no tool for editing files.", {"writes": []})
    return found


def read_only_names(agents: list[AgentDefinition]) -> list[str]:
    """Return the agents that have a role of their own, and can edit on no host that defines them."""
    editors = {agent.name for agent in agents if not _is_read_only(agent.fields)}
    return sorted({agent.name for agent in agents} - editors - {_BOT, roles.MAIN, *roles.RESERVED, *roles.HELPERS})


def _is_read_only(fields: dict[str, Any]) -> bool:
    """Whether a definition rules out editing. A tool that is not known, such as an MCP server's, may edit."""
    if fields.get("sandbox_mode") == "read-only" or fields.get("readonly") == "true":  # Codex; Cursor
        return True
    if "memory" in fields:  # Claude Code then adds Write and Edit
        return False
    tools = fields.get("tools")
    if isinstance(tools, dict):  # OpenCode
        return tools.get("write") == tools.get("edit") == "false"
    if {"write", "edit"} <= _tool_names(fields.get("disallowedTools")):
        return True
    besides_shell = _tool_names(tools) - _SHELL_TOOLS  # an agent with nothing but a shell does its work there
    return bool(besides_shell) and besides_shell <= _READING_TOOLS


def _tool_names(value: object) -> set[str]:
    """Read a list, or names that commas or spaces separate."""
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return set(re.findall(r"[^\s,]+", text.lower()))
