"""Runs rigs, and stores each one's last report with digests of the files that it tested."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from guards.core.entries import OwnerSource
from guards.core.errors import GuardsError
from guards.core.patterns import Patterns
from guards.shell import named_files
from guards.system import git, state
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.rig import gate, settings
from guards.verification.rig.report import GateReport
from guards.verification.rig.settings import Rig
from guards.verification.specs import results

_TABLE = "reports"


@dataclass(frozen=True)
class _Digests:
    """Digests of what a report tested. The field names are keys of the stored report."""

    digest: str  # of the sources, the oracle and the answers
    setup: str  # of the settings, and of the files that the commands name, even if git ignores them


def run_gates(guarded: GuardedRepo, name: str | None, deep: bool) -> list[GateReport]:
    env = git.environment(guarded.tree.invocation.environ)
    found = []
    for rig in settings.chosen(guarded.policy, name):
        digests = _digests(guarded, rig)
        report = gate.run(rig, deep, results.root_of(guarded), env)
        with state.update_tables(_path(guarded), _TABLE) as tables:
            tables[_TABLE][rig.name] = {**report.as_json(), **asdict(digests)}
        found.append(report)
    return found


def stored(guarded: GuardedRepo, name: str | None) -> list[GateReport]:
    kept = state.read_tables(_path(guarded), _TABLE)[_TABLE]
    found = []
    for rig in settings.chosen(guarded.policy, name):
        try:
            report = GateReport.from_json(kept[rig.name])
            digests = _Digests(kept[rig.name]["digest"], kept[rig.name].get("setup", ""))
        except state.CORRUPTION_ERRORS as error:
            raise GuardsError(f"there is no report of {rig.name} yet. Run `guards rig gate`.") from error
        report.stale = _is_stale(rig, digests, _digests(guarded, rig))
        found.append(report)
    return found


def _path(guarded: GuardedRepo) -> str:
    return guarded.tree.state + "/rigs.json"


def _is_stale(rig: Rig, then: _Digests, now: _Digests) -> bool:
    if then.setup:
        return then != now
    # Guards 0.1 stored no `setup`, and knew neither of these keys.
    return then.digest != now.digest or bool(rig.inputs or rig.tolerance)


def _digests(guarded: GuardedRepo, rig: Rig) -> _Digests:
    root = results.root_of(guarded)
    commands = {"subject": rig.subject, "oracle": rig.oracle, "answers": rig.answers}
    named = [rig.answers]
    for command in (rig.subject, rig.oracle, rig.inputs):
        named += named_files.files_of(command, root)
    choices = {"settings": repr((rig.inputs, rig.tolerance, rig.walk))}
    return _Digests(
        results.digest({**results.contents(root, _sources(guarded, rig)), **commands}),
        results.digest({**results.contents(root, named), **choices}),
    )


def _sources(guarded: GuardedRepo, rig: Rig) -> list[str]:
    present = [path for path in results.every_file(guarded) if "__pycache__/" not in path]
    sources = list(filter(Patterns(list(rig.paths)).matches, present))
    if not sources:  # with a typing error in `paths`, the report would stay fresh for ever
        return present
    for path in present:
        owner = guarded.policy.owner_of(path)
        if owner and owner.basis is OwnerSource.RIG:
            sources.append(path)
    return sources
