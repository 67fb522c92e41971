"""For each agent host, `payloads` translates its events and our answers, and `wiring` registers Guards."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:  # `absence` runs on native Windows, where the adapters cannot be imported
    from guards.hosts.payloads import Host

NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")


def payloads_of(name: str) -> Host:
    return cast("Host", importlib.import_module(f"guards.hosts.{name}.payloads"))
