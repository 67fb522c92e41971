"""Runs a spec against generated faults, each in a scratch copy of its own."""

from __future__ import annotations

import os
import random
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import as_completed
from contextlib import ExitStack
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.parsing.languages import language_of
from guards.system import subprocesses
from guards.verification.proofs import build_errors, control_proofs, scratch
from guards.verification.proofs.control_proofs import ProofOutcome
from guards.verification.proofs.faults.dialects import DIALECTS
from guards.verification.proofs.faults.model import Edit, Fault, Function, Kind
from guards.verification.proofs.faults.report import Report, Survivor, Unreached
from guards.verification.proofs.faults.sources import Source
from guards.verification.proofs.scratch import Scratch
from guards.verification.specs import results, runner_files, running
from guards.verification.specs.outcome import FAIL, PASS, SpecRunResult
from guards.verification.specs.spec_files import PROMPT, Spec
from guards.verification.specs.suite import Suite

_LARGEST_SOURCE = 1 << 20
_SLOWER = 5  # a run with a fault may take this many times as long as the clean one,
_SPARE_SECONDS = 5.0  # and this much more

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Bounds:
    """For one spec."""

    faults: int
    seconds: float
    seed: int
    jobs: int
    timeout: float | None


class Fate(Enum):
    CAUGHT = auto()
    SURVIVED = auto()
    UNREACHED = auto()
    TIMED_OUT = auto()
    DISCARDED = auto()
    UNTRIED = auto()


class Tried(NamedTuple):
    fault: Fault
    fate: Fate
    change: str = ""


def prove(suite: Suite, spec: Spec, bounds: Bounds, progress: Progress) -> Report:
    start = time.monotonic()
    try:
        report = _Trial(suite, spec, bounds).run(progress)
    except (GuardsError, OSError) as error:
        report = Report(spec.name, reason=f"it proves nothing: {error}")
    report.seconds = round(time.monotonic() - start, 3)
    return report


def _sources(suite: Suite, spec: Spec, programs: tuple[str, ...]) -> dict[str, Source]:
    """Bound tests are left alone, unless there is nothing else: then the test is a verifier, and its own subject."""
    if spec.runner == PROMPT:
        raise GuardsError("each fault would cost an agent's run, so a prompt spec is proved only by its controls")
    if spec.home(suite.root) != suite.root:
        raise GuardsError("it runs in another repository, so prove it there")
    bound = results.bound_among(suite.guarded.policy, spec.name, results.every_file(suite.guarded))
    readable = [path for path in sorted(bound) if language_of(path) in DIALECTS and _is_plain_file(suite.root, path)]
    subjects = [path for path in readable if not runner_files.is_test(path)] or readable
    found = {}
    for path in subjects:
        is_runner = path in programs or runner_files.is_test(path)
        found[path] = Source(path, Path(suite.root, path).read_bytes(), str(language_of(path)), is_runner)
    if not any(source.faults for source in found.values()):
        raise GuardsError("its bound files hold no function or condition in a language that Guards reads")
    return found


def _is_plain_file(root: str, path: str) -> bool:
    full = f"{root}/{path}"
    return os.path.realpath(full) == full and os.path.isfile(full) and os.path.getsize(full) <= _LARGEST_SOURCE


class _Trial:
    def __init__(self, suite: Suite, spec: Spec, bounds: Bounds) -> None:
        self._spec = spec
        self._bounds = bounds
        self._deadline = time.monotonic() + bounds.seconds
        self._programs = suite.runner_of(spec).programs
        self._sources = _sources(suite, spec, self._programs)
        self._copies = Scratch(suite.context(spec, bounds.timeout))
        self._clean = control_proofs.clean_run(spec, self._copies)
        self._patience = bounds.timeout or self._clean.seconds * _SLOWER + _SPARE_SECONDS
        self._reached: set[Function] | None = None  # None if the marks could not tell

    def run(self, progress: Progress) -> Report:
        report = Report(self._spec.name)
        self._reached = self._find_reached()
        if self._reached is not None:
            report.unreached = [_unreached(each) for each in self._functions() if each not in self._reached]
        faults = self._in_order()
        select = faults[: self._bounds.faults]
        report.untried = len(faults) - len(select)
        progress(0, len(select))
        with subprocesses.workers(self._jobs(len(select))) as pool:
            tasks = [pool.submit(self._try, fault) for fault in select]
            for done, task in enumerate(as_completed(tasks), 1):
                _enter(report, task.result())
                progress(done, len(select))
        report.conclude()
        if report.outcome is ProofOutcome.PROVEN:
            control_proofs.confirm(self._spec, self._copies)
        return report

    def _functions(self) -> list[Function]:
        return [function for source in self._sources.values() for function in source.functions]

    def _find_reached(self) -> set[Function] | None:
        """One run in which every function leaves a mark. That can fail, as in a browser or a container."""
        with tempfile.TemporaryDirectory(prefix="guards-marks-") as folder:
            marks = {function: f"{folder}/{number}" for number, function in enumerate(self._functions())}
            marked = {path: source.with_marks(marks) for path, source in self._sources.items()}
            result = self._run(marked, self._patience)
            reached = {function for function, mark in marks.items() if os.path.exists(mark)}
        return reached if result.outcome is PASS and reached else None

    def _in_order(self) -> list[Fault]:
        """Emptied functions come first, since they decide the outcome."""
        faults = [fault for source in self._sources.values() for fault in source.faults]
        if self._reached is not None:
            faults = [fault for fault in faults if fault.function is None or fault.function in self._reached]
        random.Random(self._bounds.seed).shuffle(faults)
        return sorted(faults, key=lambda fault: fault.kind is not Kind.EMPTIED)

    def _jobs(self, faults: int) -> int:
        """Runs that share a port or a database fail each other, and every fault would then count as caught."""
        jobs = min(self._bounds.jobs, faults)
        if jobs < 2:
            return 1
        with ExitStack() as stack:
            # Copying takes uneven time, so all copies are made before any run starts.
            settings = [replace(stack.enter_context(self._copies.copy()), timeout=self._patience) for _ in range(jobs)]
            with subprocesses.workers(jobs) as pool:
                # Each runs to its end: one that is stopped would leave its port or its lock behind.
                together = list(pool.map(partial(running.run, self._spec), settings))
        return jobs if all(result.outcome is PASS for result in together) else 1

    def _try(self, fault: Fault) -> Tried:
        fates = []
        for variant in fault.variants:
            fates.append(self._fate(fault.path, variant.edits))
            if fates[-1] is Fate.SURVIVED:
                return Tried(fault, self._if_reached(fault), variant.change)
        order = (Fate.UNTRIED, Fate.CAUGHT, Fate.TIMED_OUT, Fate.DISCARDED)
        return Tried(fault, min(fates, key=order.index))

    def _if_reached(self, fault: Fault) -> Fate:
        """Without marks, a function is known to run if the spec notices that it throws."""
        if self._reached is not None or fault.function is None:
            return Fate.SURVIVED
        trap = fault.function.beginning_with(self._sources[fault.path].dialect.throw)
        result = self._run({fault.path: self._sources[fault.path].with_edits(trap)}, self._patience)
        return Fate.UNREACHED if result.outcome is PASS else Fate.SURVIVED

    def _fate(self, path: str, edits: tuple[Edit, ...]) -> Fate:
        left = self._deadline - time.monotonic()
        if left <= 0:
            return Fate.UNTRIED
        source = self._sources[path]
        faulty = source.with_edits(edits)
        if not build_errors.parses(path, faulty) and build_errors.parses(path, source.with_edits(())):
            return Fate.DISCARDED
        limit = min(self._patience, left)
        result = self._run({path: faulty}, limit)
        if result.outcome is PASS:
            return Fate.SURVIVED
        if result.outcome is FAIL:
            is_broken = build_errors.find_in_output(result.output, self._clean.output, {path} - set(self._programs))
            return Fate.DISCARDED if is_broken else Fate.CAUGHT
        if result.seconds < limit:
            return Fate.DISCARDED
        return Fate.TIMED_OUT if limit == self._patience else Fate.UNTRIED

    def _run(self, changed: Mapping[str, bytes], timeout: float) -> SpecRunResult:
        with self._copies.copy() as context:
            for path, data in changed.items():
                scratch.overwrite(context.root, path, data)
            return running.run(self._spec, replace(context, timeout=timeout))


def _unreached(function: Function) -> Unreached:
    return Unreached(function.path, function.line, function.name)


def _enter(report: Report, tried: Tried) -> None:
    fault = tried.fault
    match tried.fate:
        case Fate.CAUGHT:
            report.caught += 1
        case Fate.TIMED_OUT:
            report.timed_out += 1
        case Fate.DISCARDED:
            report.discarded += 1
        case Fate.UNTRIED:
            report.untried += 1
        case Fate.SURVIVED:
            name = fault.function.name if fault.function else ""
            report.survivors.append(Survivor(fault.path, fault.line, fault.kind, name, tried.change))
        case Fate.UNREACHED if fault.function and _unreached(fault.function) not in report.unreached:
            report.unreached.append(_unreached(fault.function))
