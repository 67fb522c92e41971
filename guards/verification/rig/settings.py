"""Reads the map's `rigs`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from guards.core.errors import GuardsError, UsageError
from guards.core.policy import Policy
from guards.policy.problems import did_you_mean


@dataclass(frozen=True)
class WalkSettings:
    seed: int = 1
    steps: int = 200
    depth: int = 2


@dataclass(frozen=True)
class Rig:
    name: str
    subject: str
    oracle: str
    answers: str
    known: str
    inputs: str
    tolerance: float
    paths: tuple[str, ...]
    walk: WalkSettings
    timeout: float


def chosen(policy: Policy, name: str | None) -> list[Rig]:
    """Return the named rig, or all of them."""
    entries = policy.verification.get("rigs", {})
    if not entries:
        raise GuardsError("the map has no `rigs`, so nothing was checked.")
    if name is not None and name not in entries:
        remedy = did_you_mean(name, entries) or f"There are: {', '.join(entries)}"
        raise UsageError(f"no rig is named `{name}`. {remedy}")
    return [_rig(each, entry) for each, entry in entries.items() if name in (None, each)]


def single(policy: Policy, name: str | None) -> Rig:
    rigs = chosen(policy, name)
    if len(rigs) > 1:
        raise UsageError(f"name one of the rigs: {', '.join(rig.name for rig in rigs)}")
    return rigs[0]


def _rig(name: str, entry: Mapping[str, Any]) -> Rig:
    walk = entry.get("walk", {})
    return Rig(
        name=name,
        subject=entry["subject"],
        oracle=entry["oracle"],
        answers=entry["answers"],
        known=entry.get("known", ""),
        inputs=entry.get("inputs", ""),
        tolerance=entry.get("tolerance", 0),
        paths=tuple(entry.get("paths", ())),
        walk=WalkSettings(
            walk.get("seed", WalkSettings.seed),
            walk.get("steps", WalkSettings.steps),
            walk.get("depth", WalkSettings.depth),
        ),
        timeout=entry.get("timeout", 600),
    )
