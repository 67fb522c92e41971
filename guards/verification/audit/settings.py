"""Reads the map's `audit` settings, with their defaults."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from guards.core.policy import Policy

DEFAULT_GROUPS = {
    "structure": ["one source of truth", "fixes at the root", "parity between fronts"],
    "input": ["fenced input"],
    "honesty": ["dead code", "comments that lie", "checks that cannot fail"],
}


@dataclass(frozen=True)
class AuditSettings:
    groups: Mapping[str, Sequence[str]]  # each finder's dimensions
    parallel: int
    budget: float
    timeout: float
    agent_command: str | None


def of(policy: Policy, parallel: int | None, budget: float | None) -> AuditSettings:
    """Return the audit settings. Arguments that are given override the map."""
    entry = policy.verification.get("audit", {})
    return AuditSettings(
        groups=entry.get("groups") or DEFAULT_GROUPS,
        parallel=parallel or entry.get("parallel", 3),
        budget=entry.get("budget_usd", 10) if budget is None else budget,
        timeout=entry.get("timeout", 900),
        agent_command=policy.verification.get("agent_command"),
    )
