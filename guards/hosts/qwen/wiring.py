"""Registers Guards with Qwen Code."""

from __future__ import annotations

from pathlib import Path

from guards.hosts.wiring import Finding, Level, Wiring
from guards.system import jsonc
from guards.system.invocation import Invocation


class QwenWiring(Wiring):
    name = "qwen"
    title = "Qwen Code"
    signs = (".qwen", "QWEN.md")
    trust_step = "Qwen runs these hooks only when started at the root and, if folder trust is on, in a trusted folder."
    other_events = (*Wiring.other_events, "PostToolBatch")

    def check_settings(self, root: Path, invocation: Invocation) -> list[Finding]:
        for folder in (root, Path(invocation.home)):
            if jsonc.read(path := folder / ".qwen/settings.json").get("disableAllHooks"):
                return [Finding(Level.RED, f"{path} sets disableAllHooks. Remove that key.")]
        return super().check_settings(root, invocation)


wiring = QwenWiring()
