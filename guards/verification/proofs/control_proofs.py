"""Applies a spec's control in a scratch copy, and checks that the unmodified runner fails."""

from __future__ import annotations

import os
from dataclasses import dataclass

from guards.core.errors import GuardsError
from guards.core.own_files import MAP
from guards.core.text import join_limited
from guards.system import files
from guards.system.git import Git
from guards.verification.proofs import build_errors
from guards.verification.proofs.outcome import ProofOutcome
from guards.verification.proofs.scratch_runs import ScratchRunner
from guards.verification.specs import results, runner_files, running
from guards.verification.specs.controls import Control
from guards.verification.specs.outcome import FAIL, PASS
from guards.verification.specs.runner_files import RunnerFiles
from guards.verification.specs.spec_files import PROMPT, Spec
from guards.verification.specs.suite import Suite

_UNLOADABLE = b'<?php )]}" Guards broke this file on purpose\n'  # a syntax error in every common language


@dataclass(frozen=True)
class ControlProof:
    name: str
    patch: str  # names the control, of either form
    outcome: ProofOutcome
    reason: str


def prove(suite: Suite, scratch: ScratchRunner, control: Control) -> ControlProof:
    try:
        outcome, reason = _attempt(suite, scratch, control)
    except (GuardsError, OSError) as error:
        outcome, reason = ProofOutcome.PROVES_NOTHING, f"it proves nothing: {error}"
    return ControlProof(scratch.spec.name, str(control), outcome, reason)


def _attempt(suite: Suite, scratch: ScratchRunner, control: Control) -> tuple[ProofOutcome, str]:
    spec, original = scratch.spec, scratch.context
    touched = control.touched_paths(Git(original.root, original.environ))
    runner = runner_files.of(spec, original.root, suite.agent_command)
    forbidden = [path for path in touched if _is_part_of_runner(suite, spec, runner, path)]
    if forbidden and not control.is_probe:
        raise GuardsError(f"the patch touches the spec or its runner: {join_limited(forbidden)}")
    clean = scratch.clean_result
    with scratch.pool.borrow() as copy:
        control.apply(Git(copy.root, original.environ))
        for path in touched:
            copy.touch(path)
        invalid = [path for path in touched if _parses(original.root, path) and not _parses(copy.root, path)]
        broken = running.run(spec, copy.context(original))
    if broken.outcome is PASS:
        _require_that_it_loads(scratch, runner, touched)
        return ProofOutcome.UNABLE_TO_FAIL, "the spec stays green with this fault, so it is unable to fail"
    if broken.outcome is not FAIL:
        raise GuardsError(f"with the patch the spec is unverified ({broken.reason})")
    if control.is_probe:
        return ProofOutcome.PROBE, "a probe: it shows only that the reporting path is alive"
    if invalid:
        raise GuardsError(f"a check must fail, not the build (a syntax error in {join_limited(invalid)})")
    if error := build_errors.find_in_output(broken.output, clean.output, set(touched) - set(runner.programs)):
        raise GuardsError(f"a check must fail, not the build ({error})")
    if spec.runner != PROMPT:  # another agent's run would cost money
        scratch.confirm_still_passes()
    return ProofOutcome.PROVEN, f"the fault turns it red ({broken.reason})"


def _require_that_it_loads(scratch: ScratchRunner, runner: RunnerFiles, paths: list[str]) -> None:
    """Raise if the spec's programs never load these files from the copy: they may be testing the original."""
    spec = scratch.spec
    if spec.runner == PROMPT or not (runner.programs or spec.text("ready") or spec.runner in spec.runners):
        return
    broken = {path: _UNLOADABLE for path in paths if os.path.isfile(f"{scratch.context.root}/{path}")}
    if broken and scratch.run(broken).outcome is PASS:
        raise GuardsError(
            f"the spec passes even if {join_limited(list(broken))} cannot be loaded. Either it does not use that, or "
            f"it tests the original, as a running service does. The copy is in GUARDS_SCRATCH{scratch.left_out_note}"
        )


def _parses(root: str, path: str) -> bool:
    data = files.read(f"{root}/{path}")
    return data is None or build_errors.parses(path, data)


def _is_part_of_runner(suite: Suite, spec: Spec, runner: RunnerFiles, path: str) -> bool:
    """Whether the path is the spec, the map, a test, or an unbound file that the command names."""
    home = spec.home(suite.root)
    real = os.path.realpath(f"{home}/{path}")
    if real in (os.path.realpath(f"{suite.root}/{spec.file}"), os.path.realpath(f"{home}/{MAP}")):
        return True
    if real in [os.path.realpath(f"{home}/{each}") for each in runner.programs]:
        return not _is_own_subject(suite, spec, path)
    is_named = bool(results.named_among(runner.arguments, [path]))
    if results.bound_among(suite.repo.policy, spec.name, [path]):
        return is_named and runner_files.is_test(path)
    return is_named or runner_files.is_test(path)


def _is_own_subject(suite: Suite, spec: Spec, path: str) -> bool:
    """Whether the path is a verifier that the spec's `paths` name directly. A test never is."""
    policy = suite.repo.policy
    is_spelled = any(patterns.has_literal(policy.key(path)) for patterns in results.patterns_of(policy, spec.name))
    return is_spelled and not runner_files.is_test(path)
