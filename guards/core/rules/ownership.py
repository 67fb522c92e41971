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
    verdict = merge_verdicts(
        [_judge_one(policy, checkpoint, writer, change) for change in changes for writer in change.agents]
    )
    if checkpoint.committed_policy and not verdict.refusals:
        by_head = _by_the_committed_map(checkpoint.committed_policy, policy, changes)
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
        violation = replace(violation, action=Severity.WARN, message=message)
    return Verdict((violation,), paths if _is_approved_if_it_runs(checkpoint, violation) else frozenset())


def allows(policy: Policy, change: Change) -> bool:
    """Whether all its writers may make it, with nobody asked."""
    return judge(policy, Checkpoint(Stage.COMMAND), [change]).passes


def _by_the_committed_map(committed: Policy, policy: Policy, changes: list[Change]) -> Iterator[Violation]:
    """An agent that no hook watched may have made itself an admin in the map on disk."""
    maps = [change for change in changes if change.path in policy.maps]
    yield from judge(committed, Checkpoint(Stage.COMMIT), maps).violations


def _is_approved_if_it_runs(checkpoint: Checkpoint, violation: Violation) -> bool:
    is_asked = violation.action is Severity.ASK and checkpoint.stage is Stage.BEFORE_CALL
    return is_asked or violation.action is Severity.WARN


def _is_excused(policy: Policy, writer: str, change: Change, violation: Violation | None) -> bool:
    owner = policy.owner_of(change.path)
    if (violation and writer in roles.READ_ONLY) or (owner and owner.basis is OwnerSource.STATE):
        return False
    if is_granted(change):
        return True
    return bool(violation and owner and _is_through(change, owner.via))


def is_granted(change: Change) -> bool:
    """A standing yes is for what is written while it holds, and not for what the ledger had recorded before."""
    return change.is_granted and not change.is_recorded


def _is_through(change: Change, commands: tuple[str, ...]) -> bool:
    """Each write that a command shows must be by one of them. For one that none shows, it is enough that one ran."""
    if change.written_by:
        return all(_accounts_for_changes(program, commands) for program in change.written_by)
    return any(_accounts_for_changes(program, commands) for program in change.suspects)


def _accounts_for_changes(program: Program, commands: tuple[str, ...]) -> bool:
    return not program.only_asks and program.is_one_of(commands)


def _is_formatting(policy: Policy, writer: str, change: Change) -> bool:
    if not change.is_rewrite or writer in roles.READ_ONLY or not _is_through(change, policy.formatters):
        return False
    owner = policy.owner_of(change.path)
    if owner and (owner.basis is not OwnerSource.MAP or (not owner.roles and owner.others is Severity.REFUSE)):
        return False
    # A formatter reaches most files, so beside another program it excuses only what looks like its work.
    others = [each for each in change.suspects if not each.only_asks and not each.is_one_of(policy.formatters)]
    return not others or change.is_formatting_only


def find_violation(policy: Policy, role: str, change: Change) -> Violation | None:
    """What the map says against `role` making the change, before any excuse."""
    if change.discards_own_work:
        return None
    owner = policy.owner_of(change.path)
    by_owner = _by_owner(policy, role, change, owner) if owner else None
    if by_owner and by_owner.action is Severity.REFUSE:
        return by_owner
    if policy.confines(role, change.path):
        return _by_confinement(policy, role, change, owner)
    return by_owner


def _by_owner(policy: Policy, role: str, change: Change, owner: Owner) -> Violation | None:
    if role in owner.roles or (change.is_new and owner.frees_new_files):
        return None
    path = policy.display_path(change.path)
    return Violation(
        Guard.OWNERSHIP,
        owner.others,
        role,
        f"{role} may not change {path}: {owner.reason}",
        path=path,
        place=owner.place,
        owners=owner.roles,
        next_step=_next_step(owner),
        may_be_allowed=owner.basis is not OwnerSource.STATE,
    )


def _by_confinement(policy: Policy, role: str, change: Change, owner: Owner | None) -> Violation:
    entry = policy.role(role)
    path = policy.display_path(change.path)
    limit = f"only {join_limited(entry.writes.written)} ({entry.place})" if entry.writes else "nothing here"
    return Violation(
        Guard.OWNERSHIP,
        Severity.REFUSE,
        role,
        f"{role} may not change {path}: it writes {limit}.",
        path=path,
        place=entry.place,
        owners=owner.roles if owner else (),
        next_step="Next: report the change that you need to whoever started you.",
        may_be_allowed=role not in roles.READ_ONLY,
    )


def _next_step(owner: Owner) -> str:
    if owner.basis is OwnerSource.STATE:
        return "Next: use `guards status`, `guards restore` or `guards accept`."
    if owner.via:
        return f"Next: run `{owner.via[0]}` instead of editing the file."
    if owner.frees_new_files:
        return "Next: add a new file instead of changing an old one."
    if owner.roles:
        return f"Next: hand this change to {' or '.join(owner.roles)}. Do not try another tool."
    return "Next: leave it as it is, or tell the person what you need. Do not try another tool."
