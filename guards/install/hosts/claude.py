"""Claude Code."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from guards.install import jsonc
from guards.install.hosts.base import TIMEOUT_SECONDS, Entries, Finding, OwnFile, Wiring
from guards.install.launch import Launch

LOCAL = ".claude/settings.local.json"
SHARED = ".claude/settings.json"

_WRITING = "(Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor|Agent|Task|mcp__.*)$"
_PLAIN_EVENTS = "PostToolBatch UserPromptSubmit SubagentStart Stop SubagentStop SessionEnd InstructionsLoaded".split()


def events(strict: str, lenient: str, greeting: str) -> dict[str, list[dict[str, Any]]]:
    """Every event that the adapter wants. No tool matches two entries."""
    return {
        "PreToolUse": [_group(strict, f"^{_WRITING}", onFailure="block"), _group(lenient, f"^(?!{_WRITING})")],
        "PostToolUse": [_group(lenient, f"^{_WRITING}")],
        "PostToolUseFailure": [_group(lenient, f"^{_WRITING}")],
        "SessionStart": [_group(greeting)],
        **{event: [_group(lenient)] for event in _PLAIN_EVENTS},
    }


def _group(command: str, matcher: str = "", **options: str) -> dict[str, Any]:
    handler = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, **options}
    return {**({"matcher": matcher} if matcher else {}), "hooks": [handler]}


class Claude(Wiring):
    name = "claude"
    title = "Claude Code"
    signs = (".claude", "CLAUDE.md", "CLAUDE.local.md")

    def parts(self, launch: Launch) -> list[Entries | OwnFile]:
        greeting = launch.lenient(self.name, if_absent=json.dumps({"systemMessage": launch.notice}))
        wanted = events(launch.strict(self.name), launch.lenient(self.name), greeting)
        return [Entries(SHARED if launch.shared else LOCAL, wanted)]

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        return {
            "hook_event_name": "PreToolUse",
            "session_id": "guards-doctor",
            "cwd": str(root),
            "permission_mode": "default",
            "agent_id": "guards-doctor",
            "agent_type": agent,
            "tool_name": "Write",
            "tool_use_id": "guards-doctor",
            "tool_input": {"file_path": str(target), "content": "\n"},
        }

    def findings(self, root: Path) -> list[Finding]:
        user = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"
        for path in (root / LOCAL, root / SHARED, user):
            if (switch := jsonc.read(path).get("disableAllHooks")) is not None:
                return [Finding("red", f"{path} sets disableAllHooks. Remove that key.")] if switch else []
        return []


wiring = Claude()
