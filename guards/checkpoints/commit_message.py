"""Works out a commit's trailers, and writes them into its message."""

from __future__ import annotations

from guards.checkpoints import message_file
from guards.checkpoints.commit_context import CommitContext
from guards.core import authorship, roles, trailers
from guards.core.actions import Change
from guards.core.policy import Policy
from guards.core.rules import ownership
from guards.system import refs
from guards.tracking import actor, commits
from guards.tracking.policy_lookup import GuardedRepo

Writers = dict[str, list[str]]  # by path


def write_trailers(repo: GuardedRepo, context: CommitContext, path: str, role: str, staged: Writers) -> None:
    """Write the trailers of a commit by `role` into the message file at `path`."""
    lines = _trailers_for(repo, context, path, role, staged)
    if lines is not None:
        message_file.replace_trailers(repo.tree.git, path, context, lines)
    elif _has_forged_approval(repo, context, path):
        message_file.remove_approvals(path)
    message_file.save_trailers(repo.tree, path)


def _has_forged_approval(repo: GuardedRepo, context: CommitContext, path: str) -> bool:
    claimed = message_file.approvals(path)
    if not claimed or actor.is_person(repo.tree.invocation):
        return False
    return not claimed <= _replayed_approvals(repo, context)


def _replayed_approvals(repo: GuardedRepo, context: CommitContext) -> set[str]:
    """Return the approvals of the commit that is being picked or rebased, which an agent may carry along."""
    git = repo.tree.git
    names = context.operation.incoming if context.operation else refs.last_rebase_step(repo.tree)[1:2]
    replayed = [commit for name in names if git.commit_id(name) for commit in commits.log(git, "-1", name)]
    return {mark for commit in replayed for mark in commit.provenance.approvals}


def _trailers_for(repo: GuardedRepo, context: CommitContext, path: str, role: str, staged: Writers) -> list[str] | None:
    """Return the trailer lines, or None if the message stays as it is."""
    if context.folds_in or context.is_amend:
        return _trailers_for_amend(repo, context, role, staged)
    if context.is_replay:
        return _trailers_for_pick(repo, context.operation.incoming[0], staged) if context.operation else None
    if role != roles.HUMAN:
        return _format(repo.policy, role, staged)
    if context.reuses_message and message_file.has_trailers(path, context):
        return _format(repo.policy, role, _take_over_violations(repo.policy, staged))
    return None


def _trailers_for_amend(repo: GuardedRepo, context: CommitContext, role: str, staged: Writers) -> list[str] | None:
    earlier_role, earlier = _read_writers(repo, "HEAD")
    if context.folds_in:
        _, staged = _read_writers(repo, context.folds_in)
    if context.is_replay or role == roles.HUMAN:
        role = earlier_role
    if role == roles.HUMAN and not earlier and not staged:  # such as an approval that is reworded
        return None
    return _format(repo.policy, role, earlier, staged)


def _trailers_for_pick(repo: GuardedRepo, picked: str, manual_changes: Writers) -> list[str] | None:
    """Keep a pick's trailers, unless they would blame its agent for what others changed while it was stopped."""
    role, earlier = _read_writers(repo, picked)
    lines = _format(repo.policy, role, earlier, manual_changes)
    if role == roles.HUMAN or lines == _format(repo.policy, role, earlier):
        return None
    return lines


def _read_writers(repo: GuardedRepo, revision: str) -> tuple[str, Writers]:
    """Return a commit's role, and the writers of each of its paths."""
    git = repo.tree.git
    [commit] = commits.log(git, "-1", revision)
    paths = commits.own_changes(git, [commit])[commit.id]
    provenance = commit.provenance
    return provenance.role, {path: authorship.writers(repo.policy, provenance, path) for path in paths}


def _take_over_violations(policy: Policy, staged: Writers) -> Writers:
    """Name the committing person as the writer of each path for which CI might otherwise blame an agent."""
    found = {}
    for path, writers in staged.items():
        is_allowed = not policy.needs_texts(path) and ownership.allows(policy, Change(path, tuple(writers)))
        found[path] = writers if is_allowed else [roles.HUMAN]
    return found


def _format(policy: Policy, role: str, *layers: Writers) -> list[str]:
    merged: Writers = {}
    for layer in layers:
        for path, writers in layer.items():
            merged[path] = list(dict.fromkeys([*merged.get(path, ()), *writers]))
    for path, writers in merged.items():
        if not _needs_trailer(policy, role, path, writers):
            merged[path] = [role]
    return trailers.format_lines(role, merged)


def _needs_trailer(policy: Policy, role: str, path: str, writers: list[str]) -> bool:
    if role == roles.HUMAN and set(writers) <= set(roles.RESERVED):  # `approved` and `human` pass alike
        return False
    if policy.compares_texts(path) and len(writers) == 1:  # so that CI blames nobody else for a suppression
        return True
    return policy.is_guarded(path) or policy.confines(role, path)
