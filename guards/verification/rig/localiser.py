"""Descends into the branch on which subject and oracle differ, down to the exact state and the step or field."""

from __future__ import annotations

from dataclasses import dataclass, replace

from guards.verification.rig import values
from guards.verification.rig.protocol import Answer, Speaker
from guards.verification.rig.report import Level, Mismatch, NextStates
from guards.verification.rig.values import Json

_MOST_DIFFERENCES = 8


@dataclass(frozen=True)
class Pair:
    subject: Speaker
    oracle: Speaker
    tolerance: float


def localise(pair: Pair, state: Json, depth: int, ours: Answer, theirs: Answer) -> Mismatch:
    """For two answers that differ. They are not asked for again, since a subject with a memory may change its mind."""
    trail: list[Level] = []
    while True:
        level = Level(state, depth, ours.total, theirs.total)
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


def _branch_to_follow(ours: Answer, theirs: Answer) -> str | None:
    if ours.counts.keys() != theirs.counts.keys():
        return None
    return min((name for name in ours.counts if ours.counts[name] != theirs.counts[name]), default=None)


def _at_the_state(pair: Pair, trail: list[Level], ours: Answer, theirs: Answer) -> Mismatch:
    missing = sorted(theirs.counts.keys() - ours.counts)
    extra = sorted(ours.counts.keys() - theirs.counts)
    found = Mismatch(trail, trail[-1].state, missing, extra)
    if ours.has_value and theirs.has_value:
        return _with_differences(found, ours.value, theirs.value, pair.tolerance)
    return found


def at_the_step(pair: Pair, trail: list[Level], state: Json, branch: str, after: NextStates) -> Mismatch:
    """The subject goes wrong in taking the step."""
    found = Mismatch(trail, state, step=branch, after=after)
    return _with_differences(found, after.subject, after.oracle, pair.tolerance)


def _with_differences(found: Mismatch, ours: Json, theirs: Json, tolerance: float) -> Mismatch:
    differences = list(values.differences(ours, theirs, tolerance))
    return replace(found, differences=differences[:_MOST_DIFFERENCES], differing=len(differences))
