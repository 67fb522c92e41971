"""Shows that a spec can fail: a control goes into a scratch copy, and the unmodified runner must notice."""

from __future__ import annotations

import os
from dataclasses import dataclass
from enum import StrEnum

from guards.core.errors import OK, RED, UNCHECKED, GuardsError
from guards.core.own_files import MAP
from guards.core.text import join_limited
from guards.system import files
from guards.system.git import Git
from guards.verification.proofs import build_errors, scratch
from guards.verification.proofs.scratch import Scratch
from guards.verification.specs import results, runner_files, running
from guards.verification.specs.controls import Control
from guards.verification.specs.outcome import FAIL, PASS, SpecRunResult
from guards.verification.specs.spec_files import PROMPT, Spec
from guards.verification.specs.suite import Suite


class ProofOutcome(StrEnum):
    PROVEN = "proven"
    PROBE = "probe"
    UNABLE = "unable-to-fail"
    NOTHING = "proves-nothing"


EXIT_CODES = {
    ProofOutcome.PROVEN: OK,
    ProofOutcome.PROBE: OK,
    ProofOutcome.UNABLE: RED,
    ProofOutcome.NOTHING: UNCHECKED,
}


@dataclass(frozen=True)
class ControlProof:
    name: str
    patch: str  # names the control, of either form
    outcome: ProofOutcome
    reason: str


def prove(suite: Suite, spec: Spec, control: Control, timeout: float | None) -> ControlProof:
    try:
        outcome, reason = _attempt(suite, spec, control, timeout)
    except (GuardsError, OSError) as error:
        return ControlProof(spec.name, str(control), ProofOutcome.NOTHING, f"it proves nothing: {error}")
    return ControlProof(spec.name, str(control), outcome, reason)


def clean_run(spec: Spec, copies: Scratch) -> SpecRunResult:
    with copies.copy() as context:
        clean = running.run(spec, context)
    if clean.outcome is not PASS:
        raise GuardsError(f"the clean run does not pass ({clean.outcome}: {clean.reason})")
    return clean


def confirm(spec: Spec, copies: Scratch) -> None:
    """A run can leave a lock or bad rows outside its copy. All later runs then fail, whatever their fault."""
    with copies.copy() as context:
        again = running.run(spec, context)
    if again.outcome is not PASS:
        raise GuardsError(
            f"afterwards the spec no longer passes without a fault ({again.reason}). "
            "Have it clear, as it starts, what an earlier run leaves outside the repository"
        )


def _attempt(suite: Suite, spec: Spec, control: Control, timeout: float | None) -> tuple[ProofOutcome, str]:
    original = suite.context(spec, timeout)
    touched_paths = control.touched_paths(Git(original.root, original.environ))
    runner = runner_files.of(spec, original.root, suite.agent_command)
    judges = [path for path in touched_paths if _is_part_of_runner(suite, spec, runner, path)]
    if judges and not control.is_probe:
        raise GuardsError(f"the patch touches the spec or its runner: {join_limited(judges)}")
    copies = Scratch(original)
    clean = clean_run(spec, copies)
    with copies.copy() as context:
        control.apply(Git(context.root, context.environ))
        scratch.mark_as_new(context.root, touched_paths)
        garbled = [path for path in touched_paths if _parses(original.root, path) and not _parses(context.root, path)]
        broken = running.run(spec, context)
    if broken.outcome is PASS:
        return ProofOutcome.UNABLE, "the spec stays green with this fault, so it is unable to fail"
    if broken.outcome is not FAIL:
        raise GuardsError(f"with the patch the spec is unverified ({broken.reason})")
    if control.is_probe:
        return ProofOutcome.PROBE, "a probe: it shows only that the reporting path is alive"
    _insist_on_a_build(
        garbled, build_errors.find_in_output(broken.output, clean.output, set(touched_paths) - set(runner.programs))
    )
    if spec.runner != PROMPT:  # another agent's run would cost money
        confirm(spec, copies)
    return ProofOutcome.PROVEN, f"the fault turns it red ({broken.reason})"


def _parses(root: str, path: str) -> bool:
    data = files.read(f"{root}/{path}")
    return data is None or build_errors.parses(path, data)


def _insist_on_a_build(garbled: list[str], find_in_output: str) -> None:
    if garbled:
        raise GuardsError(
            f"a check must fail, not the build, and the fault is a syntax error in {join_limited(garbled)}"
        )
    if find_in_output:
        raise GuardsError(f"a check must fail, not the build ({find_in_output})")


def _is_part_of_runner(suite: Suite, spec: Spec, runner: runner_files.RunnerFiles, path: str) -> bool:
    """A test, or a file that the command names, is part of the runner. A bound source is only handed to it."""
    policy = suite.guarded.policy
    home = spec.home(suite.root)
    real = os.path.realpath(f"{home}/{path}")
    if real in (os.path.realpath(f"{suite.root}/{spec.file}"), os.path.realpath(f"{home}/{MAP}")):
        return True
    if real in [os.path.realpath(f"{home}/{each}") for each in runner.programs]:
        return not _is_own_subject(suite, spec, path)
    is_named = bool(results.named_among(runner.arguments, [path]))
    if results.bound_among(policy, spec.name, [path]):
        return is_named and runner_files.is_test(path)
    return is_named or runner_files.is_test(path)


def _is_own_subject(suite: Suite, spec: Spec, path: str) -> bool:
    """A verifier that the spec's `paths` name outright. A test that is listed beside its subject is none."""
    policy = suite.guarded.policy
    is_spelled = any(patterns.spells(policy.key(path)) for patterns in results.patterns_of(policy, spec.name))
    return is_spelled and not runner_files.is_test(path)
