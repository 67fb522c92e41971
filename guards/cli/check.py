from __future__ import annotations

import click

from guards.cli.common import current_maps, json_option, print_json, say, warn
from guards.commands import totals
from guards.commands.check.outcome import Outcome
from guards.commands.check.request import of_request
from guards.commands.totals import Effect
from guards.core import advice
from guards.core.entries import Severity
from guards.core.errors import OK, REFUSED
from guards.core.text import escape_controls, join_limited, pluralize
from guards.core.verdict import Violation

_VERBS = {Effect.REFUSE: "refuses", Effect.ASK: "asks about", Effect.WARN: "warns of", Effect.UNJUDGED: "cannot judge"}
_LEADS = {Effect.REFUSE: "", Effect.ASK: "question: ", Effect.WARN: "warning: "}


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(readable=False))
@click.option("--staged", is_flag=True, help="Judge what a commit would hold. This is the default.")
@click.option("--range", "span", metavar="A..B", help="Judge each commit by its trailers and the map at A.")
@click.option("--map", "map_file", metavar="FILE", help="With --range: try this map instead, and give totals.")
@click.option("--command", "line", metavar="CMD", help="Show what a shell command would write. Nothing of it runs.")
@click.option("--read", "is_read", is_flag=True, help="Judge reading the paths instead of changing them.")
@click.option(
    "--role",
    help="Default: whoever runs this; for --command and --read, `main`. With --range: of commits with no trailer.",
)
@click.option("--format", "style", type=click.Choice(["text", "github"]), default="text", help="github: annotations.")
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
    outcome = of_request(current_maps(), list(paths), staged, span, line, role, map_file, is_read)
    for notice in outcome.notices:
        warn(notice)
    if as_json:
        print_json(outcome.as_json())
    else:
        _show(outcome, style, is_a_trial=map_file is not None)
    return REFUSED if outcome.is_refused else OK


def _show(outcome: Outcome, style: str, is_a_trial: bool) -> None:
    _show_writes(outcome)
    if not outcome.is_checked:
        say("Nothing was checked. To try a map on these commits, add --map guards.yaml.")
    elif style == "github":
        _show_annotations(outcome)
    elif is_a_trial:
        _show_trial(outcome)
    else:
        _show_verdict(outcome)
    for label, names in (("Specs", outcome.specs), ("Rule packs", outcome.rules)):
        if names:
            say(f"{label}: {', '.join(names)}")


def _show_writes(outcome: Outcome) -> None:
    if outcome.writes is None:
        return
    for path, why in outcome.writes.items():
        say(f"writes {path}: {why}")
    say("It may write more; the after-check would see that." if outcome.is_opaque else "It writes nothing else.")


def _show_verdict(outcome: Outcome) -> None:
    _show_warnings(outcome)
    if outcome.is_refused and outcome.commits:
        _show_totals(outcome)
    say(advice.format_report(outcome.refusals) if outcome.is_refused else "The map allows this.")


def _show_trial(outcome: Outcome) -> None:
    """It offers no way on, as nobody is held up."""
    for effect, lead in _LEADS.items():
        for line in advice.reason_lines(outcome.effects[effect]):
            say(lead + line)
    _show_totals(outcome)
    if outcome.effects[Effect.UNJUDGED]:
        say("An entry with `via` goes by the command that wrote a file, which history does not show.")
    say(_conclusion(outcome))


def _conclusion(outcome: Outcome) -> str:
    commits = totals.commits_by_effect(outcome.effects)
    return (
        f"This map would have refused {commits[Effect.REFUSE]} of {pluralize(outcome.commits or 0, 'commit')}, "
        f"asked about {commits[Effect.ASK]} more, and warned of {commits[Effect.WARN]} more."
    )


def _show_warnings(outcome: Outcome) -> None:
    for line in advice.reason_lines([each for each in outcome.violations if each.action is Severity.WARN]):
        say(f"warning: {line}")


def _show_totals(outcome: Outcome) -> None:
    if outcome.violations:
        say("By map line:")
    for total in totals.by_line(outcome.effects):
        extent = f"{pluralize(total.commits, 'commit')}, {pluralize(len(total.paths), 'file')}"
        say(f"  {total.place} {_VERBS[total.effect]} {extent}: {escape_controls(join_limited(total.paths, 3))}")


def _show_annotations(outcome: Outcome) -> None:
    for violation in outcome.violations:
        say(_annotation(violation))
    if outcome.is_refused and outcome.commits:
        say(advice.approve_hint(outcome.refusals))


def _annotation(violation: Violation) -> str:
    level = "warning" if violation.action is Severity.WARN else "error"
    properties = []
    if violation.path:
        properties.append(f"file={_escaped(violation.path, ':,')}")
    if violation.file_line:
        properties.append(f"line={violation.file_line}")
    properties.append("title=Guards")
    message = f"{violation.commit[:10]}: {violation.message}" if violation.commit else violation.message
    return f"::{level} {','.join(properties)}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    """For a workflow command of GitHub Actions."""
    for char in "%\r\n" + also:
        text = text.replace(char, f"%{ord(char):02X}")
    return text
