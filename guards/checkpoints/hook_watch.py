"""The moments at which git's hooks are checked and repaired."""

from __future__ import annotations

import os

from guards.core.text import join_limited
from guards.install import hook_stamps
from guards.install.condition import Condition, record_path
from guards.session.session import Session
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache


def mend(guarded: GuardedRepo) -> Condition:
    from guards.install import upkeep  # with the installer's editors, which an ordinary call does without

    return upkeep.mend(guarded)


def around_a_call(session: Session, guarded: GuardedRepo) -> None:
    """A script may commit or push at any time, and hook runners install themselves over Guards' shims."""
    if session.origin.capabilities.runs_git_hooks:
        _mend_if_changed(guarded)


def _mend_if_changed(guarded: GuardedRepo) -> None:
    if not guarded.tree.invocation.is_probe and not hook_stamps.are_fresh(guarded.tree):
        mend(guarded)


def in_a_git_hook(maps: PolicyCache) -> None:
    """Only where the shims have been, and not by a Guards that pre-commit has fetched for itself."""
    guarded = maps.quietly_governing(maps.invocation.cwd)
    if guarded and os.path.exists(record_path(guarded.tree)) and not maps.invocation.environ.get("PRE_COMMIT"):
        _mend_if_changed(guarded)


def report(condition: Condition) -> str:
    """For the agent and the person, at a session's start."""
    if condition.unreached and condition.cause:
        return f"Guards: {condition.trouble}, so agents cannot commit or push here. Run `{condition.remedy}`."
    if condition.unreached:
        return (
            f"Guards: git's hooks ({join_limited(condition.unreached)}) do not run Guards here, "
            "so commits get no trailers "
            f"and a script's commits are not checked. Run `{condition.remedy}`."
        )
    if condition.is_first_wired:
        return "Guards has added its git hooks to this clone. `guards uninstall` takes them out."
    return "\n".join(f"Guards: {note}" for note in condition.notes)
