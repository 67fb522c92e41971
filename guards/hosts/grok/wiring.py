"""Registers Guards with Grok Build. Without this, Grok is guarded through Claude Code's hooks, if those are there."""

from __future__ import annotations

from guards.hosts.wiring import Wiring


class GrokWiring(Wiring):
    name = "grok"
    title = "Grok Build"
    signs = (".grok",)
    trust_step = "Grok skips these hooks, silently, until you trust this folder with /hooks-trust."
    has_lookahead = False


wiring = GrokWiring()
