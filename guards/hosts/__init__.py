"""The agent hosts. Each one's `adapter` translates its payloads and our answers, and its `wiring` registers Guards."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `absence` runs on native Windows, where the adapters cannot be imported
    from guards.hosts.adapter import Adapter

NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor", "qwen", "grok")


def load_adapter(name: str) -> Adapter:
    adapter: Adapter = importlib.import_module(f"guards.hosts.{name}.adapter").adapter
    return adapter
