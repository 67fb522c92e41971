from __future__ import annotations

from dataclasses import asdict

import click

from guards.cli.common import current_policies, invocation, json_option, print_json, say, warn
from guards.commands import explain, overview
from guards.commands.overview import EntrySummary, Overview
from guards.core.entries import MapLocation, Severity
from guards.core.text import escape_controls, join_limited, pluralize

_FOR_OTHERS = {Severity.REFUSE: "", Severity.ASK: "; others ask first", Severity.WARN: "; others get a warning"}
_WITH_NO_OWNER = {Severity.REFUSE: "no agent", Severity.ASK: "agents ask first", Severity.WARN: "agents get a warning"}


@click.command("explain")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@json_option
def command(paths: tuple[str, ...], as_json: bool) -> int:
    """Say who owns a path, which line decides, and which specs and rule packs are bound to it.

    With no path, show who owns what, with file counts. Leave a path that you do not own to its owner, and never edit
    the oracle.
    """
    if paths:
        _explain_paths(list(paths), as_json)
    else:
        _explain_all(as_json)
    return 0


def _explain_paths(paths: list[str], as_json: bool) -> None:
    found, notices = explain.explain(current_policies(), paths)
    for notice in notices:
        warn(notice)
    if as_json:
        print_json({"paths": [each._asdict() for each in found]})
        return
    for each in found:
        say(f"{each.path}: {each.summary}")
        details = {"why": each.why, "specs": ", ".join(each.specs), "rules": ", ".join(each.rules)}
        for label, value in details.items():
            if value:
                say(f"  {label}: {value}")


def _explain_all(as_json: bool) -> None:
    repo = current_policies().required(invocation().cwd)
    for notice in filter(None, [repo.notice, *repo.policy.document_errors]):
        warn(notice)
    counts = overview.count_files(repo)
    if as_json:
        print_json(asdict(counts))
    else:
        _show(counts)


def _show(counts: Overview) -> None:
    for entry in counts.entries:
        say(f"{pluralize(entry.files, 'file'):>12}  {_who(entry)} ({MapLocation(entry.map, entry.line)})")
        say(f"{'':12}  {escape_controls(join_limited(entry.paths, 6) or entry.why)}")
    say(f"{pluralize(counts.free, 'file'):>12}  free, of {counts.files} in all")
    if counts.tests:
        say(f"{pluralize(counts.tests, 'file'):>12}  checked for weakened tests")
    for role, patterns in counts.confined.items():
        say(f"{role} writes only {join_limited(patterns)}." if patterns else f"{role} writes nothing.")


def _who(entry: EntrySummary) -> str:
    text = _WITH_NO_OWNER[entry.others]
    if entry.owners:
        text = ", ".join(entry.owners) + _FOR_OTHERS[entry.others]
    if entry.via:
        text += f", except through {join_limited([f'`{via}`' for via in entry.via], 3)}"
    if entry.new_files_are_free:
        text += "; new files are free"
    if entry.readers is not None:
        text += f"; read by {', '.join(entry.readers) or 'no agent'}"
    return text
