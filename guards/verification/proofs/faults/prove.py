"""Proves one spec with generated faults: chooses them, has them run, and reports."""

from __future__ import annotations

import os
import random
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from guards.core.errors import GuardsError
from guards.parsing.languages import language_of
from guards.system import subprocesses
from guards.verification.proofs.faults import runner
from guards.verification.proofs.faults.dialects import DIALECTS
from guards.verification.proofs.faults.model import CodeBlock, Fault, FaultKind, FaultStatus, Variant
from guards.verification.proofs.faults.report import FaultReport, Survivor, UnreachedCode
from guards.verification.proofs.faults.runner import FaultRunner
from guards.verification.proofs.faults.sources import SourceFile
from guards.verification.proofs.faults.verifier_checks import VerifierChecks
from guards.verification.proofs.faults.verifier_roles import VerifierRoles
from guards.verification.proofs.scratch_runs import ScratchRunner
from guards.verification.specs import results, runner_files
from guards.verification.specs.spec_files import PROMPT, Spec
from guards.verification.specs.suite import Suite

MAX_SOURCE_BYTES = 1 << 20
_CERTIFICATE = re.compile(r"ABSENCE-CERT v\d|^Certificates: ", re.MULTILINE)  # as printed, or as `guards cert` counts

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class FaultLimits:
    """The limits for one spec."""

    faults: int
    seconds: float
    seed: int
    jobs: int


def prove(suite: Suite, scratch: ScratchRunner, limits: FaultLimits, progress: Progress) -> FaultReport:
    start = time.monotonic()
    try:
        report = _FaultProof(suite, scratch, limits, progress).run()
    except (GuardsError, OSError) as error:
        report = FaultReport(scratch.spec.name, reason=f"it proves nothing: {error}")
    report.seconds = round(time.monotonic() - start, 3)
    return report


def _require_provable(suite: Suite, spec: Spec) -> None:
    if spec.runner == PROMPT:
        raise GuardsError("each fault would cost an agent's run, so a prompt spec is proved only by its controls")
    if spec.home(suite.root) != suite.root:
        raise GuardsError("it runs in another repository, so prove it there")


def _read_sources(suite: Suite, spec: Spec, verifiers: Iterable[str]) -> dict[str, SourceFile]:
    """Parse the bound files and `verifiers`. Bound tests are left out, unless there is nothing else."""
    bound = results.bound_among(suite.repo.policy, spec.name, results.every_file(suite.repo))
    readable = [path for path in bound if _is_source(suite.root, path)]
    paths = {path for path in readable if not runner_files.is_test(path)} or set(readable)
    paths |= {path for path in verifiers if _is_source(suite.root, path)}
    if not paths:
        raise GuardsError("none of its bound files is in a language that Guards reads")
    return {
        path: SourceFile(path, Path(suite.root, path).read_bytes(), str(language_of(path))) for path in sorted(paths)
    }


def _is_source(root: str, path: str) -> bool:
    full = f"{root}/{path}"
    is_regular = os.path.realpath(full) == full and os.path.isfile(full)
    return language_of(path) in DIALECTS and is_regular and os.path.getsize(full) <= MAX_SOURCE_BYTES


def _failing_fast_if_possible(scratch: ScratchRunner) -> ScratchRunner:
    """Return a runner that stops at the first failure, unless the spec does not pass with the flags for that."""
    with suppress(GuardsError):
        fast = runner.failing_fast(scratch)
        if fast.clean_result:
            return fast
    return scratch


class _FaultProof:
    def __init__(self, suite: Suite, scratch: ScratchRunner, limits: FaultLimits, progress: Progress) -> None:
        deadline = time.monotonic() + limits.seconds
        _require_provable(suite, scratch.spec)
        self._limits = limits
        self._progress = progress
        self._report = FaultReport(scratch.spec.name)
        self._caught: list[Fault] = []
        named = suite.runner_of(scratch.spec)
        self._has_plugin = any(os.path.basename(word) in ("pytest", "mocha") for word in named.arguments)
        self._scratch = _failing_fast_if_possible(scratch)
        self._has_certificate = bool(_CERTIFICATE.search(self._scratch.clean_result.output))
        # A script that prints a certificate makes a claim about itself, so it gets faults even if it is not bound.
        self._sources = _read_sources(suite, scratch.spec, named.programs if self._has_certificate else ())
        self._runner = FaultRunner(self._scratch, self._sources, named.programs, deadline)
        self._reached = self._runner.reached_blocks()  # None if the marks could not tell
        self._scripts = {path for path in self._sources if path in named.programs or runner_files.is_test(path)}
        running = self._scripts | {block.path for block in self._reached or ()}
        self._verifiers = running if self._has_certificate else self._scripts
        self._roles = VerifierRoles([each for path in running for each in self._sources[path].functions])

    def run(self) -> FaultReport:
        report = self._report
        faults = [
            fault
            for path, source in self._sources.items()
            for fault in source.faults(self._roles if path in self._verifiers else None)
        ]
        self._report_unreached(faults)
        faults = [each for each in faults if self._reached is None or not each.block or each.block in self._reached]
        random.Random(self._limits.seed).shuffle(faults)
        faults.sort(key=lambda fault: not fault.is_critical)
        chosen = faults[: self._limits.faults]
        report.untried = len(faults) - len(chosen)
        self._try_all(chosen)
        has_failed = any(each.critical for each in report.survivors)
        report.conclude(self._check_verifier() if self._verifiers and not has_failed else "")
        if not report.outcome.exit_code:
            self._scratch.confirm_still_passes()
        return report

    def _report_unreached(self, faults: list[Fault]) -> None:
        """List the outermost blocks that never run. A verifier's harness is expected to have such branches."""
        for path, source in self._sources.items() if self._reached else ():
            has_faults = {fault.function for fault in faults if fault.path == path}
            for block in source.blocks:
                is_harness = path in self._verifiers and block.function_name not in self._roles.workers
                is_outermost = block.parent is None or self._is_reached(block.parent)
                if block.function in has_faults and is_outermost and not is_harness and not self._is_reached(block):
                    self._add_unreached(block)

    def _is_reached(self, block: CodeBlock) -> bool:
        return block in (self._reached or ())

    def _add_unreached(self, block: CodeBlock) -> None:
        unreached = UnreachedCode(block.path, block.line, block.function_name, branch=block.parent is not None)
        if unreached not in self._report.unreached:
            self._report.unreached.append(unreached)

    def _try_all(self, faults: list[Fault]) -> None:
        """Try the emptied functions first. If one survives, the smaller faults in it would say nothing new."""
        jobs = self._runner.safe_jobs(min(self._limits.jobs, len(faults)))
        emptied = [fault for fault in faults if fault.kind is FaultKind.EMPTIED]
        self._progress(0, len(faults))
        with subprocesses.workers(jobs) as pool:
            if self._has_plugin:
                list(pool.map(self._runner.try_in_one_process, [faults[start::jobs] for start in range(jobs)]))
            unchecked = set()
            for done, (fault, status, variant) in enumerate(pool.map(self._try, emptied), 1):
                self._add_result(fault, status, variant)
                self._progress(done, len(faults))
                if status is FaultStatus.SURVIVED:
                    unchecked.add(fault.function)
            rest = [each for each in faults if each.kind is not FaultKind.EMPTIED and each.function not in unchecked]
            for done, result in enumerate(pool.map(self._try, rest), len(faults) - len(rest) + 1):
                self._add_result(*result)
                self._progress(done, len(faults))

    def _try(self, fault: Fault) -> tuple[Fault, FaultStatus, Variant]:
        statuses = []
        for variant in fault.variants:
            statuses.append(self._runner.status_of(variant))
            if statuses[-1] is FaultStatus.SURVIVED:
                break
        return fault, min(statuses, key=list(FaultStatus).index), variant

    def _add_result(self, fault: Fault, status: FaultStatus, variant: Variant) -> None:
        report = self._report
        match status:
            case FaultStatus.CAUGHT:
                report.caught += 1
                self._caught.append(fault)
            case FaultStatus.TIMED_OUT:
                report.timed_out += 1
            case FaultStatus.DISCARDED:
                report.discarded += 1
            case FaultStatus.UNTRIED:
                report.untried += 1
            case FaultStatus.SURVIVED if fault.block and self._reached is None and not self._runs(fault.block):
                self._add_unreached(fault.block)
            case FaultStatus.SURVIVED:
                name = fault.block.function_name if fault.block else ""
                survivor = Survivor(fault.path, fault.line, fault.kind, name, variant.description, fault.is_critical)
                report.survivors.append(survivor)

    def _runs(self, block: CodeBlock) -> bool:
        """Tell without marks whether a block runs: the spec then notices if it throws."""
        trap = Variant(block.path, "throws", block.starting_with(self._sources[block.path].dialect.throw))
        return self._runner.status_of(trap) is not FaultStatus.SURVIVED

    def _check_verifier(self) -> str:
        """Make the checks that only a verifier gets. Return why it is unable to fail, unless a survivor says so."""
        sources = [self._sources[path] for path in sorted(self._verifiers)]
        checks = VerifierChecks(self._runner, sources, self._roles, self._reached or ())
        depends_on_a_search = any(map(checks.blinds_the_search, self._caught))
        for source, search in checks.searches_never_run() if self._reached else ():
            is_dead = source.path in self._scripts and not checks.call_sites(search.name)
            if is_dead or not depends_on_a_search:
                return f"it never runs its search `{search.name}`"
        if self._has_certificate and not depends_on_a_search and not self._report.untried:
            return "it prints a certificate, but no search that it runs decides the outcome"
        self._report.survivors += checks.survivors()
        return ""
