"""Registers Guards with Gemini CLI."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from guards.hosts.launch import Launch
from guards.hosts.wiring import TIMEOUT_SECONDS, Finding, Level, Wiring
from guards.system import jsonc
from guards.system.invocation import Invocation

_SETTINGS = ".gemini/settings.json"


class GeminiWiring(Wiring):
    name = "gemini"
    title = "Gemini CLI"
    signs = (".gemini", "GEMINI.md")
    trust_step = "Gemini runs these hooks only in a trusted folder, started at the root, and not under --skip-trust."
    runs_git_hooks = False
    before_event = "BeforeTool"
    after_events = ("AfterTool",)
    other_events = ("BeforeAgent", "AfterAgent", "SessionEnd")

    def handler(self, launch: Launch, event: str, is_strict: bool) -> dict[str, Any]:
        return super().handler(launch, event, is_strict) | {"timeout": TIMEOUT_SECONDS * 1000}  # in milliseconds

    def check_settings(self, root: Path, invocation: Invocation) -> list[Finding]:
        for path in (root / _SETTINGS, Path(invocation.home) / _SETTINGS):
            switches = jsonc.read(path).get("hooksConfig") or {}
            if switches.get("enabled") is False or "guards" in str(switches.get("disabled")):
                return [Finding(Level.RED, f"{path} switches the hooks off under hooksConfig. Remove that.")]
        trusted = jsonc.read(Path(invocation.home) / ".gemini/trustedFolders.json")
        if any(trusted.get(str(folder)) == "TRUST_FOLDER" for folder in (root, *root.parents)):
            return [Finding(Level.OK, "Gemini trusts this folder. Start it at the root.")]
        return [Finding(Level.NOTE, self.trust_step)]


wiring = GeminiWiring()
