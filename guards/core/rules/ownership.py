"""`owners` and `writes`: who may change a path."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from guards.core import roles
from guards.core.actions import Change, Program
from guards.core.entries import Owner, OwnerSource, Severity
from guards.core.policy import Policy
from guards.core.text import join_limited
from guards.core.verdict import Checkpoint, Guard, Stage, Verdict, Violation, merge_verdicts


def judge(policy: Policy, checkpoint: Checkpoint, changes: list[Change]) -> Verdict:
    """Judge each change for each agent that wrote it."""
    verdict = merge_verdicts(
        [_judge_one(policy, checkpoint, writer, change) for change in changes for writer in change.agents]
    )
    if checkpoint.committed_policy and not verdict.refusals:
        by_head = _judge_by_committed_map(checkpoint.committed_policy, policy, changes)
        return verdict._replace(violations=(*verdict.violations, *by_head))
    return verdict


def _judge_one(policy: Policy, checkpoint: Checkpoint, writer: str, change: Change) -> Verdict:
    paths = frozenset([change.path])
    if _is_formatting(policy, writer, change):
        return Verdict(formatted=paths)
    violation = find_violation(policy, writer, change)
    if _is_excused(policy, writer, change, violation):
        return Verdict(approved=paths)
    if violation is None:
        return Verdict()
    owner = policy.owner_of(change.path)
    if owner and owner.via and not checkpoint.knows_commands:
        message = f"{writer} changed {violation.path}, and history cannot show by which command: {owner.reason}"
        violation = replace(violation, severity=Severity.WARN, message=message)
    return Verdict((violation,), paths if _is_approved_if_it_runs(checkpoint, violation) else frozenset())


def allows(policy: Policy, change: Change) -> bool:
    """Whether all writers of a change may make it without asking."""
    return judge(policy, Checkpoint(Stage.COMMAND), [change]).passes


def _judge_by_committed_map(committed: Policy, policy: Policy, changes: list[Change]) -> Iterator[Violation]:
    """Judge changes to the map by the map in HEAD: an agent may have made itself an admin on disk."""
    maps = [change for change in changes if change.path in policy.maps]
    yield from judge(committed, Checkpoint(Stage.COMMIT), maps).violations


def _is_approved_if_it_runs(checkpoint: Checkpoint, violation: Violation) -> bool:
    is_asked = violation.severity is Severity.ASK and checkpoint.stage is Stage.BEFORE_CALL
    return is_asked or violation.severity is Severity.WARN


def _is_excused(policy: Policy, writer: str, change: Change, violation: Violation | None) -> bool:
    """Whether `guards allow` or the entry's `via` covers a change."""
    owner = policy.owner_of(change.path)
    if (violation and writer in roles.READ_ONLY) or (owner and owner.source is OwnerSource.STATE):
        return False
    if is_granted(change):
        return True
    return bool(violation and owner and _is_written_by(change, owner.via))


def is_granted(change: Change) -> bool:
    """Whether `guards allow` covers a change. It does not cover what was recorded before it began."""
    return change.is_granted and not change.is_recorded


def _is_written_by(change: Change, commands: tuple[str, ...]) -> bool:
    """Whether one of `commands` made a change.

    Every visible write must come from one of them. For a write that no command shows, it is enough that one ran.
    """
    if change.written_by:
        return all(_may_explain_change(program, commands) for program in change.written_by)
    return any(_may_explain_change(program, commands) for program in change.suspects)


def _may_explain_change(program: Program, commands: tuple[str, ...]) -> bool:
    return not program.writes_nothing and program.is_one_of(commands)


def _is_formatting(policy: Policy, writer: str, change: Change) -> bool:
    """Whether a change counts as the work of one of the map's `formatters`."""
    if not change.is_rewrite or writer in roles.READ_ONLY or not _is_written_by(change, policy.formatters):
        return False
    owner = policy.owner_of(change.path)
    if owner and owner.source is OwnerSource.ADMINS:  # `prettier --write .` reaches the map and agent definitions
        return change.is_formatting_only and not policy.own_files.wiring.matches(change.path)
    if owner and (owner.source is not OwnerSource.MAP or (not owner.roles and owner.others is Severity.REFUSE)):
        return False
    # A formatter reaches most files, so beside another program it excuses only what looks like its work.
    others = [each for each in change.suspects if not each.writes_nothing and not each.is_one_of(policy.formatters)]
    return not others or change.is_formatting_only


def find_violation(policy: Policy, role: str, change: Change) -> Violation | None:
    """Return the map's objection to `role` making a change, without regard to `via` and approvals."""
    if change.discards_own_work:
        return None
    owner = policy.owner_of(change.path)
    by_owner = _owner_violation(policy, role, change, owner) if owner else None
    if by_owner and by_owner.severity is Severity.REFUSE:
        return by_owner
    if policy.confines(role, change.path):
        return _confinement_violation(policy, role, change, owner)
    return by_owner


def _owner_violation(policy: Policy, role: str, change: Change, owner: Owner) -> Violation | None:
    if role in owner.roles or (change.is_new and owner.frees_new_files):
        return None
    path = policy.display_path(change.path)
    return Violation(
        Guard.OWNERSHIP,
        owner.others,
        role,
        f"{role} may not change {path}: {owner.reason}",
        path=path,
        location=owner.location,
        owners=owner.roles,
        next_step=_next_step(owner),
        may_be_allowed=owner.source is not OwnerSource.STATE,
    )


def _confinement_violation(policy: Policy, role: str, change: Change, owner: Owner | None) -> Violation:
    entry = policy.role(role)
    path = policy.display_path(change.path)
    limit = f"only {join_limited(entry.writes.written)} ({entry.location})" if entry.writes else "nothing here"
    return Violation(
        Guard.OWNERSHIP,
        Severity.REFUSE,
        role,
        f"{role} may not change {path}: it writes {limit}.",
        path=path,
        location=entry.location,
        owners=owner.roles if owner else (),
        next_step="Next: report the change that you need to whoever started you.",
        may_be_allowed=role not in roles.READ_ONLY,
    )


def _next_step(owner: Owner) -> str:
    if owner.source is OwnerSource.STATE:
        return "Next: use `guards status`, `guards restore` or `guards accept`."
    if owner.via:
        return f"Next: run `{owner.via[0]}` instead of editing the file."
    if owner.frees_new_files:
        return "Next: add a new file instead of changing an old one."
    if owner.roles:
        return f"Next: hand this change to {' or '.join(owner.roles)}. Do not try another tool."
    return "Next: leave it as it is, or tell the person what you need. Do not try another tool."
