"""Registers Guards with Copilot CLI."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from guards.hosts.launch import Launch
from guards.hosts.wiring import TIMEOUT_SECONDS, Finding, Level, Wiring
from guards.system import jsonc
from guards.system.invocation import Invocation

_HOOKS = ".github/hooks/guards.json"


class CopilotWiring(Wiring):
    name = "copilot"
    title = "Copilot CLI"
    signs = (
        ".github/copilot-instructions.md",
        ".github/instructions",
        ".github/agents",
        ".github/hooks",
        ".github/copilot",
    )
    trust_step = (
        "Copilot skips these hooks, silently, until this folder is among trustedFolders in ~/.copilot/config.json."
    )
    before_event = "preToolUse"
    after_events = ("postToolUse", "postToolUseFailure")
    start_event = "sessionStart"
    other_events = ("userPromptSubmitted", "subagentStart", "subagentStop", "agentStop", "preCompact", "sessionEnd")
    top_level_keys = {"version": 1}

    def item(self, launch: Launch, event: str, matcher: str = "", is_strict: bool = False) -> dict[str, Any]:
        command = self.command(launch, event, is_strict, event)  # its payloads do not name the event
        handler = {"type": "command", "command": command, "timeoutSec": TIMEOUT_SECONDS}
        return handler | ({"matcher": matcher} if matcher else {})

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        call = {"toolName": "create", "toolArgs": {"path": str(target), "file_text": "\n"}}
        return {"sessionId": agent, "agentType": agent, "cwd": str(root), **call}

    def check_settings(self, root: Path, invocation: Invocation) -> list[Finding]:
        home = Path(invocation.home, ".copilot")
        for path in (root / _HOOKS, root / ".github/copilot/settings.json", home / "settings.json"):
            if jsonc.read(path).get("disableAllHooks"):
                return [Finding(Level.RED, f"{path} sets disableAllHooks. Remove that key.")]
        trusted = jsonc.read(home / "config.json").get("trustedFolders") or []
        if any(str(folder) in trusted for folder in (root, *root.parents)):
            return [Finding(Level.OK, "Copilot trusts this folder.")]
        return [Finding(Level.NOTE, self.trust_step)]


wiring = CopilotWiring()
