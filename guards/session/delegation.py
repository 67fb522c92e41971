"""Records which agent starts which. A subagent's own events do not say."""

from __future__ import annotations

from collections.abc import Sequence

from guards.core.roles import HELPERS
from guards.core.rules.delegation import known_name
from guards.session.event import (
    ANY_AGENT,
    Subagent,
)
from guards.session.session import Session


def record_request(session: Session, call_id: str, subagent: Subagent) -> None:
    """Remember which agent a call is about to start."""
    if session.home_repo is None and not subagent.nickname:
        return
    with session.memory.changing() as memory:
        if subagent.nickname:
            memory.invited[call_id] = [subagent.nickname, _acts_as(session, subagent.type)]
        memory.pending[call_id] = [_known_name(session, subagent.type), session.agent]


def record_start(session: Session, call_id: str, subagent: Subagent) -> None:
    """Remember the agent that a finished call has started, which settles any doubt about who it is."""
    if session.home_repo is None and not subagent.nickname:
        return
    child = _acts_as(session, subagent.type)
    with session.memory.changing() as memory:
        if subagent.id:
            memory.agents[subagent.id] = child
            memory.starters[subagent.id] = [session.agent] if subagent.type == ANY_AGENT else []
        if subagent.nickname:
            memory.teammates[subagent.nickname] = child
        memory.pending.pop(call_id, None)
        memory.invited.pop(call_id, None)


def drop_requests(session: Session, call_ids: Sequence[str]) -> None:
    """Forget the requests of calls that are over: any agent that they asked for never started."""
    if _waits_for(session, call_ids):
        with session.memory.changing() as memory:
            for call_id in call_ids:
                memory.pending.pop(call_id, None)
                memory.invited.pop(call_id, None)


def _waits_for(session: Session, call_ids: Sequence[str]) -> bool:
    memory = session.memory.read()
    return any(call_id in memory.pending or call_id in memory.invited for call_id in call_ids)


def _acts_as(session: Session, agent_type: str) -> str:
    """Return the agent whose role a new subagent has. A host's own helper has that of its caller."""
    return session.agent if agent_type in (*HELPERS, ANY_AGENT) else _known_name(session, agent_type)


def _known_name(session: Session, agent_type: str) -> str:
    return known_name(session.home_repo.policy, agent_type) if session.home_repo else agent_type
