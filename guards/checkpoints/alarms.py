"""Tells an agent of breaches, and of what the commit gate will say to a shell edit."""

from __future__ import annotations

from dataclasses import replace

from guards.core import advice
from guards.core.actions import Acceptance
from guards.core.decision import decide
from guards.core.text import as_arguments, escape_controls, shell_quote
from guards.core.verdict import Checkpoint, Guard, Stage, Violation
from guards.session.event import (
    HookAnswer,
)
from guards.tracking import remedies, standing
from guards.tracking.disk import copies
from guards.tracking.disk.differences import Difference
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.records import Breach
from guards.tracking.scan import Findings

_LONGEST_NOTES = 6000
_PAST_THE_GATE = "That was committed past the commit gate. Mend it, and amend the commit."


def after_call(ledger: Ledger, guarded: GuardedRepo, key: str, findings: Findings) -> HookAnswer:
    """What the agent must hear, and what it should know."""
    call = ledger.calls[key]
    ours, others = _newly_told(ledger, key)
    alarms = [_alarm(ledger, guarded, ours, call.role)]
    notes = [*findings.notices]
    notes += [f"Guards lets this through with a warning: {line}" for line in advice.reason_lines(findings.warnings)]
    if call.free:
        refused = _refused_at_commit(guarded, call.role, findings.edited)
        landed = {guarded.policy.prefix + each.path for each in findings.edited if each.equals_head and call.commits}
        waiting = advice.reason_lines([each for each in refused if each.path not in landed])
        committed = advice.reason_lines([each for each in refused if each.path in landed])
        notes += [f"Guards will refuse this at commit: {line}" for line in waiting]
        alarms += [f"Guards: {line} {_PAST_THE_GATE}" for line in committed]
    notes.append(describe(ledger, guarded, others, call.role))
    return HookAnswer(alarm="\n".join(filter(None, alarms)), context="\n".join(filter(None, notes))[:_LONGEST_NOTES])


def _newly_told(ledger: Ledger, key: str) -> tuple[list[str], list[str]]:
    """The breaches that the call may have made, and those of an unknown writer that nobody has heard of."""
    ours = []
    others = []
    for path, breach in sorted(ledger.breaches.items()):
        is_suspect = key in breach.calls and (breach.mixed or not breach.is_unknown)
        is_news = not breach.told if breach.is_unknown else is_suspect and key not in breach.told
        if not is_news:
            continue
        breach.told.append(key)
        if is_suspect:
            ours.append(path)
        else:
            others.append(path)
    return ours, others


def _alarm(ledger: Ledger, guarded: GuardedRepo, paths: list[str], role: str) -> str:
    certain = [path for path in paths if ledger.breaches[path].alone and len(ledger.writing_calls()) == 1]
    if not guarded.policy.restores_breaches or not certain:
        return describe(ledger, guarded, paths, role)
    lines = _lines(ledger, guarded, certain)
    done = remedies.restore(ledger, guarded.policy, certain, role)
    lines.append("Guards has put the earlier content back." if done.restored else "Guards could not put it back.")
    if done.displaced:
        lines.append(f"What it displaced is kept in {done.folder}")
    lines.append("If your command was not the cause, tell the person. They can say yes with `guards allow PATH`.")
    lines.append(describe(ledger, guarded, [path for path in paths if path not in done.restored], role))
    return escape_controls("\n".join(filter(None, lines)), keep="\n")


def _lines(ledger: Ledger, guarded: GuardedRepo, paths: list[str]) -> list[str]:
    prefix = guarded.policy.prefix
    return advice.group_messages(
        advice.FileMessage(prefix + path, _line(guarded, path, ledger.breaches[path])) for path in paths
    )


def _line(guarded: GuardedRepo, path: str, breach: Breach) -> str:
    if breach.is_unknown:
        who = "while calls were open that do not account for it, so its writer is unknown"
    else:
        who = f"during a call of {breach.role}, which may not change it"
    owner = guarded.policy.owner_of(path)
    rule = owner.reason if owner else "it lies outside `writes`."
    return f"Guards: {guarded.policy.prefix}{path} was {breach.kind} {who}: {rule}"


def describe(ledger: Ledger, guarded: GuardedRepo, paths: list[str], role: str) -> str:
    """The breaches at `paths`, and what `role` can do about them."""
    if not paths:
        return ""
    theirs = [path for path in paths if ledger.breaches[path].is_unknown and _may_accept(guarded, role, path)]
    rest = [path for path in paths if path not in theirs]
    lines = _lines(ledger, guarded, paths)
    if theirs:
        names = _to_accept(ledger, guarded, theirs, role)
        lines.append(
            f"You may change those paths. If your command did it, run `guards accept {names}` in "
            f"{shell_quote(guarded.home)}. If not, leave it, and tell the person."
        )
    if rest:
        lines.append(_way_back(ledger, guarded, rest))
    return escape_controls("\n".join(lines), keep="\n")


def _may_accept(guarded: GuardedRepo, role: str, path: str) -> bool:
    return decide(guarded.policy, Checkpoint(Stage.COMMAND), [Acceptance(role, path)]).passes


def _covering(ledger: Ledger, guarded: GuardedRepo, paths: list[str]) -> list[str]:
    prefix = guarded.policy.prefix
    other_breaches = [prefix + path for path in ledger.breaches.keys() - set(paths)]
    return advice.covering_paths([prefix + path for path in paths], sparing=other_breaches)


def _to_accept(ledger: Ledger, guarded: GuardedRepo, paths: list[str], role: str) -> str:
    """The command is judged by the names in it, and the owner of some files need not own their folder."""
    prefix = guarded.policy.prefix
    names = _covering(ledger, guarded, paths)
    if all(_may_accept(guarded, role, name.removeprefix(prefix)) for name in names):
        return as_arguments(names)
    return as_arguments(prefix + path for path in paths)


def _way_back(ledger: Ledger, guarded: GuardedRepo, paths: list[str]) -> str:
    names = as_arguments(_covering(ledger, guarded, paths))
    restore = advice.restore_hint(names, has_changed_again=any(ledger.breaches[path].moved for path in paths))
    subject = "It" if any(ledger.breaches[path].is_unknown for path in paths) else "This is a breach, and it"
    return (
        f"{subject} blocks an agent's commit of those paths. "
        f"If your command did it, run {restore} in {shell_quote(guarded.home)}; what that displaces is kept. "
        "If your command was not the cause, do not restore: ask the person, who can keep the change with "
        f"`guards accept {names}`."
    )


def _refused_at_commit(guarded: GuardedRepo, role: str, edited: list[Difference]) -> list[Violation]:
    """A shell edit's text is known only now."""
    policy = guarded.policy
    read = [difference for difference in edited if policy.needs_texts(difference.path)]
    if not read:
        return []
    reader = copies.Reader(guarded.tree)
    reader.fetch(content for each in read for content in (each.old, each.new))
    known = standing.of(guarded.tree, policy, [])
    changes = [replace(known.change(each.path, [role]), texts=reader.texts(each.old, each.new)) for each in read]
    refusals = decide(policy, Checkpoint(Stage.AFTER_CALL), changes).refusals
    return [violation for violation in refusals if violation.guard in (Guard.FORBID, Guard.TESTS)]
