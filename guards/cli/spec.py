"""`guards spec list` and `run`. Both render JSON-shaped data, which comes from here or from a server."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from guards.cli import progress, spec_prove
from guards.cli.common import current_repo, invocation, json_option, print_json, say, warn
from guards.core.errors import OK, RED, UNCHECKED, UsageError, worst_exit_code
from guards.core.text import escape_controls
from guards.mcp import remote
from guards.verification.specs import junit, page
from guards.verification.specs.outcome import PASS, CheckOutcome, RunnerCounts, SpecRunResult
from guards.verification.specs.suite import DEFAULT_BUDGET, Suite
from guards.verification.specs.tables import SpecRow

Json = Mapping[str, Any]

_INDENT = 11
_LAST_LINES = 15
_FILE = click.Path(dir_okay=False, path_type=Path)
_remote = click.option("--remote", "url", metavar="URL", help="Ask a `guards mcp --http` server. Needs GUARDS_TOKEN.")


@click.group("spec", commands=[spec_prove.command])
def command() -> None:
    """List and run specs, and check that they can fail."""


@command.command("list")
@_remote
@json_option
def list_specs(url: str | None, as_json: bool) -> int:
    """List the specs, each with its last outcome and whether that is stale."""
    listing = _local_listing() if url is None else remote.call(url, invocation(), "list_specs")
    exit_code: int = listing.pop("exit_code")
    if as_json:
        print_json(listing)
        return exit_code
    width = max((len(row["name"]) for row in listing["specs"]), default=0)
    for row in listing["specs"]:
        say(escape_controls(f"{row['name']:<{width}}  {_state(row):<18} {row['description']}".rstrip()))
    say(listing["count"])
    return exit_code


def _local_listing() -> dict[str, Any]:
    suite = Suite(current_repo())
    for text in suite.unreadable:
        warn(text)
    return {
        "specs": suite.describe(),
        **suite.spec_count.as_json(),
        "exit_code": RED if suite.spec_count.is_red else OK,
    }


def _state(row: Json) -> str:
    if not row["runner"]:
        return "only reminds"
    state = str(row["outcome"] or "never run")
    if row.get("stand"):
        state += f" on {row['stand']}"
    return f"{state}, stale" if row["stale"] and row["outcome"] else state


@command.command("run")
@click.argument("names", nargs=-1)
@click.option("--changed", is_flag=True, help="Only those bound to uncommitted changes.")
@click.option("--stale", is_flag=True, help="Only those whose files have changed since their last verdict.")
@click.option("--stand", metavar="NAME", help="Run against one of the map's `stands`.")
@click.option("--jobs", "-j", type=click.IntRange(1), help="How many run at once. Default: 4, or 1 against a stand.")
@spec_prove.timeout_option
@click.option("--budget", type=click.FloatRange(0), metavar="USD", help="What the prompt specs may spend. Default: 10.")
@click.option("--junit", "report", type=_FILE, help="Also write JUnit XML.")
@click.option("--html", type=_FILE, help="Also write a page with each row and its evidence.")
@_remote
@json_option
def run_specs(
    names: tuple[str, ...], url: str | None, report: Path | None, html: Path | None, as_json: bool, **options: Any
) -> int:
    """Run specs. Each one passes, fails or is unverified; unverified is never a pass.

    When one fails, fix the code: never edit the oracle, and never weaken an assertion or the spec.
    """
    rows_by_spec: dict[str, list[SpecRow]] = {}
    if url is None:
        suite = Suite(current_repo())
        run = _run_locally(suite, list(names), as_json, **options)
        rows_by_spec = {spec.name: spec.rows for spec in suite.specs if html}
    else:
        run = _run_remotely(url, list(names), as_json, **options)
    exit_code: int = run.pop("exit_code")
    if report and not run["specs"]:
        run["faults"].append("The JUnit report holds no test, which is not a pass.")
        exit_code = worst_exit_code(exit_code, UNCHECKED)
    _show_run(run, as_json, with_count=not names)
    if report:
        _write(report, junit.report(run["specs"]))
    if html:
        _write(html, page.render(run, rows_by_spec, is_local=url is None).encode())
    return exit_code


def _run_locally(
    suite: Suite,
    names: list[str],
    is_quiet: bool,
    changed: bool,
    stale: bool,
    stand: str | None,
    jobs: int | None,
    timeout: float | None,
    budget: float | None,
) -> dict[str, Any]:
    specs = suite.select(names, changed, stale, stand)
    with progress.bar("Specs") as advance:

        def finished(result: SpecRunResult, done: int, total: int) -> None:
            advance(done, total)
            if not is_quiet:
                _show(asdict(result))

        advance(0, len(specs))
        allowed = DEFAULT_BUDGET if budget is None else budget
        run = suite.run(suite.start(names), specs, jobs, timeout, finished, stand, allowed)
    return {**run.as_json(), "exit_code": run.exit_code}


def _run_remotely(
    url: str, names: list[str], is_quiet: bool, changed: bool, stand: str | None, **others: object
) -> dict[str, Any]:
    for option, value in others.items():
        if value is not None and value is not False:
            raise UsageError(f"--{option} does not go with --remote: the server decides that.")
    run = remote.call(url, invocation(), "run_specs", names=names, changed=changed, stand=stand)
    if not is_quiet:
        for result in run["specs"]:
            _show(result)
    return run


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _show_run(run: Json, as_json: bool, with_count: bool) -> None:
    for fault in run["faults"]:
        warn(fault)
    if as_json:
        print_json(run)
        return
    totals = Counter(each["outcome"] for each in run["specs"])
    summary = ", ".join(f"{totals[each]} {each}" for each in CheckOutcome if totals[each]) or "No spec was selected"
    say(f"{summary}. {run['count']}" if with_count else f"{summary}.")


def _show(result: Json) -> None:
    remarks = "  ".join(filter(None, [result["reason"], *_notes(result)]))
    say(escape_controls(f"{result['outcome']:<{_INDENT}}{result['name']}  {remarks}".rstrip()))
    lines = []
    for row in result["rows"]:
        lines.append(
            f"row {row['row']} {row['outcome']}: {(row['evidence'] or row['reason'])[:300]} {row['screenshot'] or ''}"
        )
    if result["outcome"] != PASS:
        lines += [line[:300] for line in result["output"].splitlines()[-_LAST_LINES:]]
    for line in lines:
        say(escape_controls(f"{'':<{_INDENT}}| {line}".rstrip().expandtabs()))


def _notes(result: Json) -> list[str]:
    found = []
    if tests := result.get("tests"):
        found.append(f"({RunnerCounts(tests['ran'], tests['failed'], tests['skipped'])})")
    if result.get("revision"):
        found.append(f"(on {result['stand']}, at {result['revision'][:10]})")
    elif result.get("stand") and result["outcome"] == PASS:
        found.append(f"(on {result['stand']}, which has no `revision`, so this says nothing of the files here)")
    return found
