from __future__ import annotations

from dataclasses import asdict

import click

from guards.cli.common import current_repo, json_option, print_json, say
from guards.core.errors import OK, RED, BrokenMapError
from guards.hosts.wiring import Finding, Level
from guards.install import doctor


@click.command("doctor")
@click.option("--cert", is_flag=True, help="Also print an absence certificate for the guard itself.")
@json_option
def command(cert: bool, as_json: bool) -> int:
    """Check that the installed hooks block a forbidden edit."""
    try:
        report = doctor.run_checks(current_repo())
    except BrokenMapError as error:
        report = doctor.DoctorReport([Finding(Level.RED, str(error))])
    if as_json:
        fields: dict[str, object] = {"checks": list(map(asdict, report.findings))}
        if cert:
            fields["certificate"] = report.certificate()
        print_json(fields)
    else:
        for finding in report.findings:
            say(f"{finding.level:<5}{finding.message}")
        say(_conclusion(report, cert))
    return RED if report.failures else OK


def _conclusion(report: doctor.DoctorReport, cert: bool) -> str:
    if cert:
        return report.certificate()
    return "Guards is not fully working." if report.failures else "Guards is working."
