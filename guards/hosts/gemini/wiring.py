"""Gemini CLI."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from guards.hosts import jsonc
from guards.hosts.launch import Launch
from guards.hosts.wiring import TIMEOUT_SECONDS, Entries, Finding, Level, OwnFile, Wiring, group
from guards.system.invocation import Invocation

_SETTINGS = ".gemini/settings.json"
_WRITING = "(write_file|replace|run_shell_command|invoke_agent|mcp_.*)$"


class Gemini(Wiring):
    name = "gemini"
    title = "Gemini CLI"
    runs_git_hooks = False
    signs = (".gemini", "GEMINI.md")
    before_event = "BeforeTool"
    prompt_event = "BeforeAgent"
    write_tool = "write_file"
    trust_step = "Gemini runs these hooks only in a trusted folder, started at the root, and not under --skip-trust."

    def parts(self, launch: Launch) -> list[Entries | OwnFile]:
        lenient = launch.lenient(self.name)
        options = {"timeout": TIMEOUT_SECONDS * 1000}
        greeting = launch.lenient(self.name, if_absent=json.dumps({"systemMessage": launch.notice}))
        before = [(launch.strict(self.name), f"^{_WRITING}"), (lenient, f"^(?!{_WRITING})")]
        others = (self.prompt_event, "AfterTool", "AfterAgent", "SessionEnd")
        events = {
            "BeforeTool": [group(command, matcher, **options) for command, matcher in before],
            "SessionStart": [group(greeting, "", **options)],
            **{event: [group(lenient, "", **options)] for event in others},
        }
        return [Entries(_SETTINGS, events)]

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        call = {"tool_name": "write_file", "tool_input": {"file_path": str(target), "content": "\n"}}
        return {"hook_event_name": "BeforeTool", "session_id": agent, "cwd": str(root), **call}

    def findings(self, root: Path, invocation: Invocation) -> list[Finding]:
        for path in (root / _SETTINGS, Path(invocation.home) / _SETTINGS):
            switches = jsonc.read(path).get("hooksConfig") or {}
            if switches.get("enabled") is False or "guards" in str(switches.get("disabled")):
                return [Finding(Level.RED, f"{path} switches the hooks off under hooksConfig. Remove that.")]
        trusted = jsonc.read(Path(invocation.home) / ".gemini/trustedFolders.json")
        if any(trusted.get(str(folder)) == "TRUST_FOLDER" for folder in (root, *root.parents)):
            return [Finding(Level.OK, "Gemini trusts this folder. Start it at the root.")]
        return [Finding(Level.NOTE, self.trust_step)]


wiring = Gemini()
