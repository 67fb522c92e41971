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


def acting_roles(repo: GuardedRepo, role: str | None) -> tuple[str, ...]:
    if role is None:
        return actor.current(repo.tree, repo.policy, commits=True)
    return (role if role == roles.HUMAN else repo.policy.role_of(role),)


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
    for repo in {each.repo.root: each.repo for each in found}.values():
        inside = dict.fromkeys(each.path for each in found if each.repo.root == repo.root)
        _judge_paths(result, repo, list(inside), role)
    return result


def _judge_paths(result: CheckResult, repo: GuardedRepo, paths: list[str], role: str | None) -> None:
    policy = repo.policy
    writers = acting_roles(repo, role)
    if role is None and writers == (roles.HUMAN,) and any(map(policy.owner_of, paths)):
        result.note("A person passes every entry. For an agent's verdict, add --role main.")
    known = path_facts.look_up(repo.tree, policy, paths)
    changes = [_with_texts_since_head(repo, known.change(path, writers)) for path in paths]
    result.violations += decide(policy, Checkpoint(Stage.COMMAND), changes).violations
    result.add_bound(policy, paths)
    result.note(repo.notice)


def _with_texts_since_head(repo: GuardedRepo, change: Change) -> Change:
    if not repo.policy.compares_texts(change.path):
        return change
    git, path = repo.tree.git, repo.tree.absolute(change.path)
    now = contents.small_file(path)
    if now is None:
        in_head = decode(git.run("rev-parse", "-q", "--verify", f"HEAD:{change.path}").out).strip()
        return replace(change, texts=LargeTexts(lambda: blob_lines(git, in_head), lambda: file_lines(path)))
    committed = git.run("cat-file", "blob", f"HEAD:{change.path}").out
    return replace(change, texts=Texts(decode(committed), decode(now)))


def check_staged(policies: PolicyCache, role: str | None, only: list[str]) -> CheckResult:
    invocation = policies.invocation
    repo = commit.find_repo(policies, actor.is_person(invocation)) or policies.required(invocation.cwd)
    tracker = Tracker(repo.tree)
    pending = record(tracker, repo.policy, Extent.GUARDED, observer=COMMIT_GATE).pending
    judgement = commit.judge(repo, tracker, acting_roles(repo, role), pending)
    wanted = tuple(os.path.realpath(invocation.absolute(path)) + "/" for path in only) or ("",)
    violations = [each for each in judgement.verdict.violations if f"{repo.map_root}/{each.path}/".startswith(wanted)]
    result = CheckResult(violations)
    result.add_bound(repo.policy, judgement.writers)
    result.note(repo.notice)
    return result
