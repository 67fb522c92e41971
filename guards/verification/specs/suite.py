"""Lists, chooses and runs a repository's specs."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import as_completed
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from guards.core.counts import CheckedCount
from guards.core.errors import OK, RED, UNCHECKED, worst_exit_code
from guards.core.own_files import MAP
from guards.core.text import join_limited
from guards.system import files, git, state, subprocesses
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import catalogue, evidence, prompts, results, runner_files, running, stands, versions
from guards.verification.specs.catalogue import PROMPT, FaultySpecError, Spec
from guards.verification.specs.outcome import EXIT_CODES, FAIL, PASS, UNVERIFIED, Result
from guards.verification.specs.recording import Recording
from guards.verification.specs.runner_files import RunnerFiles
from guards.verification.specs.running import Setting
from guards.verification.specs.stands import Stand

DEFAULT_JOBS = 4
DEFAULT_BUDGET = 10.0  # US dollars, for all the prompt specs of a run
_LONGEST_WAIT_FOR_A_STAND = 3600.0

Progress = Callable[[Result, int, int], None]


@dataclass
class Run:
    census: CheckedCount
    faults: list[str]  # why the run is not whole
    results: list[Result] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        codes = [EXIT_CODES[each.outcome] for each in self.results]
        return worst_exit_code(*codes, RED if self.census.is_red else OK, UNCHECKED if self.faults else OK)

    def as_json(self) -> dict[str, Any]:
        return {"specs": list(map(asdict, self.results)), "faults": self.faults, **self.census.as_json()}


class Purse:
    """Sets money aside for each agent, so that those that run at once stay within the budget together."""

    def __init__(self, budget: float) -> None:
        self._left = budget
        self._out = 0
        self._changed = threading.Condition()

    def take(self, wanted: float) -> float:
        with self._changed:
            self._changed.wait_for(lambda: self._left >= wanted or not self._out)
            share = max(min(wanted, self._left), 0.0)
            self._left -= share
            self._out += 1
            return share

    def settle(self, share: float, spent: float) -> None:
        with self._changed:
            self._left = round(self._left + share - spent, 6)
            self._out -= 1
            self._changed.notify_all()


class Suite:
    def __init__(self, guarded: GuardedRepo) -> None:
        self.guarded = guarded
        self.root = results.root_of(guarded)
        self.specs = catalogue.load(self.root, guarded.policy)
        self.unreadable = catalogue.unreadable(guarded.policy)
        self.census = CheckedCount("Specs", len(self.specs), guarded.policy.contracts.get("expect", {}).get("specs"))
        self.agent_command: str | None = guarded.policy.contracts.get("agent_command")

    def setting(self, spec: Spec, timeout: float | None) -> Setting:
        environ = git.environment(self.guarded.tree.invocation.environ)
        return Setting(spec.home(self.root), environ, timeout, self.agent_command)

    def runner_of(self, spec: Spec) -> RunnerFiles:
        return runner_files.from_root(spec, self.root, self.agent_command)

    def listing(self) -> list[dict[str, Any]]:
        standings = results.outcomes(self.guarded, [spec.name for spec in self.specs])
        found = []
        for spec, standing in zip(self.specs, standings, strict=True):
            row = {"name": spec.name, "file": spec.file, "description": spec.description, "runner": spec.runner or None}
            folder = evidence.folder_of(self.guarded, spec.name)
            if standing.result and os.path.isdir(folder):
                row["evidence"] = folder
            found.append({**row, **standing.as_json()})
        return found

    def chosen(
        self, names: list[str], changed: bool = False, stale: bool = False, stand: str | None = None
    ) -> list[Spec]:
        specs = catalogue.named(self.specs, names) if names else [spec for spec in self.specs if spec.runner]
        if changed:
            paths = [self.guarded.policy.prefix + path for path in versions.changed_files(self.guarded.tree.git)]
            specs = [spec for spec in specs if self._is_touched(spec, paths)]
        if stale:
            standings = results.outcomes(self.guarded, [spec.name for spec in specs])
            wanted = [each.name for each in standings if each.is_stale or (stand and each.stand != stand)]
            specs = [spec for spec in specs if spec.name in wanted]
        return specs

    def _is_touched(self, spec: Spec, paths: list[str]) -> bool:
        if MAP in paths and spec.runner in spec.runners and results.stale(self.guarded, [spec.name]):
            return True
        runner = self.runner_of(spec)
        named = results.named_among([spec.file, *runner.programs, *runner.arguments], paths)
        return bool(named or results.bound_among(self.guarded.policy, spec.name, paths))

    def start(self, names: list[str]) -> Run:
        """A run by name answers only for those specs."""
        if names:
            return Run(CheckedCount("Specs", self.census.found, None), [])
        faults = list(self.unreadable)
        if not any(spec.runner for spec in self.specs):
            faults.append("No spec has a runner, so nothing was checked.")
        return Run(self.census, faults)

    def run(
        self,
        run: Run,
        specs: list[Spec],
        jobs: int | None = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        stand: str | None = None,
        budget: float = DEFAULT_BUDGET,
    ) -> Run:
        """Against a stand, specs run one at a time unless `jobs` says otherwise: they share its data."""
        place = None if stand is None else stands.named(self.guarded.policy, stand)
        runner = _Runner(self, run, place, timeout, Purse(budget))
        at_once = jobs or (1 if place else DEFAULT_JOBS)
        with self._turn_at(place), subprocesses.workers(at_once) as pool:
            tasks = [pool.submit(runner.run, spec) for spec in specs]
            for done, task in enumerate(as_completed(tasks), 1):
                if progress:
                    progress(task.result(), done, len(tasks))
        run.results = [task.result() for task in tasks]
        return run

    def _turn_at(self, stand: Stand | None) -> AbstractContextManager[None]:
        """Other runs from this clone, such as those of a server's callers, wait."""
        folder = self.guarded.tree.shared_state
        if stand is None or not os.access(os.path.dirname(folder), os.W_OK):
            return nullcontext()
        return state.locked(
            f"{folder}/stand-{files.digest(ascii(stand.name).encode())}.lock", _LONGEST_WAIT_FOR_A_STAND
        )


@dataclass(frozen=True)
class _Runner:
    """What the specs of one run share."""

    suite: Suite
    whole: Run
    stand: Stand | None
    timeout: float | None
    purse: Purse

    def run(self, spec: Spec) -> Result:
        named = self.suite.runner_of(spec)
        recording = Recording(self.suite.guarded, spec, named)
        with tempfile.TemporaryDirectory(prefix="guards-evidence-", ignore_cleanup_errors=True) as made:
            folder = os.path.realpath(made)
            result = self._at_the_stand(spec, named, replace(self.suite.setting(spec, self.timeout), evidence=folder))
            result = replace(result, output=result.output[-running.KEPT_OUTPUT :])
            if doubt := self._doubt(spec, result, recording):
                result = replace(result, outcome=UNVERIFIED, reason=doubt)
            return self._keep(result, recording, folder) if spec.runner else result

    def _at_the_stand(self, spec: Spec, named: RunnerFiles, setting: Setting) -> Result:
        if self.stand is None:
            return self._within_the_budget(spec, setting)
        setting = replace(setting, environ={**setting.environ, **self.stand.variables})
        visit = stands.Visit(self.suite.guarded, self.stand, setting)
        local = [spec.file, *filter(runner_files.is_test, named.programs)]
        return visit.run(spec.name, local, lambda: self._within_the_budget(spec, setting))

    def _within_the_budget(self, spec: Spec, setting: Setting) -> Result:
        if spec.runner != PROMPT:
            return running.run(spec, setting)
        try:
            share = self.purse.take(prompts.budget_of(spec))
        except FaultySpecError as error:
            return Result(spec.name, UNVERIFIED, str(error))
        spent = share
        try:
            result = running.run(spec, replace(setting, budget=share))
            if result.is_cost_known:
                spent = result.cost_usd
        finally:
            self.purse.settle(share, spent)
        return result

    def _doubt(self, spec: Spec, result: Result, recording: Recording) -> str:
        """A failure always stands."""
        if spec.runner == PROMPT and result.outcome is not FAIL and (changed := recording.changed()):
            return f"the run changed a bound file: {join_limited(changed)}"
        namesakes = [each.file for each in self.suite.specs if each.name == spec.name and each.runner]
        if result.outcome is PASS and len(namesakes) > 1:
            return f"{join_limited(namesakes)} share this name, so one's pass could hide another's failure"
        return ""

    def _keep(self, result: Result, recording: Recording, folder: str) -> Result:
        try:
            recording.keep(result)
            return evidence.keep(self.suite.guarded, result, folder)
        except (OSError, state.BusyError) as error:
            self.whole.faults.append(f"The result of {result.name} could not be kept: {error}")
            return result
