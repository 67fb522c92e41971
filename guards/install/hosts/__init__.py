"""One module for each agent host, each with a `wiring`."""

from __future__ import annotations

import importlib

from guards.install.hosts.base import Wiring

NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")


def named(name: str) -> Wiring:
    wiring: Wiring = importlib.import_module(f"guards.install.hosts.{name}").wiring
    return wiring
