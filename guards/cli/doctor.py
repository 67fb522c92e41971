from __future__ import annotations

from dataclasses import asdict

import click

from guards.cli.common import current_guarded, json_option, print_json, say
from guards.core.errors import OK, RED, BrokenMapError
from guards.hosts.wiring import Finding, Level
from guards.install import doctor


@click.command("doctor")
@click.option("--cert", is_flag=True, help="Also print an absence certificate for the guard itself.")
@json_option
def command(cert: bool, as_json: bool) -> int:
    """Prove that the installed hooks bite."""
    try:
        result = doctor.examine(current_guarded())
    except BrokenMapError as error:
        result = doctor.Examination([Finding(Level.RED, str(error))])
    if as_json:
        report: dict[str, object] = {"checks": list(map(asdict, result.findings))}
        if cert:
            report["certificate"] = result.certificate()
        print_json(report)
    else:
        for finding in result.findings:
            say(f"{finding.level:<5}{finding.message}")
        say(_conclusion(result, cert))
    return RED if result.reds else OK


def _conclusion(result: doctor.Examination, cert: bool) -> str:
    if cert:
        return result.certificate()
    return "The guard is not whole." if result.reds else "The guard bites."
