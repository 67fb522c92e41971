"""Tells an agent of breaches, and of what the commit gate will say to a shell edit."""

from __future__ import annotations

from dataclasses import replace

from guards.core import advice, roles
from guards.core.actions import Acceptance
from guards.core.decision import decide
from guards.core.text import as_arguments, escape_controls, shell_quote
from guards.core.verdict import Checkpoint, Guard, Stage, Violation
from guards.session.event import HookAnswer, Origin
from guards.tracking import breaches, path_facts
from guards.tracking.breaches import Breach
from guards.tracking.calls import Call
from guards.tracking.edits import Cause, Edit
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.recorder import ScanResult
from guards.tracking.restore import restore
from guards.tracking.tracker import Tracker

MAX_NOTES_LENGTH = 6000
MAX_BLOCKED_STOPS = 20
_PAST_THE_GATE = "That was committed past the commit gate. Fix it, and amend the commit."


def after_call(tracker: Tracker, repo: GuardedRepo, call: Call, scan_result: ScanResult) -> HookAnswer:
    """Return what the agent must act on, and what it should know."""
    found = breaches.find_open(tracker)
    ours, uncertain = _take_unreported(tracker, repo, found, call.key)
    alarms = [_alarm(tracker, repo, found, ours, call)]
    notes = [f"Guards lets this through with a warning: {line}" for line in advice.reason_lines(scan_result.warnings)]
    if call.may_write_anywhere:
        edits = [edit for edit in scan_result.edits if _is_allowed_agent_write(edit)]
        refused = _refused_at_commit(tracker, repo, call.role, edits)
        committed_paths = {edit.path for edit in edits if edit.is_clean and call.commits}
        waiting = advice.reason_lines([each for each in refused if each.tree_path not in committed_paths])
        committed = advice.reason_lines([each for each in refused if each.tree_path in committed_paths])
        notes += [f"Guards will refuse this at commit: {line}" for line in waiting]
        alarms += [f"Guards: {line} {_PAST_THE_GATE}" for line in committed]
    notes.append(_describe(repo, found, uncertain, call.role))
    return HookAnswer(alarm="\n".join(filter(None, alarms)), context="\n".join(filter(None, notes))[:MAX_NOTES_LENGTH])


def reason_to_block_stop(tracker: Tracker, repo: GuardedRepo, origin: Origin, role: str) -> str:
    """Describe the breaches that keep the agent from ending its turn. Each does so once per conversation."""
    found = breaches.find_open(tracker)
    due = []
    for path, breach in found.items():
        notices = tracker.flagged[path]
        if breaches.is_certain(repo.policy, breach.latest):
            is_ours = not origin.agent_id or role in breach.latest.author.possible_roles
            is_due = is_ours and origin.conversation not in notices.blocked_stops
        else:
            is_due = not notices.notified_calls
        if is_due:
            notices.blocked_stops = [*notices.blocked_stops[-MAX_BLOCKED_STOPS:], origin.conversation]
            notices.notified_calls = notices.notified_calls or [origin.conversation]
            due.append(path)
    return _describe(repo, found, due, role)


def _take_unreported(
    tracker: Tracker, repo: GuardedRepo, found: dict[str, Breach], key: str
) -> tuple[list[str], list[str]]:
    """Return the call's unreported breaches and the unreported uncertain ones, and mark both as reported."""
    ours = []
    uncertain = []
    for path, breach in found.items():
        notified = tracker.flagged[path].notified_calls
        is_certain = breaches.is_certain(repo.policy, breach.latest)
        if is_certain and key in breach.latest.calls and key not in notified:
            ours.append(path)
            notified.append(key)
        elif not is_certain and not notified:
            uncertain.append(path)
            notified.append(key)
    return ours, uncertain


def _alarm(tracker: Tracker, repo: GuardedRepo, found: dict[str, Breach], paths: list[str], call: Call) -> str:
    """Describe the call's breaches. Restore them first if the map says so and no other call can be the cause."""
    alone = [path for path in paths if all(set(edit.calls) <= {call.key} for edit in found[path].edits)]
    if not repo.policy.restores_breaches or not alone or tracker.writing_calls():
        return _describe(repo, found, paths, call.role)
    lines = _breach_lines(repo, found, alone)
    done = restore(tracker, repo.policy, {path: found[path] for path in alone}, call)
    lines.append("Guards has put the earlier content back." if done.restored else "Guards could not put it back.")
    if done.displaced:
        lines.append(f"What it displaced is kept in {done.folder}")
    lines.append("If your command was not the cause, tell the person. They can say yes with `guards allow PATH`.")
    lines.append(_describe(repo, found, [path for path in paths if path not in done.restored], call.role))
    return escape_controls("\n".join(filter(None, lines)), keep="\n")


def _breach_lines(repo: GuardedRepo, found: dict[str, Breach], paths: list[str]) -> list[str]:
    messages = (
        advice.FileMessage(repo.policy.display_path(path), _breach_line(repo, path, found[path])) for path in paths
    )
    return advice.group_messages(messages)


def _breach_line(repo: GuardedRepo, path: str, breach: Breach) -> str:
    owner = repo.policy.owner_of(path)
    rule = owner.reason if owner else "it lies outside `writes`."
    change = f"{repo.policy.display_path(path)} was {breach.kind}"
    if not breaches.is_certain(repo.policy, breach.latest):
        return f"{change} while commands ran, and Guards cannot tell who changed it: {rule}"
    suspects = " or ".join(breach.latest.author.possible_roles)
    return f"{change} during a call of {suspects}, which may not change it: {rule}"


def _describe(repo: GuardedRepo, found: dict[str, Breach], paths: list[str], role: str) -> str:
    """Return the breaches at `paths`, and what `role` can do about them."""
    certain = [path for path in paths if breaches.is_certain(repo.policy, found[path].latest)]
    theirs = [path for path in paths if path not in certain and _may_accept(repo, role, path)]
    lines = _breach_lines(repo, found, paths)
    if theirs:
        names = _accept_arguments(repo, found, theirs, role)
        lines.append(
            f"You may change those paths. If your command did it, run `guards accept {names}` "
            f"in {shell_quote(repo.map_root)}. If not, leave it, and tell the person."
        )
    if len(paths) > len(certain) + len(theirs):
        lines.append("Leave it as it is, keep it out of your commit, and tell the person.")
    if certain:
        lines.append(_restore_advice(repo, found, certain))
    return escape_controls("\n".join(lines), keep="\n")


def _may_accept(repo: GuardedRepo, role: str, path: str) -> bool:
    return decide(repo.policy, Checkpoint(Stage.COMMAND), [Acceptance(role, path)]).passes


def _covering(found: dict[str, Breach], paths: list[str]) -> list[str]:
    return advice.covering_paths(paths, sparing=found.keys() - set(paths))


def _accept_arguments(repo: GuardedRepo, found: dict[str, Breach], paths: list[str], role: str) -> str:
    """Return the arguments for `guards accept`: folders if the role may accept those, or else each file."""
    names = _covering(found, paths)
    if not all(_may_accept(repo, role, name) for name in names):
        names = paths
    return as_arguments(map(repo.policy.display_path, names))


def _restore_advice(repo: GuardedRepo, found: dict[str, Breach], paths: list[str]) -> str:
    names = as_arguments(map(repo.policy.display_path, _covering(found, paths)))
    hint = advice.restore_hint(names, has_changed_again=any(found[path].has_changed_since for path in paths))
    text = (
        "This is a breach, and Guards blocks an agent's commit of those paths. "
        f"If your command did it, run {hint} in {shell_quote(repo.map_root)}; what that displaces is kept. "
        "If your command was not the cause, do not restore: ask the person, who can keep the change with "
        f"`guards accept {names}`."
    )
    if all(breaches.generator_of(repo.policy, found[path]) for path in paths):
        text += f" If the command is meant to write there, they can run `guards accept --always {names}`."
    return text


def _is_allowed_agent_write(edit: Edit) -> bool:
    return edit.cause is Cause.WRITE and not edit.is_violation and edit.writer not in (roles.HUMAN, roles.APPROVED)


def _refused_at_commit(tracker: Tracker, repo: GuardedRepo, role: str, edits: list[Edit]) -> list[Violation]:
    """Judge the texts of shell edits, which are known only now."""
    policy = repo.policy
    read = [edit for edit in edits if policy.is_guarded(edit.path) and policy.needs_texts(edit.path)]
    if not read:
        return []
    store = tracker.store
    store.load(version for edit in read for version in (edit.before, edit.after))
    known = path_facts.look_up(repo.tree, policy, [])
    changes = [replace(known.change(edit.path, [role]), texts=store.texts(edit.before, edit.after)) for edit in read]
    refusals = decide(policy, Checkpoint(Stage.AFTER_CALL), changes).refusals
    return [violation for violation in refusals if violation.guard in (Guard.FORBID, Guard.TESTS)]
