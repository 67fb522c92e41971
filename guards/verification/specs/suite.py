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
from guards.session import visibility
from guards.system import files, git, state, subprocesses
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification import startup_hooks
from guards.verification.specs import (
    evidence,
    prompt_specs,
    result_store,
    results,
    runner_files,
    running,
    spec_files,
    stands,
    tree_contents,
)
from guards.verification.specs.outcome import EXIT_CODES, FAIL, PASS, UNVERIFIED, SpecRunResult
from guards.verification.specs.recording import ResultRecorder
from guards.verification.specs.runner_files import RunnerFiles
from guards.verification.specs.running import RunContext
from guards.verification.specs.spec_files import PROMPT, InvalidSpecError, Spec
from guards.verification.specs.stands import Stand

DEFAULT_JOBS = 4
DEFAULT_BUDGET = 10.0  # US dollars, for all the prompt specs of a run
STAND_LOCK_TIMEOUT_SECONDS = 3600.0

Progress = Callable[[SpecRunResult, int, int], None]


@dataclass
class SuiteRun:
    spec_count: CheckedCount
    faults: list[str]  # why the run is not whole
    results: list[SpecRunResult] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        codes = [EXIT_CODES[each.outcome] for each in self.results]
        return worst_exit_code(*codes, RED if self.spec_count.is_red else OK, UNCHECKED if self.faults else OK)

    def as_json(self) -> dict[str, Any]:
        return {"specs": list(map(asdict, self.results)), "faults": self.faults, **self.spec_count.as_json()}


class BudgetPool:
    """Reserves money for each agent, so that agents that run at once stay within the budget together."""

    def __init__(self, budget: float) -> None:
        self._left = budget
        self._reservations = 0
        self._changed = threading.Condition()

    def take(self, wanted: float) -> float:
        with self._changed:
            self._changed.wait_for(lambda: self._left >= wanted or not self._reservations)
            share = max(min(wanted, self._left), 0.0)
            self._left -= share
            self._reservations += 1
            return share

    def settle(self, share: float, spent: float) -> None:
        with self._changed:
            self._left = round(self._left + share - spent, 6)
            self._reservations -= 1
            self._changed.notify_all()


class Suite:
    def __init__(self, repo: GuardedRepo) -> None:
        self.repo = repo
        self.root = results.root_of(repo)
        self.specs = spec_files.load(self.root, repo.policy)
        self.unreadable = spec_files.unreadable(repo.policy)
        self.spec_count = CheckedCount(
            "Specs", len(self.specs), repo.policy.verification.get("expect", {}).get("specs")
        )
        self.agent_command: str | None = repo.policy.verification.get("agent_command")

    def context(self, spec: Spec, timeout: float | None) -> RunContext:
        environ = git.environment(self.repo.tree.invocation.environ)
        return RunContext(spec.home(self.root), environ, timeout, self.agent_command)

    def runner_of(self, spec: Spec) -> RunnerFiles:
        return runner_files.from_root(spec, self.root, self.agent_command)

    def describe(self) -> list[dict[str, Any]]:
        statuses = results.outcomes(self.repo, [spec.name for spec in self.specs])
        found = []
        hidden = visibility.hidden_documents(self.repo)
        for spec, status in zip(self.specs, statuses, strict=True):
            description = "" if spec.file in hidden else spec.description
            row = {"name": spec.name, "file": spec.file, "description": description, "runner": spec.runner or None}
            folder = evidence.folder_of(self.repo, spec.name)
            if status.result and os.path.isdir(folder):
                row["evidence"] = folder
            found.append({**row, **status.as_json()})
        return found

    def select(
        self, names: list[str], changed: bool = False, stale: bool = False, stand: str | None = None
    ) -> list[Spec]:
        specs = spec_files.named(self.specs, names) if names else [spec for spec in self.specs if spec.runner]
        if changed:
            paths = [self.repo.policy.display_path(path) for path in tree_contents.changed_files(self.repo.tree.git)]
            specs = [spec for spec in specs if self._is_touched(spec, paths)]
        if stale:
            statuses = results.outcomes(self.repo, [spec.name for spec in specs])
            wanted = [each.name for each in statuses if each.is_stale or (stand and each.stand != stand)]
            specs = [spec for spec in specs if spec.name in wanted]
        return specs

    def _is_touched(self, spec: Spec, paths: list[str]) -> bool:
        if MAP in paths and spec.runner in spec.runners and results.stale(self.repo, [spec.name]):
            return True
        runner = self.runner_of(spec)
        loaded = [path for last in result_store.load(self.repo).get(spec.name, [])[:1] for path in last.named]
        named = results.named_among([spec.file, *runner.programs, *runner.arguments, *loaded], paths)
        return bool(named or results.bound_among(self.repo.policy, spec.name, paths))

    def start(self, names: list[str]) -> SuiteRun:
        """Begin a run. A run of named specs does not check the number of specs or the other spec files."""
        if names:
            return SuiteRun(CheckedCount("Specs", self.spec_count.found, None), [])
        faults = list(self.unreadable)
        if not any(spec.runner for spec in self.specs):
            faults.append("No spec has a runner, so nothing was checked.")
        return SuiteRun(self.spec_count, faults)

    def run(
        self,
        run: SuiteRun,
        specs: list[Spec],
        jobs: int | None = None,
        timeout: float | None = None,
        progress: Progress | None = None,
        stand: str | None = None,
        budget: float = DEFAULT_BUDGET,
    ) -> SuiteRun:
        """Run the specs. Against a stand they share its data, so they run one at a time unless `jobs` is given."""
        target = None if stand is None else stands.named(self.repo.policy, stand)
        runner = _SuiteRunner(self, run, target, timeout, BudgetPool(budget))
        jobs = jobs or (1 if target else DEFAULT_JOBS)
        with self._lock_stand(target), subprocesses.workers(jobs) as pool:
            tasks = [pool.submit(runner.run, spec) for spec in specs]
            for done, task in enumerate(as_completed(tasks), 1):
                if progress:
                    progress(task.result(), done, len(tasks))
        hidden = visibility.hidden_documents(self.repo)
        run.results = [
            task.result().without_cells() if spec.file in hidden else task.result()
            for spec, task in zip(specs, tasks, strict=True)
        ]
        return run

    def _lock_stand(self, stand: Stand | None) -> AbstractContextManager[None]:
        """Lock the stand, so that other runs from this clone wait."""
        folder = self.repo.tree.shared_state
        if stand is None or not os.access(os.path.dirname(folder), os.W_OK):
            return nullcontext()
        return state.locked(
            f"{folder}/stand-{files.digest(ascii(stand.name).encode())}.lock", STAND_LOCK_TIMEOUT_SECONDS
        )


@dataclass(frozen=True)
class _SuiteRunner:
    """Runs single specs with the settings that one run shares."""

    suite: Suite
    suite_run: SuiteRun
    stand: Stand | None
    timeout: float | None
    budget_pool: BudgetPool

    def run(self, spec: Spec) -> SpecRunResult:
        named = self.suite.runner_of(spec)
        recorder = ResultRecorder(self.suite.repo, spec, named)
        context = self.suite.context(spec, self.timeout)
        if spec.stands and (self.stand is None or self.stand.name not in spec.stands):
            return running.run(spec, context)  # unverified, and not stored: it must not replace the stand's result
        with (
            tempfile.TemporaryDirectory(prefix="guards-evidence-", ignore_cleanup_errors=True) as made,
            tempfile.NamedTemporaryFile(prefix="guards-loaded-") as log,
        ):
            context = replace(context, evidence=os.path.realpath(made))
            if spec.runner != PROMPT:
                context = replace(context, environ=startup_hooks.with_recording(context.environ, log.name))
            result = self._run_on_stand(spec, named, context)
            result = replace(result, output=result.output[-running.MAX_STORED_OUTPUT :])
            if problem := self._reason_to_distrust(spec, result, recorder):
                result = replace(result, outcome=UNVERIFIED, reason=problem)
            return self._store(result, recorder, context.evidence, log.name) if spec.runner else result

    def _run_on_stand(self, spec: Spec, named: RunnerFiles, context: RunContext) -> SpecRunResult:
        if self.stand is None:
            return self._run_within_budget(spec, context)
        context = replace(context, environ={**context.environ, **self.stand.variables}, stand=self.stand.name)
        stand_run = stands.StandRun(self.suite.repo, self.stand, context)
        local = [spec.file, *filter(runner_files.is_test, named.programs)]
        return stand_run.run(spec.name, local, lambda: self._run_within_budget(spec, context))

    def _run_within_budget(self, spec: Spec, context: RunContext) -> SpecRunResult:
        if spec.runner != PROMPT:
            return running.run(spec, context)
        try:
            share = self.budget_pool.take(prompt_specs.budget_of(spec))
        except InvalidSpecError as error:
            return SpecRunResult(spec.name, UNVERIFIED, str(error))
        spent = share
        try:
            result = running.run(spec, replace(context, budget=share))
            if result.is_cost_known:
                spent = result.cost_usd
        finally:
            self.budget_pool.settle(share, spent)
        return result

    def _reason_to_distrust(self, spec: Spec, result: SpecRunResult, recorder: ResultRecorder) -> str:
        """Return why a result must become unverified, or "". A failure is always trusted."""
        if spec.runner == PROMPT and result.outcome is not FAIL and (changed := recorder.changed()):
            return f"the run changed a bound file: {join_limited(changed)}"
        namesakes = [each.file for each in self.suite.specs if each.name == spec.name and each.runner]
        if result.outcome is PASS and len(namesakes) > 1:
            return f"{join_limited(namesakes)} share this name, so one's pass could hide another's failure"
        return ""

    def _store(self, result: SpecRunResult, recorder: ResultRecorder, folder: str, loaded_log: str) -> SpecRunResult:
        try:
            recorder.store(result, loaded_log)
            return evidence.store(self.suite.repo, result, folder)
        except (OSError, state.BusyError) as error:
            self.suite_run.faults.append(f"The result of {result.name} could not be stored: {error}")
            return result
