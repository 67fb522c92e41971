"""`decide`: the pure function that every checkpoint calls for its verdict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from guards.core import actions
from guards.core.actions import AgentAction, Change
from guards.core.entries import Severity
from guards.core.policy import Policy
from guards.core.rules import (
    branches,
    breach,
    commands,
    delegation,
    discard,
    evasion,
    forbid,
    history,
    outside,
    ownership,
    readers,
    reminders,
    shared_checkout,
    specs,
    tests,
)
from guards.core.text import escape_controls
from guards.core.verdict import Checkpoint, Guard, Stage, Verdict, Violation, merge_verdicts


def decide(policy: Policy, checkpoint: Checkpoint, done: Sequence[AgentAction]) -> Verdict:
    """Judge some actions by the policy, and fit each severity to the checkpoint."""
    changes = [action for action in done if isinstance(action, Change)]
    about_files = _judge_changes(policy, checkpoint, changes)
    others = [violation for action in done for violation in _judge(policy, checkpoint, action)]
    violations = tuple(_finalize(policy, checkpoint, violation) for violation in (*others, *about_files.violations))
    return about_files._replace(violations=violations)


def _judge(policy: Policy, checkpoint: Checkpoint, action: AgentAction) -> Iterable[Violation]:
    """Pass one action to its rule."""
    match action:
        case actions.ToolUse():
            return [*commands.judge(policy, checkpoint, action), *reminders.questions(policy, checkpoint, action)]
        case actions.FileRead():
            return readers.judge(policy, checkpoint, action)
        case actions.Disaster():
            return commands.judge_disaster(action)
        case actions.OutsideWrite():
            return outside.judge(policy, checkpoint, action)
        case actions.BranchUse():
            return branches.judge(policy, checkpoint, action)
        case actions.Discard():
            return discard.judge(policy, checkpoint, action)
        case actions.SweepingCommit():
            return shared_checkout.judge(checkpoint, action)
        case actions.UnmetSpec():
            return specs.judge(checkpoint, action)
        case actions.Evasion():
            return evasion.judge(policy, checkpoint, action)
        case actions.UncheckedOperation():
            return evasion.judge_unchecked(policy, checkpoint, action)
        case actions.PersonOnlyCommand():
            return evasion.judge_request(action)
        case actions.Uninstall():
            return evasion.judge_uninstall(policy, checkpoint, action)
        case actions.Acceptance():
            return breach.judge_acceptance(policy, action)
        case actions.Delegation():
            return delegation.judge(policy, checkpoint, action)
        case actions.HistoryRewrite():
            return history.judge(checkpoint, action)
        case Change():  # changes are judged together, as lines and tests move between files
            return ()


def _judge_changes(policy: Policy, checkpoint: Checkpoint, changes: list[Change]) -> Verdict:
    """Judge file changes by `owners`, `forbid` and `tests`, and report open breaches."""
    if not changes:
        return Verdict()
    breaches = breach.judge(policy, checkpoint, changes)
    # A breach is blamed only on whoever made it, so the file's other writers are not judged.
    attributed = [
        replace(change, writers=()) if change.breach_by and change.path not in breaches.taken_over else change
        for change in changes
    ]
    owned = ownership.judge(policy, checkpoint, attributed)
    return merge_verdicts([breaches, owned, _judge_content(policy, attributed)])


def _judge_content(policy: Policy, changes: list[Change]) -> Verdict:
    """Apply `forbid` and `tests`. An agent is not blamed for lines that an allowed writer put in the same file."""
    found = _content_violations(policy, changes)
    violating = {violation.path for violation in found}
    cleared = {
        shown: change.path
        for change in changes
        if (shown := policy.display_path(change.path)) in violating and _is_each_step_allowed(policy, change)
    }
    kept = tuple(violation for violation in found if violation.path not in cleared)
    return Verdict(kept, approved=frozenset(cleared.values()))


def _content_violations(policy: Policy, changes: list[Change]) -> list[Violation]:
    return [*forbid.judge(policy, changes), *tests.judge(policy, changes)]


def _is_each_step_allowed(policy: Policy, change: Change) -> bool:
    """Whether each writer's own part of a change passes."""
    steps = [Change(change.path, step.writers, texts=step.texts) for step in change.steps]
    return bool(steps) and not any(_content_violations(policy, [step]) for step in steps)


def _finalize(policy: Policy, checkpoint: Checkpoint, violation: Violation) -> Violation:
    severity = _severity_at(checkpoint, violation)
    refused_without_prompt = violation.severity is Severity.ASK and severity is Severity.REFUSE
    message = escape_controls(violation.message, keep="" if violation.path else "\n")
    return replace(
        violation,
        severity=severity,
        refused_without_prompt=refused_without_prompt,
        message=message,
        commit=checkpoint.commit,
        tree_path=violation.path.removeprefix(policy.prefix),
    )


def _severity_at(checkpoint: Checkpoint, violation: Violation) -> Severity:
    if checkpoint.stage is Stage.BEFORE_CALL and violation.guard is Guard.TESTS:
        return Severity.WARN  # the test may be on its way to another file, so only the commit can tell
    if checkpoint.is_by_person and violation.guard is not Guard.BREACH:
        return Severity.WARN  # a person decides what they commit
    if violation.severity is Severity.ASK and not _can_prompt(checkpoint):
        return Severity.REFUSE
    return violation.severity


def _can_prompt(checkpoint: Checkpoint) -> bool:
    return checkpoint.can_ask and checkpoint.stage not in (Stage.COMMIT, Stage.PUSH, Stage.RANGE)
