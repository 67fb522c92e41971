"""`guards spec prove`."""

from __future__ import annotations

import os
from concurrent.futures import as_completed
from dataclasses import asdict

import click

from guards.cli import progress
from guards.cli.common import current_guarded, json_option, print_json, say, warn
from guards.core.errors import UNCHECKED, worst_exit_code
from guards.core.text import escape_controls
from guards.system import subprocesses
from guards.verification.proofs import control_proofs
from guards.verification.proofs.control_proofs import ControlProof
from guards.verification.proofs.faults import trial
from guards.verification.proofs.faults.model import Kind
from guards.verification.proofs.faults.report import Report
from guards.verification.specs import controls
from guards.verification.specs.controls import Control
from guards.verification.specs.spec_files import Spec
from guards.verification.specs.suite import DEFAULT_JOBS, Suite

timeout_option = click.option(
    "--timeout", type=click.FloatRange(0.1), help="Seconds for each run. Default: the spec's `timeout`, else 600."
)


@click.command("prove")
@click.argument("names", nargs=-1)
@click.option("--auto", is_flag=True, help="Generate faults in the bound files, instead of using the controls.")
@click.option(
    "--max-faults", type=click.IntRange(1), default=100, show_default=True, help="For each spec, with --auto."
)
@click.option("--max-time", type=click.FloatRange(1), default=600, show_default=True, help="Seconds, likewise.")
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
    """Plant each control's fault in a scratch copy: the spec must pass before, and fail after."""
    suite = Suite(current_guarded())
    if not auto:
        return _with_controls(suite, list(names), jobs or 1, timeout, as_json)
    at_once = jobs or min(os.cpu_count() or 1, DEFAULT_JOBS)
    return _with_faults(suite, list(names), trial.Bounds(max_faults, max_time, seed, at_once, timeout), as_json)


def _with_faults(suite: Suite, names: list[str], bounds: trial.Bounds, as_json: bool) -> int:
    run = suite.start(names)
    reports = []
    for spec in suite.select(names):
        with progress.bar("Faults") as advance:
            reports.append(trial.prove(suite, spec, bounds, advance))
        if not as_json:
            _show_faults(reports[-1])
    for fault in run.faults:
        warn(fault)
    if as_json:
        print_json({"auto": list(map(asdict, reports)), "seed": bounds.seed, **run.spec_count.as_json()})
    elif not names:
        say(str(run.spec_count))
    return worst_exit_code(run.exit_code, *(control_proofs.EXIT_CODES[report.outcome] for report in reports))


def _show_faults(report: Report) -> None:
    say(escape_controls(f"{report.outcome:<15}{report.name}  {report.reason}."))
    for each in report.survivors:
        what = f"{each.function} is emptied, and {each.change}" if each.kind is Kind.EMPTIED else each.change
        say(escape_controls(f"  {'survived':<13}{each.path}:{each.line}  {what}"))
    for function in report.unreached:
        say(escape_controls(f"  {'never run':<13}{function.path}:{function.line}  {function.function}"))


def _with_controls(suite: Suite, names: list[str], jobs: int, timeout: float | None, as_json: bool) -> int:
    specs = suite.select(names)
    run = suite.start(names)
    pairs = [(spec, control) for spec in specs for control in controls.of(spec)]
    bare = [spec.name for spec in specs if not controls.of(spec)]
    proofs = _prove_all(suite, pairs, jobs, timeout, is_quiet=as_json)
    for fault in run.faults:
        warn(fault)
    for name in bare:
        warn(f"{name} has no control, so nothing shows that it can fail.")
    if as_json:
        print_json({"controls": list(map(asdict, proofs)), "without_controls": bare, **run.spec_count.as_json()})
    elif not names:
        say(str(run.spec_count))
    codes = [control_proofs.EXIT_CODES[proof.outcome] for proof in proofs]
    if not proofs or (names and bare):
        codes.append(UNCHECKED)
    return worst_exit_code(run.exit_code, *codes)


def _prove_all(
    suite: Suite, pairs: list[tuple[Spec, Control]], jobs: int, timeout: float | None, is_quiet: bool
) -> list[ControlProof]:
    with progress.bar("Controls") as advance, subprocesses.workers(jobs) as pool:
        tasks = [pool.submit(control_proofs.prove, suite, spec, control, timeout) for spec, control in pairs]
        for done, task in enumerate(as_completed(tasks), 1):
            advance(done, len(tasks))
            proof = task.result()
            if not is_quiet:
                say(escape_controls(f"{proof.outcome:<15}{proof.name}  {proof.patch}: {proof.reason}"))
    return [task.result() for task in tasks]
