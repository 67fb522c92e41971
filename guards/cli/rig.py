"""`guards rig`."""

from __future__ import annotations

import json

import click

from guards.cli.common import current_repo, json_option, print_json, say
from guards.core.errors import OK, worst_exit_code
from guards.core.text import escape_controls
from guards.verification.rig import asking, report_store, report_text
from guards.verification.rig.report import GateReport


@click.group("rig")
def command() -> None:
    """Check a deterministic module against published answers and a second implementation."""


@command.command("gate")
@click.argument("name", required=False)
@click.option("--deep", is_flag=True, help="Also the slow cases, and five times as many inputs and steps.")
@click.option("--seed", type=click.IntRange(0), help="Seeds the inputs and the walk. Default: the map's.")
@json_option
def run_gate(name: str | None, deep: bool, seed: int | None, as_json: bool) -> int:
    """Check the published answers, then compare with the oracle, and count the mismatches.

    Fix the code: never edit the oracle or the answers, and never weaken an assertion.
    """
    return _show(report_store.run_gates(current_repo(), name, deep, seed), as_json)


@command.command("report")
@click.argument("name", required=False)
@json_option
def show_report(name: str | None, as_json: bool) -> int:
    """Print the last gate's report, and say if it is stale.

    Fix the code at the state that it names: never edit the oracle or the answers.
    """
    return _show(report_store.stored(current_repo(), name), as_json)


@command.command("ask")
@click.argument("state")
@click.option("--rig", "name", help="Needed if the map has several.")
@click.option("--depth", type=click.IntRange(1), default=1, show_default=True)
@click.option("--branch", help="Ask for the state after this branch instead.")
@json_option
def ask_oracle(state: str, name: str | None, depth: int, branch: str | None, as_json: bool) -> int:
    """Put one question to the oracle: a state's count for each branch, or the state after a branch.

    Never edit the oracle, and never copy its answers into the code.
    """
    answer = asking.ask(current_repo(), name, state, depth, branch)
    if as_json:
        print_json(answer)
        return OK
    counts = answer.pop("counts", {})
    assert isinstance(counts, dict)
    for key, value in [*sorted(counts.items()), *answer.items()]:
        shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        say(escape_controls(f"{key}: {shown}"))
    return OK


def _show(found: list[GateReport], as_json: bool) -> int:
    if as_json:
        print_json({"rigs": [report.as_json() for report in found]})
    else:
        say("\n".join(escape_controls(line) for report in found for line in report_text.lines(report)))
    return worst_exit_code(*(report.exit_code for report in found))
