"""Applies `require` at a commit, a push or a stop. It reads stored results, and never runs a spec."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from guards.checkpoints.required_specs import find_unmet, is_required_at, required
from guards.core.actions import AgentAction
from guards.core.verdict import Stage
from guards.session.event import TurnEnd
from guards.session.session import Session
from guards.system.trees import Delta
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import results


def unmet_requirements(
    repo: GuardedRepo, stage: Stage, actors: Sequence[str], changes: Mapping[str, Delta], tip: str = ""
) -> list[AgentAction]:
    """Return the required checks that are not green.

    At a commit, `changes` are staged; at a push, `tip` is the commit that is sent.
    """
    policy = repo.policy
    requirements = required(policy, stage, changes) if is_required_at(policy, stage) else {}
    if not requirements:
        return []
    version = results.version_at(repo, tip) if tip else results.staged_version(repo, changes)
    return list(find_unmet(repo, actors[0], requirements, version))


def has_stop_requirements(repo: GuardedRepo) -> bool:
    return is_required_at(repo.policy, Stage.STOP)


def reason_to_block_stop(session: Session, event: TurnEnd) -> str:
    """Return why the agent must keep working, or ""."""
    requiring = list(filter(has_stop_requirements, session.repositories()))
    if not requiring:
        return ""
    from guards.checkpoints.spec_stop import reason_to_block  # few maps need it

    return "\n".join(filter(None, (reason_to_block(session, event, repo) for repo in requiring)))
