"""The verdict on paths as they are on disk, and on the index."""

from __future__ import annotations

import os
from dataclasses import replace

from guards.checkpoints import commit
from guards.commands.check.result import CheckResult
from guards.core import roles
from guards.core.actions import Change, LargeTexts, Texts
from guards.core.decision import decide
from guards.core.patterns import any_file_in
from guards.core.text import decode
from guards.core.verdict import Checkpoint, Stage
from guards.session import targets
from guards.system.large_files import blob_lines, file_lines
from guards.tracking import actor, path_facts
from guards.tracking.disk import contents
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.record import Extent, record
from guards.tracking.recorder import COMMIT_GATE
from guards.tracking.tracker import Tracker


def acting_roles(guarded: GuardedRepo, role: str | None) -> tuple[str, ...]:
    if role is None:
        return actor.current(guarded.tree, guarded.policy, commits=True)
    return (role if role == roles.HUMAN else guarded.policy.role_of(role),)


def check_paths(policies: PolicyCache, paths: list[str], role: str | None) -> CheckResult:
    """Judge the paths as if `role` wrote each file as it is now."""
    cwd = policies.invocation.cwd
    home = policies.repo_at(cwd)
    found = []
    for path in paths:
        full = targets.absolute_path(path, cwd, policies.invocation)
        found += targets.locate(policies, any_file_in(full) if os.path.isdir(full) else full, home=home)
    if not found:
        policies.required(cwd)
    result = CheckResult()
    for guarded in {each.guarded.root: each.guarded for each in found}.values():
        inside = dict.fromkeys(each.path for each in found if each.guarded.root == guarded.root)
        _judge_paths(result, guarded, list(inside), role)
    return result


def _judge_paths(result: CheckResult, guarded: GuardedRepo, paths: list[str], role: str | None) -> None:
    policy = guarded.policy
    writers = acting_roles(guarded, role)
    if role is None and writers == (roles.HUMAN,) and any(map(policy.owner_of, paths)):
        result.note("A person passes every entry. For an agent's verdict, add --role main.")
    known = path_facts.look_up(guarded.tree, policy, paths)
    changes = [_with_texts_since_head(guarded, known.change(path, writers)) for path in paths]
    result.violations += decide(policy, Checkpoint(Stage.COMMAND), changes).violations
    result.add_bound(policy, paths)
    result.note(guarded.notice)


def _with_texts_since_head(guarded: GuardedRepo, change: Change) -> Change:
    if not guarded.policy.compares_texts(change.path):
        return change
    git, path = guarded.tree.git, guarded.tree.absolute(change.path)
    now = contents.small_file(path)
    if now is None:
        in_head = decode(git.run("rev-parse", "-q", "--verify", f"HEAD:{change.path}").out).strip()
        return replace(change, texts=LargeTexts(lambda: blob_lines(git, in_head), lambda: file_lines(path)))
    committed = git.run("cat-file", "blob", f"HEAD:{change.path}").out
    return replace(change, texts=Texts(decode(committed), decode(now)))


def check_staged(policies: PolicyCache, role: str | None, only: list[str]) -> CheckResult:
    invocation = policies.invocation
    guarded = commit.map_for(policies, actor.is_person(invocation)) or policies.required(invocation.cwd)
    tracker = Tracker(guarded.tree)
    pending = record(tracker, guarded.policy, Extent.GUARDED, observer=COMMIT_GATE).pending
    judgement = commit.judge(guarded, tracker, acting_roles(guarded, role), pending)
    wanted = tuple(os.path.realpath(invocation.absolute(path)) + "/" for path in only) or ("",)
    violations = [each for each in judgement.verdict.violations if f"{guarded.home}/{each.path}/".startswith(wanted)]
    result = CheckResult(violations)
    result.add_bound(guarded.policy, judgement.writers)
    result.note(guarded.notice)
    return result
