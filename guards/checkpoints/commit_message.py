"""Writes the trailers into a commit message."""

from __future__ import annotations

from guards.checkpoints import message_file
from guards.checkpoints.commit_context import Occasion
from guards.core import authorship, roles
from guards.core.actions import Change
from guards.core.policy import Policy
from guards.core.rules import ownership
from guards.core.trailers import Provenance
from guards.system import refs
from guards.tracking import actor, commits
from guards.tracking.policy_lookup import GuardedRepo

Writers = dict[str, list[str]]  # by path


def stamp(guarded: GuardedRepo, occasion: Occasion, path: str, role: str, staged: Writers) -> None:
    """`path` is the file that holds the message."""
    said = _provenance_for(guarded, occasion, path, role, staged)
    if said is not None:
        message_file.write(guarded.tree.git, path, occasion, said.lines())
    elif _has_a_typed_approval(guarded, occasion, path):
        message_file.remove_approvals(path)


def _has_a_typed_approval(guarded: GuardedRepo, occasion: Occasion, path: str) -> bool:
    claimed = message_file.approvals(path)
    if not claimed or actor.is_person(guarded.tree.invocation):
        return False
    return not claimed <= _replayed_approvals(guarded, occasion)


def _replayed_approvals(guarded: GuardedRepo, occasion: Occasion) -> set[str]:
    """An agent may carry a person's approval along in a pick or a rebase."""
    git = guarded.tree.git
    names = occasion.operation.incoming if occasion.operation else refs.last_rebase_step(guarded.tree)[1:2]
    replayed = [commit for name in names if git.commit_id(name) for commit in commits.log(git, "-1", name)]
    return {mark for commit in replayed for mark in commit.provenance.approvals}


def _provenance_for(
    guarded: GuardedRepo, occasion: Occasion, path: str, role: str, staged: Writers
) -> Provenance | None:
    """None if the message stays as it is."""
    if occasion.folds_in or occasion.is_amend:
        return _of_an_amended_commit(guarded, occasion, role, staged)
    if occasion.is_replay:
        return _after_resolving(guarded, occasion.operation.incoming[0], staged) if occasion.operation else None
    if role != roles.HUMAN:
        return _joined(guarded, role, staged)
    if occasion.reuses_a_message and message_file.has_trailers(path, occasion):
        return _joined(guarded, role, _lawful(guarded.policy, staged))
    return None


def _of_an_amended_commit(guarded: GuardedRepo, occasion: Occasion, role: str, staged: Writers) -> Provenance | None:
    earlier_role, earlier = _writers_in(guarded, "HEAD")
    if occasion.folds_in:
        _, staged = _writers_in(guarded, occasion.folds_in)
    if occasion.is_replay or role == roles.HUMAN:
        role = earlier_role
    if role == roles.HUMAN and not earlier and not staged:  # such as an approval that is reworded
        return None
    return _joined(guarded, role, earlier, staged)


def _after_resolving(guarded: GuardedRepo, picked: str, own: Writers) -> Provenance | None:
    """A pick keeps its trailers, unless they would charge its agent with what others did while it was stopped."""
    role, earlier = _writers_in(guarded, picked)
    said = _joined(guarded, role, earlier, own)
    if role == roles.HUMAN or said.lines() == _joined(guarded, role, earlier).lines():
        return None
    return said


def _writers_in(guarded: GuardedRepo, revision: str) -> tuple[str, Writers]:
    """A commit's role, and the writers of each of its paths."""
    git = guarded.tree.git
    [commit] = commits.log(git, "-1", revision)
    paths = commits.own_changes(git, [commit])[commit.id]
    said = commit.provenance
    return said.role, {path: authorship.writers(guarded.policy, said, path) for path in paths}


def _lawful(policy: Policy, staged: Writers) -> Writers:
    """A person answers for the rest of what they commit, and CI must not hold it against an agent."""
    found = {}
    for path, writers in staged.items():
        is_lawful = not policy.needs_texts(path) and ownership.allows(policy, Change(path, tuple(writers)))
        found[path] = writers if is_lawful else [roles.HUMAN]
    return found


def _joined(guarded: GuardedRepo, role: str, *layers: Writers) -> Provenance:
    joined: Writers = {}
    for layer in layers:
        for path, writers in layer.items():
            joined[path] = list(dict.fromkeys([*joined.get(path, ()), *writers]))
    for path, writers in joined.items():
        if not _is_worth_naming(guarded.policy, role, path, writers):
            joined[path] = [role]
    return Provenance(role, joined)


def _is_worth_naming(policy: Policy, role: str, path: str, writers: list[str]) -> bool:
    if role == roles.HUMAN and set(writers) <= set(roles.RESERVED):  # `approved` and `human` pass alike
        return False
    return policy.is_watched(path) or policy.confines(role, path)
