"""Applies `require` at a commit, a push or a stop. It reads stored results, and never runs a spec."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from guards.checkpoints.required_specs import among, is_required_at, required
from guards.core.actions import AgentAction
from guards.core.verdict import Stage
from guards.session.event import TurnEnd
from guards.session.session import Session
from guards.system.trees import Delta
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import results


def unmet(
    guarded: GuardedRepo, stage: Stage, actors: Sequence[str], changes: Mapping[str, Delta], tip: str = ""
) -> list[AgentAction]:
    """Return the required checks that are not green.

    At a commit, `changes` are staged; at a push, `tip` is the commit that is sent.
    """
    policy = guarded.policy
    places = required(policy, stage, changes) if is_required_at(policy, stage) else {}
    if not places:
        return []
    version = results.version_at(guarded, tip) if tip else results.staged_version(guarded, changes)
    return list(among(guarded, actors[0], places, version))


def holds_stops(guarded: GuardedRepo) -> bool:
    return is_required_at(guarded.policy, Stage.STOP)


def at_stop(session: Session, event: TurnEnd) -> str:
    """Return why the agent must keep working, or ""."""
    requiring = list(filter(holds_stops, session.repositories()))
    if not requiring:
        return ""
    from guards.checkpoints.spec_stop import reason_to_go_on  # few maps need it

    return "\n".join(filter(None, (reason_to_go_on(session, event, guarded) for guarded in requiring)))
