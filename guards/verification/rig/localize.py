"""Narrows a mismatch between subject and oracle down to one state and its step or field."""

from __future__ import annotations

from dataclasses import dataclass, replace

from guards.verification.rig import values
from guards.verification.rig.protocol import RigAdapter, RigAnswer
from guards.verification.rig.report import Mismatch, NextStates, TrailLevel
from guards.verification.rig.values import Json

MAX_DIFFERENCES = 8


@dataclass(frozen=True)
class AdapterPair:
    subject: RigAdapter
    oracle: RigAdapter
    tolerance: float


def find_mismatch(pair: AdapterPair, state: Json, depth: int, ours: RigAnswer, theirs: RigAnswer) -> Mismatch:
    """Follow the differing branch of two answers. They are passed in, since a stateful subject may not repeat them."""
    trail: list[TrailLevel] = []
    while True:
        level = TrailLevel(state, depth, ours.total, theirs.total)
        branch = _branch_to_follow(ours, theirs)
        if branch is None:
            return _at_the_state(pair, [*trail, level], ours, theirs)
        trail.append(
            replace(level, branch=branch, branch_subject=ours.counts[branch], branch_oracle=theirs.counts[branch])
        )
        if depth == 1:
            return Mismatch(trail, state, step=branch)
        reached = pair.oracle.after(state, branch)
        depth -= 1
        ours = pair.subject.counts(reached, depth)
        theirs = pair.oracle.counts(reached, depth)
        if ours.agrees(theirs, pair.tolerance):
            after = NextStates(pair.subject.after(state, branch), reached)
            return at_the_step(pair, trail, state, branch, after)
        state = reached


def _branch_to_follow(ours: RigAnswer, theirs: RigAnswer) -> str | None:
    if ours.counts.keys() != theirs.counts.keys():
        return None
    return min((name for name in ours.counts if ours.counts[name] != theirs.counts[name]), default=None)


def _at_the_state(pair: AdapterPair, trail: list[TrailLevel], ours: RigAnswer, theirs: RigAnswer) -> Mismatch:
    missing = sorted(theirs.counts.keys() - ours.counts)
    extra = sorted(ours.counts.keys() - theirs.counts)
    found = Mismatch(trail, trail[-1].state, missing, extra)
    if ours.has_value and theirs.has_value:
        return _with_differences(found, ours.value, theirs.value, pair.tolerance)
    return found


def at_the_step(pair: AdapterPair, trail: list[TrailLevel], state: Json, branch: str, after: NextStates) -> Mismatch:
    """Describe a mismatch in which the subject computes a wrong next state."""
    found = Mismatch(trail, state, step=branch, after=after)
    return _with_differences(found, after.subject, after.oracle, pair.tolerance)


def _with_differences(found: Mismatch, ours: Json, theirs: Json, tolerance: float) -> Mismatch:
    differences = list(values.differences(ours, theirs, tolerance))
    return replace(found, differences=differences[:MAX_DIFFERENCES], differing=len(differences))
