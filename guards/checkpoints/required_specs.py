"""Finds the specs and rigs that a change requires, and which of them are not green."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from guards.core.actions import SpecState, UnmetSpec
from guards.core.entries import DocumentKind, MapLocation
from guards.core.policy import Policy
from guards.core.verdict import Stage
from guards.session import hidden_files
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import results
from guards.verification.specs.outcome import FAIL, UNVERIFIED
from guards.verification.specs.results import SpecStatus
from guards.verification.specs.tree_contents import TreeContents

RIG_PREFIX = "rig:"  # before a rig's name, where specs and rigs share one table


def is_required_at(policy: Policy, stage: Stage) -> bool:
    in_the_map = any(stage in binding.require for binding in policy.bindings)
    return in_the_map or any(stage in document.require for document in policy.documents)


def required(policy: Policy, stage: Stage, paths: Iterable[str]) -> dict[str, MapLocation]:
    """Return the specs and rigs that must be green once `paths` have changed, each with the place that requires it."""
    keys = [policy.key(path) for path in paths]
    found: dict[str, MapLocation] = {}
    for binding in policy.bindings:
        if stage in binding.require and any(map(binding.paths.matches_key, keys)):
            found |= dict.fromkeys([*binding.specs, *(RIG_PREFIX + rig for rig in binding.rigs)], binding.location)
    for spec in policy.documents:
        if spec.kind is DocumentKind.SPEC and stage in spec.require:
            bound = results.patterns_of(policy, spec.name)
            if any(patterns.matches_key(key) for patterns in bound for key in keys):
                found.setdefault(spec.name, MapLocation(spec.file))
    return found


def find_unmet(
    repo: GuardedRepo, role: str, requirements: Mapping[str, MapLocation], version: TreeContents | None = None
) -> list[UnmetSpec]:
    """Return the specs and rigs of `requirements` that are not green for `version`, by default the work tree.

    A spec with no runner blocks nothing.
    """
    policy = repo.policy
    version = version or results.version_of(repo)
    known = {each.name for each in policy.documents if each.kind is DocumentKind.SPEC}
    rigs = sorted(name for name in requirements if name.startswith(RIG_PREFIX))
    found = [each for name in rigs for each in _unmet_rig(repo, role, name, requirements[name], version)]
    for status in results.outcomes(repo, sorted(requirements.keys() - rigs), version):
        name = status.name
        if name not in known:
            found.append(UnmetSpec(role, name, SpecState.MISSING, requirements[name]))
        elif status.runs and not status.is_green:
            result = status.result
            reason = result.reason if result and status.is_current else ""
            left_out = results.differing_from_disk(policy, status, version)
            found.append(
                UnmetSpec(
                    role, name, _state(status), requirements[name], reason, _needed_stand(repo, name), tuple(left_out)
                )
            )
    return found


def _unmet_rig(repo: GuardedRepo, role: str, key: str, location: MapLocation, version: TreeContents) -> list[UnmetSpec]:
    from guards.verification.rig import report_store, settings  # slow to import, and few maps require a rig

    unmet = UnmetSpec(role, key.removeprefix(RIG_PREFIX), SpecState.MISSING, location, kind="rig")
    if unmet.name not in repo.policy.verification.get("rigs", {}):
        return [unmet]
    rig = settings.single(repo.policy, unmet.name)
    report = report_store.last_report(repo, rig, version)
    unmet = unmet._replace(left_out=tuple(report_store.differing_from_disk(repo, rig, version)))
    if report is None or report.stale:
        return [unmet._replace(state=SpecState.STALE if report else SpecState.NEVER_RUN)]
    report = report_store.visible_part(rig, report, lambda path: hidden_files.is_withheld(repo, path, role))
    if report.outcome is FAIL:
        return [unmet._replace(state=SpecState.DISPUTED if report.is_disputed else SpecState.RED, reason=report.reason)]
    return [unmet._replace(state=SpecState.UNVERIFIED, reason=report.reason)] if report.outcome is UNVERIFIED else []


def _needed_stand(repo: GuardedRepo, name: str) -> str:
    """Return the first of the spec's `stands`, or "" if it can run here."""
    from guards.verification.specs import spec_files  # it imports YAML and Markdown, which only a refusal needs

    specs = spec_files.named(spec_files.load(results.root_of(repo), repo.policy), [name])
    return next((stand for spec in specs for stand in spec.stands), "")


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
