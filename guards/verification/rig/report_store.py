"""Runs rigs, and stores each one's last report with digests of the files that it tested."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass, replace

from guards.core.entries import OwnerSource
from guards.core.errors import GuardsError
from guards.core.patterns import Patterns
from guards.session import visibility
from guards.shell import named_files
from guards.system import git, state
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.rig import gate, settings
from guards.verification.rig.report import GateReport
from guards.verification.rig.settings import Rig
from guards.verification.specs import results
from guards.verification.specs.outcome import PASS
from guards.verification.specs.tree_contents import TreeContents

_TABLE = "reports"


@dataclass(frozen=True)
class _Digests:
    """Digests of what a report tested. The field names are keys of the stored report."""

    digest: str  # of the sources, the oracle and the answers
    setup: str  # of the settings, and of the files that the commands name, even if git ignores them


def run_gates(repo: GuardedRepo, name: str | None, deep: bool, seed: int | None = None) -> list[GateReport]:
    """Run the named rig, or each, and store its report. `seed` overrides the map's."""
    env = git.environment(repo.tree.invocation.environ)
    is_hidden = visibility.hidden_from_caller(repo)
    found = []
    for rig in settings.chosen(repo.policy, name):
        digests = _digests(repo, rig, results.version_of(repo))
        seeded = rig if seed is None else replace(rig, walk=replace(rig.walk, seed=seed))
        report = gate.run(seeded, deep, results.root_of(repo), env)
        with state.update_tables(_path(repo), _TABLE) as tables:
            tables[_TABLE][rig.name] = {**report.as_json(), **asdict(digests)}
        found.append(visible_part(rig, report, is_hidden))
    return found


def stored(repo: GuardedRepo, name: str | None) -> list[GateReport]:
    """Return the last report of the named rig, or of each."""
    is_hidden = visibility.hidden_from_caller(repo)
    found = []
    for rig in settings.chosen(repo.policy, name):
        report = last_report(repo, rig, results.version_of(repo))
        if report is None:
            raise GuardsError(f"there is no report of {rig.name} yet. Run `guards rig gate`.")
        found.append(visible_part(rig, report, is_hidden))
    return found


def visible_part(rig: Rig, report: GateReport, is_hidden: visibility.IsHidden) -> GateReport:
    """Return the report, without the states and values of its mismatches if they may come from a hidden file."""
    hidden = [path for path in (rig.answers, rig.known) if path and is_hidden(os.path.normpath(path))]
    if not hidden or report.outcome is PASS:
        return report
    reason = f"the details are left out, as `readers` hides {hidden[0]}"
    return replace(report, reason=reason, mismatching=[], mismatch=None)


def last_report(repo: GuardedRepo, rig: Rig, version: TreeContents) -> GateReport | None:
    """Return the rig's last report, marked as stale unless it tested the content of `version`."""
    try:
        entry = state.read_tables(_path(repo), _TABLE)[_TABLE][rig.name]
        report = GateReport.from_json(entry)
        digests = _Digests(entry["digest"], entry.get("setup", ""))
    except state.CORRUPTION_ERRORS:
        return None
    report.stale = _is_stale(rig, digests, _digests(repo, rig, version))
    return report


def differing_from_disk(repo: GuardedRepo, rig: Rig, version: TreeContents) -> list[str]:
    """Return the rig's files in which `version` differs from the work tree."""
    return version.differing_from_disk([*_sources(repo, rig, version), *_named_files(rig, version)])


def _path(repo: GuardedRepo) -> str:
    return repo.tree.state + "/rigs.json"


def _is_stale(rig: Rig, then: _Digests, now: _Digests) -> bool:
    if then.setup:
        return then != now
    # Guards 0.1 stored no `setup`, and knew neither of these keys.
    return then.digest != now.digest or bool(rig.inputs or rig.tolerance)


def _digests(repo: GuardedRepo, rig: Rig, version: TreeContents) -> _Digests:
    commands = {"subject": rig.subject, "oracle": rig.oracle, "answers": rig.answers}
    # Stored digests depend on this exact text.
    walk = f"Walk(seed={rig.walk.seed}, steps={rig.walk.steps}, depth={rig.walk.depth})"
    choices = {"settings": f"({rig.inputs!r}, {rig.tolerance!r}, {walk})"}
    return _Digests(
        results.digest({**version.contents(_sources(repo, rig, version)), **commands}),
        results.digest({**version.contents(_named_files(rig, version)), **choices}),
    )


def _named_files(rig: Rig, version: TreeContents) -> list[str]:
    named = [path for path in (rig.answers, rig.known) if path]
    for command in (rig.subject, rig.oracle, rig.inputs):
        named += named_files.files_of(command, version.git.root)
    return named


def _sources(repo: GuardedRepo, rig: Rig, version: TreeContents) -> list[str]:
    present = [path for path in version.paths if "__pycache__/" not in path]
    sources = list(filter(Patterns(list(rig.paths)).matches, present))
    if not sources:  # with a typing error in `paths`, the report would stay fresh for ever
        return present
    bound = [binding.paths for binding in repo.policy.bindings if rig.name in binding.rigs]
    for path in present:
        owner = repo.policy.owner_of(path)
        if (owner and owner.source is OwnerSource.RIG) or any(paths.matches(path) for paths in bound):
            sources.append(path)
    return sources
