"""Runs one spec."""

from __future__ import annotations

import glob
import json
import os
import re
import shlex
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

from guards.core.errors import GuardsError
from guards.shell.named_files import scripts_of
from guards.system import files, subprocesses
from guards.system.subprocesses import CommandResult
from guards.verification import headless, pipelines, startup_hooks
from guards.verification.certs import judge
from guards.verification.specs import junit, prompt_specs, row_answers, summaries
from guards.verification.specs.outcome import FAIL, PASS, UNVERIFIED, CheckOutcome, RunnerCounts, SpecRunResult
from guards.verification.specs.spec_files import JUNIT_PLACEHOLDER, PROMPT, ROWS_PLACEHOLDER, Spec

DEFAULT_TIMEOUT = 600.0
MAX_STORED_OUTPUT = 4000  # characters, from the end
# The launchers' own words. A failed import inside a test reads `ModuleNotFoundError: ...`.
_NO_RUNNER = re.compile(
    r"\A\s*(?:\S*python[\d.]*: (?:No module named|Error while finding module)|npm (?:error|ERR!) Missing script)"
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B")
_LAUNCHER_LINES = re.compile(r"\A\s*(?:[>$] .*\s*)*")  # npm and yarn print the script before they run it


class _CountSource(StrEnum):
    """Where a run's test counts come from."""

    REPORT = "its JUnit report"
    SUMMARY = "its runner's summary"


@dataclass(frozen=True)
class RunContext:
    """Where and how a spec runs."""

    root: str
    environ: Mapping[str, str]
    timeout: float | None = None  # in place of the spec's own
    agent_command: str | None = None
    budget: float | None = None
    evidence: str = ""  # an empty folder, for a prompt spec's files
    stand: str | None = None
    relocate: Callable[[str], str] = str  # in a proof, points a command's absolute paths at the scratch copy

    def shell(self, command: str, timeout: float, merge: bool = True) -> CommandResult:
        done = subprocesses.run(self.relocate(command), self.root, timeout, env=dict(self.environ), merge=merge)
        return replace(done, out=_TERMINAL_CODES.sub("", done.out), err=_TERMINAL_CODES.sub("", done.err))


def failure_reason(done: CommandResult) -> str:
    """Say in one line why a command failed."""
    if done.timed_out:
        return "it timed out"
    return done.last_line() or f"exit {done.code}"


def run(spec: Spec, context: RunContext) -> SpecRunResult:
    """Run a spec and return its result, with the full output."""
    start = time.monotonic()
    try:
        result = _run(spec, context)
    except GuardsError as error:
        result = SpecRunResult(spec.name, UNVERIFIED, str(error))
    return replace(result, seconds=round(time.monotonic() - start, 3))


def _run(spec: Spec, context: RunContext) -> SpecRunResult:
    if not spec.runner:
        return SpecRunResult(spec.name, UNVERIFIED, "it has no runner, so it only reminds")
    spec.validate()
    if spec.stands and context.stand not in spec.stands:
        return SpecRunResult(spec.name, UNVERIFIED, f"it runs only on a stand: use `--stand {spec.stands[0]}`")
    timeout = context.timeout or spec.timeout() or DEFAULT_TIMEOUT
    if spec.text("ready"):
        ready = context.shell(spec.text("ready"), timeout)
        if ready.code != 0:
            return SpecRunResult(spec.name, UNVERIFIED, f"`ready` failed: {failure_reason(ready)}", output=ready.out)
    with tempfile.TemporaryDirectory(prefix="guards-spec-", ignore_cleanup_errors=True) as spare:
        if spec.runner == PROMPT:
            job = prompt_specs.PromptRun(spec, context.evidence or spare, context.environ, timeout, context.budget)
            return prompt_specs.run(job, context.root, context.agent_command)
        return _run_command(spec, context, timeout, spare)


def _run_command(spec: Spec, context: RunContext, timeout: float, folder: str) -> SpecRunResult:
    command = spec.command()
    report = f"{folder}/junit.xml" if JUNIT_PLACEHOLDER in command else ""
    if spec.text("junit"):
        report = os.path.join(context.root, spec.text("junit"))
    earlier = _reports(report)
    filled = _fill(command, JUNIT_PLACEHOLDER, report)
    if ROWS_PLACEHOLDER in command:
        files.write(f"{folder}/rows.json", json.dumps([row.by_column() for row in spec.rows]).encode())
        filled = _fill(filled, ROWS_PLACEHOLDER, f"{folder}/rows.json")
    done = context.shell(pipelines.with_pipefail(startup_hooks.keeping_sitecustomize(filled)), timeout)
    if reason := _unverified_reason(done, command, context.root, timeout):
        return SpecRunResult(spec.name, UNVERIFIED, reason, output=done.out)
    counts, source = _counts(command, done.out, report, earlier)
    outcome, reason = _judge_command(done, counts, spec.expected_tests(), source)
    result = SpecRunResult(spec.name, outcome, reason, output=done.out, tests=counts)
    return _with_rows(spec, result) if ROWS_PLACEHOLDER in command else result


def _fill(command: str, placeholder: str, path: str) -> str:
    return command.replace(placeholder, shlex.quote(path))


def _judge_command(
    done: CommandResult, counts: RunnerCounts | None, expected: int | None, source: _CountSource
) -> tuple[CheckOutcome, str]:
    if done.code:
        return FAIL, f"exit {done.code}: {done.last_line()}".removesuffix(": ")
    for certificate in judge.find(done.out, "output") if judge.HEADER in done.out else ():
        if certificate.faults:
            return FAIL, f"it prints a red certificate: {'; '.join(certificate.faults)}"
    if counts is None:
        return _without_counts(done.out, expected, source)
    return _by_counts(counts, expected, source)


def _with_rows(spec: Spec, result: SpecRunResult) -> SpecRunResult:
    """Add each row's outcome from the command's answer. The worse of the two verdicts counts."""
    answers = [answer for each in headless.json_objects(result.output) for answer in row_answers.parse(each)]
    rows = row_answers.judge(spec.rows, [replace(answer, screenshot="") for answer in answers])
    outcome, reason = row_answers.summarize(rows)
    if outcome is FAIL or result.outcome is PASS:
        return replace(result, outcome=outcome, reason=reason, rows=rows)
    return replace(result, rows=rows)


def _unverified_reason(done: CommandResult, command: str, root: str, timeout: float) -> str:
    if done.timed_out:
        return f"it timed out after {timeout:g} seconds"
    if done.code == subprocesses.CANNOT_CHECK:
        return f"it could not check (exit {done.code}): {done.last_line()}".removesuffix(": ")
    if done.code == pipelines.BROKEN_PIPE:
        return "a program in its pipeline was cut short by `head`, `grep -q` or the like. Write to a file instead"
    if done.not_found or (done.code and _runner_is_missing(command, root, done.out)):
        return f"the runner is missing: {done.last_line()}"
    return ""


def _runner_is_missing(command: str, root: str, output: str) -> bool:
    """Whether the command failed only because its script is missing, which says nothing about the code."""
    scripts = scripts_of(command)
    return bool(_NO_RUNNER.search(output[-2000:]) or (scripts and not os.path.exists(os.path.join(root, scripts[0]))))


def _reports(pattern: str) -> dict[str, files.FileStamp | None]:
    """Return the stamps of the JUnit reports in a file, folder or glob. Maven and Gradle write one for each class."""
    if os.path.isdir(pattern):
        pattern = glob.escape(pattern) + "/*.xml"
    paths = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
    return {path: files.stamp(path) for path in paths}


def _counts(
    command: str, output: str, report: str, earlier: Mapping[str, files.FileStamp | None]
) -> tuple[RunnerCounts | None, _CountSource]:
    if report:
        return _in_new_reports(report, earlier), _CountSource.REPORT
    if printed := _printed_report(output):
        return junit.read(printed.encode()), _CountSource.REPORT
    return summaries.read(output, may_retry="||" in command), _CountSource.SUMMARY


def _printed_report(output: str) -> str:
    """Extract a JUnit report from the output, without what a launcher prints around it."""
    text = _LAUNCHER_LINES.sub("", output)
    if not text.startswith(("<?xml", "<testsuite")) or "<testsuite" not in text:
        return ""
    ends = [found.end() for found in re.finditer("</testsuites?>", text)]
    return text[: max(ends, default=len(text))]


def _in_new_reports(pattern: str, earlier: Mapping[str, files.FileStamp | None]) -> RunnerCounts | None:
    written = [path for path, stamp in _reports(pattern).items() if stamp != earlier.get(path)]
    found = [junit.read(files.read(path) or b"") for path in written]
    if not found or None in found:
        return None
    return sum(filter(None, found), RunnerCounts())


def _without_counts(output: str, expected: int | None, source: _CountSource) -> tuple[CheckOutcome, str]:
    """Judge a command that exited 0 and reported no test counts."""
    if source is _CountSource.REPORT:
        return UNVERIFIED, f"{source} is missing or unreadable"
    if summaries.is_cut_short(output):
        return UNVERIFIED, "the runner ended before its summary, as when the code under test exits"
    if expected is not None:
        return UNVERIFIED, "`expect_tests` needs counts, and the runner gave none. Have it write to {junit}"
    return PASS, ""


def _by_counts(counts: RunnerCounts, expected: int | None, source: _CountSource) -> tuple[CheckOutcome, str]:
    """Judge a command that exited 0 by its test counts."""
    if counts.failed:
        return FAIL, f"{source} holds a failure"
    if counts.ran < (expected or 0):
        return FAIL, f"`expect_tests` is {expected}, but only {counts.ran} ran"
    if not counts.ran:
        return UNVERIFIED, f"{source} holds no test that ran"
    return PASS, ""
