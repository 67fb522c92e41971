from __future__ import annotations

import click

from guards.cli.common import current_policies, invocation, json_option, print_json, say, warn
from guards.commands import totals
from guards.commands.check.request import CheckRequest, run_check
from guards.commands.check.result import CheckResult
from guards.commands.totals import Effect
from guards.core import advice
from guards.core.entries import Severity
from guards.core.errors import OK
from guards.core.text import escape_controls, join_limited, pluralize
from guards.core.verdict import Violation

_VERBS = {Effect.REFUSE: "refuses", Effect.ASK: "asks about", Effect.WARN: "warns of", Effect.UNJUDGED: "cannot judge"}
_PREFIXES = {Effect.REFUSE: "", Effect.ASK: "question: ", Effect.WARN: "warning: "}


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--staged", is_flag=True, help="Judge what a commit would hold. This is the default.")
@click.option("--range", "span", metavar="A..B", help="Judge each commit by its trailers and the map at A.")
@click.option("--map", "map_file", metavar="FILE", help="With --range: try this map instead, and give totals.")
@click.option("--command", "line", metavar="CMD", help="Show what a shell command would write. It is not run.")
@click.option("--read", "is_read", is_flag=True, help="Judge reading the paths instead of changing them.")
@click.option(
    "--role",
    help="Default: whoever runs this; for --command and --read, `main`. With --range: of commits with no trailer.",
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="github: annotations, and a job summary.",
)
@json_option
def command(
    paths: tuple[str, ...],
    staged: bool,
    span: str | None,
    map_file: str | None,
    line: str | None,
    is_read: bool,
    role: str | None,
    style: str,
    as_json: bool,
) -> int:
    """Give the map's verdict on paths, a shell command, a range of commits or what is staged, changing nothing.

    Never work around a refusal, and never weaken an assertion to get through.
    """
    result = run_check(current_policies(), CheckRequest(list(paths), staged, span, line, is_read, role, map_file))
    for notice in result.notices:
        warn(notice)
    if as_json:
        print_json(result.as_json())
    else:
        _show(result, style, is_trial=map_file is not None)
    return result.exit_code


def _show(result: CheckResult, style: str, is_trial: bool) -> None:
    _show_writes(result)
    if not result.is_checked:
        say("Nothing was checked. To try a map on these commits, add --map guards.yaml.")
    elif style == "github":
        _show_annotations(result)
        _append_job_summary(result)
    elif is_trial:
        _show_trial(result)
    else:
        _show_verdict(result)
    for label, names in (("Specs", result.specs), ("Rule packs", result.rules)):
        if names:
            say(f"{label}: {', '.join(names)}")


def _show_writes(result: CheckResult) -> None:
    if result.writes is None:
        return
    for path, why in result.writes.items():
        say(f"writes {path}: {why}")
    if result.is_opaque:
        say("It may write files that it does not name. Guards would check those after the call.")
    else:
        say("It writes nothing else." if result.writes else "It writes no file.")


def _show_verdict(result: CheckResult) -> None:
    _show_warnings(result)
    if result.is_refused and result.commits:
        _show_totals(result)
    if result.is_refused:
        say(advice.format_report(result.refusals))
        if all(each.severity is Severity.ASK for each in result.refusals):
            say("The map says `ask` here, so before an agent's call Guards asks the person.")
    else:
        say("The map allows this." if result.exit_code == OK else "Not all of this could be checked.")


def _show_trial(result: CheckResult) -> None:
    """Show what the map would have done, with no next steps, since nothing is blocked."""
    for effect, lead in _PREFIXES.items():
        for line in advice.reason_lines(result.effects[effect]):
            say(lead + line)
    _show_totals(result)
    if result.effects[Effect.UNJUDGED]:
        say("An entry with `via` goes by the command that wrote a file, which history does not show.")
    say(_conclusion(result))


def _conclusion(result: CheckResult) -> str:
    commits = totals.commits_by_effect(result.effects)
    return (
        f"This map would have refused {commits[Effect.REFUSE]} of {pluralize(result.commits or 0, 'commit')}, "
        f"asked about {commits[Effect.ASK]} more, and warned of {commits[Effect.WARN]} more."
    )


def _show_warnings(result: CheckResult) -> None:
    for line in advice.reason_lines([each for each in result.violations if each.severity is Severity.WARN]):
        say(f"warning: {line}")


def _show_totals(result: CheckResult) -> None:
    if result.violations:
        say("By map line:")
    for total in totals.by_line(result.effects):
        extent = f"{pluralize(total.commits, 'commit')}, {pluralize(len(total.paths), 'file')}"
        say(f"  {total.location} {_VERBS[total.effect]} {extent}: {escape_controls(join_limited(total.paths, 3))}")


def _show_annotations(result: CheckResult) -> None:
    for violation in result.violations:
        say(_annotation(violation))
    if result.is_refused and result.commits:
        say(advice.approve_hint(result.refusals))


def _append_job_summary(result: CheckResult) -> None:
    path = invocation().environ.get("GITHUB_STEP_SUMMARY")
    if path and result.summarize:
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(result.summarize())


def _annotation(violation: Violation) -> str:
    level = "warning" if violation.severity is Severity.WARN else "error"
    properties = []
    if violation.path:
        properties.append(f"file={_escaped(violation.path, ':,')}")
    if violation.file_line:
        properties.append(f"line={violation.file_line}")
    properties.append("title=Guards")
    message = f"{violation.commit[:10]}: {violation.message}" if violation.commit else violation.message
    return f"::{level} {','.join(properties)}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    """Escape text for a workflow command of GitHub Actions."""
    for char in "%\r\n" + also:
        text = text.replace(char, f"%{ord(char):02X}")
    return text
