"""`reminders`: which of them a call triggers."""

from __future__ import annotations

from guards.core import roles
from guards.core.actions import ToolUse
from guards.core.entries import Reminder, Severity
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Guard, Violation
from guards.core.wildcards import wildcard_match


def questions(policy: Policy, checkpoint: Checkpoint, use: ToolUse) -> list[Violation]:
    """Return a question for each triggered reminder that has `ask`."""
    if checkpoint.is_paused or use.role == roles.HUMAN:
        return []
    return [
        Violation(Guard.OWNERSHIP, Severity.ASK, use.role, f"{entry.say or 'Ask first.'} ({entry.location})")
        for entry in triggered(policy, use)
        if entry.asks
    ]


def triggered(policy: Policy, use: ToolUse) -> list[Reminder]:
    return [entry for entry in policy.reminders if _is_triggered(policy, entry, use)]


def _is_triggered(policy: Policy, entry: Reminder, use: ToolUse) -> bool:
    return (
        any(_matches_tool(pattern, use) for pattern in entry.tools)
        or any(program.is_one_of(entry.commands) for program in use.programs)
        or any(policy.covers(entry.paths, path) for path in use.paths)
    )


def _matches_tool(pattern: str, use: ToolUse) -> bool:
    """Match a tool's name. Hosts spell it `mcp__server__tool`, `mcp_server_tool` or `server-tool`."""
    if wildcard_match(pattern, use.tool):
        return True
    if not use.is_mcp or not pattern.startswith("mcp__") or "__" in use.tool:
        return False
    flat_pattern = pattern.removeprefix("mcp__").replace("__", "_").replace("-", "_")
    return wildcard_match(flat_pattern, use.tool.removeprefix("mcp_").replace("-", "_"))
