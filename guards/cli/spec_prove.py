"""`guards spec prove`."""

from __future__ import annotations

import os
from concurrent.futures import as_completed
from dataclasses import asdict

import click

from guards.cli import progress
from guards.cli.common import current_repo, json_option, print_json, say, warn
from guards.core.errors import UNCHECKED, worst_exit_code
from guards.core.text import escape_controls
from guards.system import git, subprocesses
from guards.verification.proofs import control_proofs, scratch
from guards.verification.proofs.control_proofs import ControlProof
from guards.verification.proofs.faults import prove
from guards.verification.proofs.faults.model import FaultKind
from guards.verification.proofs.faults.report import FaultReport
from guards.verification.proofs.scratch_runs import ScratchRunner
from guards.verification.specs import controls
from guards.verification.specs.suite import DEFAULT_JOBS, Suite

timeout_option = click.option(
    "--timeout", type=click.FloatRange(0.1), help="Seconds for each run. Default: the spec's `timeout`, else 600."
)


@click.command("prove")
@click.argument("names", nargs=-1)
@click.option("--auto", is_flag=True, help="Generate faults in the bound files, instead of using the controls.")
@click.option("--max-faults", type=click.IntRange(1), default=500, show_default=True, help="Per spec, with --auto.")
@click.option("--max-time", type=click.FloatRange(1), default=600, show_default=True, help="Seconds per spec.")
@click.option("--seed", type=int, default=0, show_default=True, help="Chooses among the generated faults.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="How many run at once. Default: 1; with --auto, up to 4.")
@timeout_option
@json_option
def command(
    names: tuple[str, ...],
    auto: bool,
    max_faults: int,
    max_time: float,
    seed: int,
    jobs: int | None,
    timeout: float | None,
    as_json: bool,
) -> int:
    """Check that specs can fail: break the code in a scratch copy, and expect each spec to turn red."""
    suite = Suite(current_repo())
    specs = suite.select(list(names))
    run = suite.start(list(names))
    environ = git.environment(suite.repo.tree.invocation.environ)
    with scratch.pools({spec.home(suite.root) for spec in specs}, environ) as pools:
        runners = [ScratchRunner(spec, suite.context(spec, timeout), pools[spec.home(suite.root)]) for spec in specs]
        if auto:
            limits = prove.FaultLimits(max_faults, max_time, seed, jobs or min(os.cpu_count() or 1, DEFAULT_JOBS))
            reports = [_prove_with_faults(suite, runner, limits, is_quiet=as_json) for runner in runners]
            codes = [report.outcome.exit_code for report in reports]
            document = {"auto": list(map(asdict, reports)), "seed": seed}
        else:
            proofs = _prove_with_controls(suite, runners, jobs or 1, is_quiet=as_json)
            bare = [spec.name for spec in specs if not controls.of(spec)]
            for name in bare:
                warn(f"{name} has no control, so nothing shows that it can fail.")
            codes = [proof.outcome.exit_code for proof in proofs]
            if not proofs or (names and bare):
                codes.append(UNCHECKED)
            document = {"controls": list(map(asdict, proofs)), "without_controls": bare}
    for fault in run.faults:
        warn(fault)
    if as_json:
        print_json({**document, **run.spec_count.as_json()})
    elif not names:
        say(str(run.spec_count))
    return worst_exit_code(run.exit_code, *codes)


def _prove_with_faults(suite: Suite, runner: ScratchRunner, limits: prove.FaultLimits, is_quiet: bool) -> FaultReport:
    with progress.bar("Faults") as advance:
        report = prove.prove(suite, runner, limits, advance)
    if not is_quiet:
        _show_faults(report)
    return report


def _show_faults(report: FaultReport) -> None:
    say(escape_controls(f"{report.outcome:<15}{report.name}  {report.reason}."))
    for each in report.survivors:
        change = f"{each.function} is emptied, and {each.change}" if each.kind is FaultKind.EMPTIED else each.change
        say(escape_controls(f"  {'critical' if each.critical else 'survived':<13}{each.path}:{each.line}  {change}"))
    for code in report.unreached:
        what = f"a branch of {code.function}" if code.branch else code.function
        say(escape_controls(f"  {'never run':<13}{code.path}:{code.line}  {what}"))


def _prove_with_controls(suite: Suite, runners: list[ScratchRunner], jobs: int, is_quiet: bool) -> list[ControlProof]:
    pairs = [(runner, control) for runner in runners for control in controls.of(runner.spec)]
    with progress.bar("Controls") as advance, subprocesses.workers(jobs) as pool:
        tasks = [pool.submit(control_proofs.prove, suite, runner, control) for runner, control in pairs]
        for done, task in enumerate(as_completed(tasks), 1):
            advance(done, len(tasks))
            proof = task.result()
            if not is_quiet:
                say(escape_controls(f"{proof.outcome:<15}{proof.name}  {proof.patch}: {proof.reason}"))
    return [task.result() for task in tasks]
