"""Gathers the acts for `branches`. Git's hooks have no prompt, so an entry that asks does so before the call."""

from __future__ import annotations

from collections.abc import Sequence

from guards.core.actions import AgentAction, BranchUse
from guards.session.plan import CallPlan
from guards.shell.effects import UNKNOWN, Effects
from guards.system.git import Git
from guards.tracking import actor
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo

_CHANGE_THE_BRANCH = ("switch", "checkout", "branch", "worktree", "symbolic-ref")
_PUSH_OPTIONS_WITH_VALUE = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")


def add_planned(plan: CallPlan) -> None:
    """Only what is certain. After a switch in the same command, git's hooks will know the branch."""
    effects = plan.effects
    if effects is None:
        return
    for commit in effects.commits:
        if commit.verb not in ("pull", "merge", "rebase"):  # those may only move the branch forward
            _add(plan, effects, commit.cwd, "commit", ["HEAD"])
    for push in effects.sends:
        if push.cwd and push.arguments is not None:
            _add(plan, effects, push.cwd, "push", _destinations(push.arguments))


def _add(plan: CallPlan, effects: Effects, cwd: str, verb: str, names: list[str]) -> None:
    guarded = plan.session.policies.quietly_governing(cwd)
    if guarded is None or not guarded.policy.branches:
        return
    part = plan.part_for(guarded)
    stays = not any(run.verb in _CHANGE_THE_BRANCH for run in effects.git_runs)
    for name in names:
        branch = name if name != "HEAD" else stays and current(guarded.tree.git)
        if branch:
            part.acts.append(BranchUse(part.role, branch, verb))


def _destinations(arguments: Sequence[str]) -> list[str]:
    if {"--tags", "--all", "--mirror", "--branches"} & set(arguments):
        return []
    operands = []
    words = iter(arguments)
    for word in words:
        if word in _PUSH_OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            operands.append(word)
    refspecs = operands[1:] or ["HEAD"]
    names = [each.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/") for each in refspecs]
    return [name for name in names if UNKNOWN not in name and not name.startswith("refs/")]


def current(git: Git) -> str:
    """The branch that HEAD is on, or "" if it is detached."""
    return (git.maybe("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")


def at_a_hook(
    guarded: GuardedRepo, ledger: Ledger, actors: Sequence[str], verb: str, branch: str | None = None
) -> list[AgentAction]:
    """`branch` is by default the current one."""
    if not guarded.policy.branches:
        return []
    branch = current(guarded.tree.git) if branch is None else branch
    asked_about = {name for call in actor.running_calls(ledger) for name in call.branches}
    # `guards push` runs only after the person has said yes to it.
    is_approved = f"{verb} {branch}" in asked_about or any(
        words[0] == "push" for call in actor.running_calls(ledger) if call.asked for words in call.grants
    )
    return [BranchUse(role, branch, verb, is_approved) for role in actors if branch]
