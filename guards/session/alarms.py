"""Tells an agent of breaches."""

from __future__ import annotations

from guards.core import roles
from guards.core.decision import FORBID, REFUSE, TESTS, Change, belongs, decide, needs_texts
from guards.core.errors import GuardsError
from guards.core.policy import place
from guards.core.text import as_arguments, decode, plain, quoted
from guards.ledger import contents, facts, remedies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.ledger.book import Ledger
    from guards.ledger.in_force import Guarded
    from guards.ledger.scan import Scan

_MOST_SHOWN = 20
_PAST_THE_GATE = "That was committed past the commit gate. Mend it, and amend the commit."


def after_call(ledger: Ledger, guarded: Guarded, key: str, result: Scan) -> tuple[str, str]:
    """What the agent must hear, and what it should know."""
    ours, others = list[str](), list[str]()
    for path, breach in sorted(ledger.breaches.items()):
        told = breach.get("told") or []
        if remedies.is_unknown(breach) and not told:
            (ours if key in breach["calls"] and breach.get("mixed") else others).append(path)
        elif not remedies.is_unknown(breach) and key in breach["calls"] and key not in told:
            ours.append(path)
        else:
            continue
        breach["told"] = [*told, key]
    notes = [f"Guards lets this through with a warning: {each}" for each in dict.fromkeys(result.warnings)][:10]
    waiting, committed = _content_notes(ledger, guarded, key, result)
    notes += waiting
    notes += [describe(ledger, guarded, others)] if others else []
    alarms = [*([_alarm(ledger, guarded, ours, ledger.calls[key]["role"])] if ours else []), *committed]
    return "\n".join(alarms), "\n".join(notes)[:6000]


def _alarm(ledger: Ledger, guarded: Guarded, paths: list[str], role: str) -> str:
    alone = [path for path in paths if ledger.breaches[path].get("alone") and len(ledger.calls) == 1]
    if guarded.policy.settings.get("on_breach") != "restore" or not alone:
        return describe(ledger, guarded, paths)
    lines = _lines(ledger, guarded, alone)
    done = remedies.restore(ledger, guarded.policy, alone, role)
    lines.append("Guards has put the earlier content back." if done.restored else "Guards could not put it back.")
    lines += [f"What it displaced is kept in {done.folder}"] if done.displaced else []
    lines.append("If your command was not the cause, tell the person. They can say yes with `guards allow PATH`.")
    left = [path for path in paths if path not in done.restored]
    return plain("\n".join([*lines, *([describe(ledger, guarded, left)] if left else [])]), keep="\n")


def _lines(ledger: Ledger, guarded: Guarded, paths: list[str]) -> list[str]:
    lines = []
    for path in paths[:_MOST_SHOWN]:
        breach, entry = ledger.breaches[path], guarded.policy.entry_for(path)
        who = "while several calls were open or one ran unwatched, so its writer is unknown"
        who = who if remedies.is_unknown(breach) else f"during a call of {breach['role']}, which may not change it"
        rule = f"{belongs(entry)} ({place(entry)}). {entry.get('why', '')}" if entry else "it lies outside `writes`."
        lines.append(f"Guards: {guarded.policy.prefix}{path} was {remedies.kind_of(breach)} {who}: {rule}".rstrip())
    return lines + [f"... and {len(paths) - _MOST_SHOWN} more; see `guards status`."] * (len(paths) > _MOST_SHOWN)


def describe(ledger: Ledger, guarded: Guarded, paths: list[str]) -> str:
    names = as_arguments([guarded.policy.prefix + path for path in paths[:_MOST_SHOWN]])
    sure = not any(ledger.breaches[path]["role"] == roles.UNKNOWN for path in paths)
    way_back = (
        f"{'This is a breach, and it' if sure else 'It'} blocks an agent's commit of those paths. "
        f"If your command did it, run `guards restore {names}` in {quoted(guarded.home)}; what that displaces is kept. "
        "If your command was not the cause, do not restore: ask the person, who can keep the change with "
        f"`guards accept {names}`."
    )
    if any((guarded.policy.entry_for(path) or {}).get("via") for path in paths):
        way_back += " A command that the map names may change it only in a call of its own, with no other program."
    return plain("\n".join([*_lines(ledger, guarded, paths), way_back]), keep="\n")


def _content_notes(ledger: Ledger, guarded: Guarded, key: str, result: Scan) -> tuple[list[str], list[str]]:
    """A shell edit's text is known only now: what the commit gate will refuse, and what has gone past it."""
    changes = []
    for difference in result.edited:
        if needs_texts(guarded.policy, difference.path):
            try:
                old, new = (decode(contents.load(guarded.tree, each)) for each in (difference.old, difference.new))
            except GuardsError:
                continue
            changes.append(Change(difference.path))
            changes[-1].texts = old, new
    completed = facts.complete(guarded.tree, guarded.policy, changes)
    violations = decide(guarded.policy, ledger.calls[key]["role"], completed).having(REFUSE)
    refused = [each for each in violations if each.guard in (FORBID, TESTS)][:10]
    landed = {guarded.policy.prefix + each.path for each in result.edited if each.equals_head}
    landed = landed if ledger.calls[key].get("commits") else set()
    return (
        [f"Guards will refuse this at commit: {each.message}" for each in refused if each.path not in landed],
        [f"Guards: {each.message} {_PAST_THE_GATE}" for each in refused if each.path in landed],
    )
