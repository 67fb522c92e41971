"""Which specs a change requires, and which of them are not green."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from guards.core.actions import SpecState, UnmetSpec
from guards.core.entries import DocumentKind, MapLocation
from guards.core.policy import Policy
from guards.core.verdict import Stage
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import results
from guards.verification.specs.outcome import FAIL, UNVERIFIED
from guards.verification.specs.results import SpecStatus
from guards.verification.specs.tree_contents import TreeContents


def is_required_at(policy: Policy, stage: Stage) -> bool:
    in_the_map = any(stage in binding.require for binding in policy.bindings)
    return in_the_map or any(stage in document.require for document in policy.documents)


def required(policy: Policy, stage: Stage, paths: Iterable[str]) -> dict[str, MapLocation]:
    """The specs that must be green once `paths` have changed, each with the place that says so."""
    keys = [policy.key(path) for path in paths]
    found: dict[str, MapLocation] = {}
    for binding in policy.bindings:
        if stage in binding.require and any(map(binding.paths.matches_key, keys)):
            found |= dict.fromkeys(binding.specs, binding.place)
    for spec in policy.documents:
        if spec.kind is DocumentKind.SPEC and stage in spec.require:
            bound = results.patterns_of(policy, spec.name)
            if any(patterns.matches_key(key) for patterns in bound for key in keys):
                found.setdefault(spec.name, MapLocation(spec.file))
    return found


def among(
    guarded: GuardedRepo, role: str, places: Mapping[str, MapLocation], version: TreeContents | None = None
) -> list[UnmetSpec]:
    """Those that are not green for `version`, or else for the work tree. One that only reminds holds nothing."""
    policy = guarded.policy
    version = version or results.version_of(guarded)
    known = {each.name for each in policy.documents if each.kind is DocumentKind.SPEC}
    found = []
    for status in results.outcomes(guarded, sorted(places), version):
        name = status.name
        if name not in known:
            found.append(UnmetSpec(role, name, SpecState.MISSING, places[name]))
        elif status.runs and not status.is_green:
            result = status.result
            reason = result.reason if result and status.is_current else ""
            stand = result.stand if result and not result.has_unknown_revision else None
            left_out = results.differing_from_disk(policy, status, version)
            found.append(UnmetSpec(role, name, _state(status), places[name], reason, stand or "", tuple(left_out)))
    return found


def _state(status: SpecStatus) -> SpecState:
    if status.result is None:
        return SpecState.NEVER_RUN
    if status.is_current and status.outcome is FAIL:
        return SpecState.RED
    if status.is_current and status.outcome is UNVERIFIED:
        return SpecState.UNVERIFIED
    if status.result.has_unknown_revision:
        return SpecState.UNKNOWN_REVISION
    return SpecState.STALE
