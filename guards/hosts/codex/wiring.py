"""Registers Guards with Codex CLI."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from guards.core.text import decode
from guards.hosts.launch import Launch
from guards.hosts.wiring import Finding, Level, Wiring
from guards.system import files
from guards.system.invocation import Invocation


class CodexWiring(Wiring):
    name = "codex"
    title = "Codex CLI"
    signs = (".codex",)
    trust_step = "Codex runs no hook until you trust this project, and then each hook under /hooks."
    after_events = ("PostToolUse",)
    other_events = ("UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop")
    has_lookahead = False

    def handler(self, launch: Launch, event: str, is_strict: bool) -> dict[str, Any]:
        no_limit = {"additionalContextLimit": 0} if event == self.before_event else {}  # or long text loses its middle
        return super().handler(launch, event, is_strict) | no_limit

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        patch = f"*** Begin Patch\n*** Add File: {target}\n+\n*** End Patch\n"
        return super().planted(root, target, agent) | {"tool_input": {"command": patch}}

    def check_settings(self, root: Path, invocation: Invocation) -> list[Finding]:
        user = _toml(Path(invocation.environ.get("CODEX_HOME") or Path(invocation.home) / ".codex") / "config.toml")
        if any(each.get("features", {}).get("hooks") is False for each in (user, _toml(root / ".codex/config.toml"))):
            return [Finding(Level.RED, "A Codex config.toml sets `hooks = false` under [features]. Remove that line.")]
        is_trusted = user.get("projects", {}).get(str(root), {}).get("trust_level") == "trusted"
        hooks = user.get("hooks", {}).get("state", {})
        if is_trusted and any(key.startswith(f"{root}/.codex/hooks.json:pre_tool_use") for key in hooks):
            return [Finding(Level.OK, "Codex trusts this project and has a record of its hook.")]
        return [Finding(Level.NOTE, self.trust_step)]


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(files.read(str(path)) or b""))
    except tomllib.TOMLDecodeError:
        return {}


wiring = CodexWiring()
