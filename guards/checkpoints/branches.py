"""Gathers the actions for `branches`. Git's hooks cannot prompt, so an entry that asks does so before the call."""

from __future__ import annotations

import os
from collections.abc import Sequence

from guards.core.actions import AgentAction, BranchUse
from guards.session.plan import CallPlan
from guards.system import refs
from guards.tracking import actor
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.tracker import Tracker


def add_planned(plan: CallPlan) -> None:
    """Add the branches that a shell call is about to commit or push to."""
    effects = plan.effects
    if effects is None:
        return
    gh_commands = [command for command in effects.commands if os.path.basename(command.argv[0]) == "gh"]
    folders = {each.cwd for each in effects.git_runs} | {each.cwd for each in gh_commands}
    repos = [plan.session.policies.repo_at_unless_broken(folder) for folder in folders if folder]
    if not any(repo.policy.branches for repo in repos if repo):
        return
    from guards.checkpoints import planned_branches  # which few calls need

    planned_branches.add(plan, effects)


def uses_in_git_hook(
    repo: GuardedRepo, actors: Sequence[str], verb: str, branch: str | None = None
) -> list[AgentAction]:
    """Return the use of `branch`, by default the current one, by each of the `actors`."""
    if not repo.policy.branches:
        return []
    branch = refs.current_branch(repo.tree.git) if branch is None else branch
    running = actor.running_calls(Tracker(repo.tree))
    asked_about = {name for call in running for name in call.branches}
    # `guards push` runs only after the person has approved it.
    is_guards_push = any(words[0] == "push" for call in running if call.is_asked for words in call.grants)
    is_approved = f"{verb} {branch}" in asked_about or is_guards_push
    return [BranchUse(role, branch, verb, is_approved) for role in actors if branch]
