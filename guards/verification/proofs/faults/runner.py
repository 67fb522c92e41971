"""Runs a spec against variants of its source files, as cheaply as it can."""

from __future__ import annotations

import json
import os
import re
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path

from guards.system import subprocesses
from guards.verification import startup_hooks
from guards.verification.certs import judge
from guards.verification.proofs import build_errors
from guards.verification.proofs.faults.model import CodeBlock, Fault, FaultStatus, Variant
from guards.verification.proofs.faults.sources import SourceFile
from guards.verification.proofs.scratch_runs import ScratchRunner
from guards.verification.specs import running
from guards.verification.specs.outcome import FAIL, PASS
from guards.verification.specs.spec_files import COMMAND

SLOWDOWN = 5  # a run with a fault may take this many times as long as the clean one,
SPARE_SECONDS = 5.0  # and this much more
PLUGIN_SHARE = 0.7  # of the time that is left; the rest is for confirming survivors

# How to stop a test runner at its first failure: by its environment, or by a flag after its name.
_FAIL_FAST_VARIABLES = {"PYTEST_ADDOPTS": "-x", "MOCHA_OPTIONS": "--bail", "GOFLAGS": "-failfast"}
_FAIL_FAST_FLAGS = {
    "jest": "--bail",
    "vitest(?: run)?": "--bail=1",
    "phpunit|pest": "--stop-on-failure",
    "unittest(?: discover)?": "--failfast",
}


def failing_fast(scratch: ScratchRunner) -> ScratchRunner:
    """Return a runner whose test runners stop at their first failure."""
    command = scratch.spec.command()
    for program, flag in _FAIL_FAST_FLAGS.items():
        command = re.sub(rf"(?<![\w.=-])(?:{program})(?!\S)", rf"\g<0> {flag}", command)
    environ = dict(scratch.context.environ)
    for name, option in _FAIL_FAST_VARIABLES.items():
        environ[name] = f"{environ.get(name, '')} {option}".strip()
    spec = replace(scratch.spec, fields={**scratch.spec.fields, "runner": COMMAND, "run": command})
    return replace(scratch, spec=spec, context=replace(scratch.context, environ=environ))


class FaultRunner:
    def __init__(
        self,
        scratch: ScratchRunner,
        sources: Mapping[str, SourceFile],
        programs: Collection[str],
        deadline: float,
    ) -> None:
        self._scratch = scratch
        self._clean = scratch.clean_result
        self._sources = sources
        self._programs = programs
        self._deadline = deadline
        self._timeout = scratch.context.timeout or self._clean.seconds * SLOWDOWN + SPARE_SECONDS
        self._statuses: dict[Variant, FaultStatus] = {}

    def passes(self, changed: Mapping[str, bytes]) -> bool:
        return self._scratch.run(changed, self._timeout).outcome is PASS

    def reached_blocks(self) -> set[CodeBlock] | None:
        """Run once with a mark in each block. Return None if marks do not work, as in a browser or a container."""
        with tempfile.TemporaryDirectory(prefix="guards-marks-") as folder:
            blocks = [block for source in self._sources.values() for block in source.blocks]
            marks = {block: f"{folder}/{number}" for number, block in enumerate(blocks)}
            passed = self.passes({path: source.with_marks(marks) for path, source in self._sources.items()})
            reached = {block for block, mark in marks.items() if os.path.exists(mark)}
        return reached if passed and reached else None

    def safe_jobs(self, jobs: int) -> int:
        """Return `jobs`, or 1 if clean runs fail each other, as over a shared port. Every fault would look caught."""
        if jobs < 2:
            return 1
        with ExitStack() as stack:
            # Copying takes uneven time, so all copies are made before any run starts.
            copies = [stack.enter_context(self._scratch.pool.borrow()) for _ in range(jobs)]
            contexts = [replace(copy.context(self._scratch.context), timeout=self._timeout) for copy in copies]
            with subprocesses.workers(jobs) as pool:
                # Each runs to its end: one that is stopped would leave its port or its lock behind.
                together = list(pool.map(partial(running.run, self._scratch.spec), contexts))
        return jobs if all(result.outcome is PASS for result in together) else 1

    def status_of(self, variant: Variant) -> FaultStatus:
        if variant not in self._statuses:
            self._statuses[variant] = self._run([variant])
        return self._statuses[variant]

    def _run(self, variants: Sequence[Variant]) -> FaultStatus:
        """Run the whole spec with all these variants at once."""
        limit = min(self._timeout, self._deadline - time.monotonic())
        if limit <= 0:
            return FaultStatus.UNTRIED
        changed = {}
        for path in {variant.path for variant in variants}:
            source = self._sources[path]
            changed[path] = source.with_edits(edit for each in variants if each.path == path for edit in each.edits)
            if not build_errors.parses(path, changed[path]) and build_errors.parses(path, source.with_edits(())):
                return FaultStatus.DISCARDED
        result = self._scratch.run(changed, limit)
        if result.outcome is PASS:
            has_lost_certificate = judge.HEADER in self._clean.output and judge.HEADER not in result.output
            return FaultStatus.CAUGHT if has_lost_certificate else FaultStatus.SURVIVED
        if result.outcome is FAIL:
            is_broken = build_errors.find_in_output(result.output, self._clean.output, changed.keys() - self._programs)
            return FaultStatus.DISCARDED if is_broken else FaultStatus.CAUGHT
        if result.seconds < limit:
            return FaultStatus.DISCARDED
        return FaultStatus.TIMED_OUT if limit == self._timeout else FaultStatus.UNTRIED

    def try_in_one_process(self, faults: Sequence[Fault]) -> None:
        """Settle most faults in one run, with a plugin for pytest or Mocha. The others are left for `status_of`."""
        candidates = {variant: fault for fault in faults for variant in fault.variants}
        statuses = self._run_plugin(candidates) if candidates else {}
        caught = [variant for variant, status in statuses.items() if status is FaultStatus.CAUGHT]
        if caught and self.status_of(caught[0]) is FaultStatus.SURVIVED:  # the command ignores the tests' failures
            return
        survivors = [variant for variant, status in statuses.items() if status is FaultStatus.SURVIVED]
        self._statuses |= {variant: status for variant, status in statuses.items() if variant not in survivors}
        while survivors:
            first_of = {candidates[variant].function: variant for variant in reversed(survivors)}  # critical ones lead
            one_per_function = list(first_of.values())
            self._confirm_survivors(one_per_function)
            survivors = [variant for variant in survivors if variant not in one_per_function]

    def _confirm_survivors(self, variants: list[Variant]) -> None:
        """Run the whole spec on a group of likely survivors: a subprocess or another command may still catch one."""
        status = self._run(variants)
        if len(variants) == 1 or status is FaultStatus.SURVIVED:
            self._statuses |= dict.fromkeys(variants, status)
        else:
            self._confirm_survivors(variants[::2])
            self._confirm_survivors(variants[1::2])

    def _run_plugin(self, candidates: Mapping[Variant, Fault]) -> dict[Variant, FaultStatus]:
        with self._scratch.pool.borrow() as copy, tempfile.TemporaryDirectory(prefix="guards-faults-") as folder:
            results = Path(folder, "results.jsonl")
            results.touch()
            job = {
                "results": str(results),
                "timeout": self._timeout,
                "sources": {f"{copy.root}/{path}": source.text for path, source in self._sources.items()},
                "faults": [_plugin_fault(copy.root, variant, fault) for variant, fault in candidates.items()],
            }
            Path(folder, "job.json").write_text(json.dumps(job))
            context = copy.context(self._scratch.context)
            environ = startup_hooks.with_fault_plugins(context.environ, f"{folder}/job.json")
            one_by_one = self._timeout + len(candidates) * self._clean.seconds
            timeout = max(min((self._deadline - time.monotonic()) * PLUGIN_SHARE, one_by_one), 0.1)
            running.run(self._scratch.spec, replace(context, environ=environ, timeout=timeout))
            answers = [json.loads(line) for line in results.read_text().split("\n")[:-1]]
        variants = list(candidates)
        return {variants[number]: FaultStatus(status) for number, status in answers if status}


def _plugin_fault(root: str, variant: Variant, fault: Fault) -> dict[str, object]:
    return {
        "path": f"{root}/{variant.path}",
        "line": fault.line,
        "function": fault.function.function_name if fault.function else "",
        "function_line": fault.function.line if fault.function else 0,
        "edits": [astuple(edit) for edit in sorted(variant.edits, reverse=True)],
    }
