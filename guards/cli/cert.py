"""`guards cert`."""

from __future__ import annotations

import os
import stat
import sys
from pathlib import Path

import click

from guards.cli import grid
from guards.cli.common import current_policies, invocation, json_option, print_json, say
from guards.core.errors import OK, RED, UsageError
from guards.core.text import decode, escape_controls
from guards.verification.certs import self_test, verifiers
from guards.verification.certs.report import CertificateReport


@click.command("cert")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False))
@click.option("--expect", type=click.IntRange(0), help="How many certificates there must be.")
@click.option("--self-test", "tests_itself", is_flag=True, help="Show that the judge can tell sound from broken.")
@click.option(
    "--timeout", type=click.FloatRange(0.1), default=600, show_default=True, help="Seconds for each verifier."
)
@json_option
def command(paths: tuple[str, ...], expect: int | None, tests_itself: bool, timeout: float, as_json: bool) -> int:
    """Judge the absence certificates in files, on stdin, or from the verifiers under `certs:` in the map."""
    if tests_itself and paths:
        raise UsageError("--self-test judges no files. Run it on its own.")
    if tests_itself:
        return _self_test(as_json)
    report = _of_files(paths) if paths else _of_stdin_or_verifiers(timeout)
    if expect is not None:
        report.expected = expect
    if as_json:
        print_json(report.as_json())
    else:
        _show(report)
    return report.exit_code


def _of_files(paths: tuple[str, ...]) -> CertificateReport:
    """Judge the certificates in files. A file that is named twice counts once."""
    report = CertificateReport()
    for path in {os.path.realpath(path): path for path in paths}.values():
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        report.read(path, decode(data))
    return report


def _of_stdin_or_verifiers(timeout: float) -> CertificateReport:
    repo = current_policies().repo_at(invocation().cwd)
    if repo and repo.policy.verification.get("certs"):
        piped = _piped()
        if not piped:
            return verifiers.run(repo, timeout)
    elif sys.stdin.isatty():
        raise UsageError("give files, pipe some output in, or list verifiers under `certs:` in the map.")
    else:
        piped = sys.stdin.buffer.read()
    report = CertificateReport()
    report.read("stdin", decode(piped))
    return report


def _piped() -> bytes:
    """Read stdin only if it is a pipe or a file.

    An agent's host or a CI runner may leave a socket there, which never ends.
    """
    mode = os.fstat(0).st_mode
    return sys.stdin.buffer.read() if stat.S_ISFIFO(mode) or stat.S_ISREG(mode) else b""


def _show(report: CertificateReport) -> None:
    grid.show(
        ("red" if each.faults else "sound", f"{each.source}:{each.line}", "; ".join(each.faults))
        for each in report.certificates
    )
    for source, output in {each.source: each.output for each in report.certificates if each.output}.items():
        say(escape_controls(f"{source} also printed:"))
        for line in output:
            say(escape_controls(f"  | {line}".expandtabs()))
    for note in report.notes:
        say(note.text)
    say(str(report.count))


def _self_test(as_json: bool) -> int:
    cases = self_test.run()
    if as_json:
        print_json({"cases": [{"case": each.name, "right": each.is_right} for each in cases]})
    else:
        grid.show(map(_row, cases))
    return OK if all(each.is_right for each in cases) else RED


def _row(case: self_test.SelfTestCase) -> tuple[str, str]:
    verdict = "accepted" if case.is_accepted else "rejected"
    return "ok" if case.is_right else "WRONG", f"{case.name}: {verdict}"
