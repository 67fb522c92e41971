"""Counts the violations in a range of commits by the map's line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from guards.core.entries import MapLocation, Severity
from guards.core.policy import Policy
from guards.core.verdict import Guard, Violation


class Effect(StrEnum):
    """What a line of the map does to a commit, the most severe first."""

    REFUSE = "refuse"
    ASK = "ask"
    WARN = "warn"
    UNJUDGED = "unjudged"  # it depends on the command that wrote the file, which history does not show


ViolationsByEffect = dict[Effect, list[Violation]]


class Total(NamedTuple):
    location: MapLocation
    effect: Effect
    commits: int
    paths: list[str]  # the most often changed first

    def as_json(self) -> dict[str, object]:
        return {
            "file": self.location.file,
            "line": self.location.line,
            "action": self.effect,
            "commits": self.commits,
            "files": len(self.paths),
        }


def in_ci(violations: Iterable[Violation]) -> ViolationsByEffect:
    """Group violations by their effect in CI."""
    found: ViolationsByEffect = {effect: [] for effect in Effect}
    for violation in violations:
        found[Effect(violation.severity)].append(violation)
    return found


def in_sessions(policy: Policy, violations: Iterable[Violation]) -> ViolationsByEffect:
    """Group violations by their effect in a live session, which unlike CI can ask and sees commands."""
    found: ViolationsByEffect = {effect: [] for effect in Effect}
    for violation in violations:
        found[_effect_in_session(policy, violation)].append(violation)
    return found


def _effect_in_session(policy: Policy, violation: Violation) -> Effect:
    if violation.refused_without_prompt:
        return Effect.ASK
    if violation.guard is Guard.OWNERSHIP and violation.severity is Severity.WARN:
        owner = policy.owner_of(violation.tree_path)
        if owner and owner.via and owner.others is not Severity.WARN:
            return Effect.UNJUDGED
    return Effect(violation.severity)


def by_line(effects: ViolationsByEffect) -> list[Total]:
    """Return the totals, the most severe first, and then by number of commits."""
    found = []
    for effect, violations in effects.items():
        groups: dict[MapLocation, list[Violation]] = {}
        for violation in violations:
            groups.setdefault(violation.location or MapLocation(), []).append(violation)
        totals = [_total(location, effect, group) for location, group in groups.items()]
        found += sorted(totals, key=lambda total: -total.commits)
    return found


def _total(location: MapLocation, effect: Effect, violations: list[Violation]) -> Total:
    paths = [path for path, _ in Counter(each.path for each in violations).most_common()]
    return Total(location, effect, len({each.commit for each in violations}), paths)


def commits_by_effect(effects: ViolationsByEffect) -> Counter[Effect]:
    """Count each commit once, under its most severe effect."""
    most_severe: dict[str, Effect] = {}
    for effect, violations in effects.items():
        for violation in violations:
            most_severe.setdefault(violation.commit, effect)
    return Counter(most_severe.values())
