"""Remembers for whom a host's helper works, and which definition a teammate has."""

from __future__ import annotations

from collections.abc import Sequence

from guards.core.roles import HELPERS
from guards.core.rules.delegation import known_name
from guards.session.event import (
    Subagent,
)
from guards.session.session import Session


def record_request(session: Session, call_id: str, subagent: Subagent) -> None:
    """Remember which agent a call is about to start."""
    is_helper = subagent.type in HELPERS and session.home_repo is not None
    if not is_helper and not subagent.nickname:
        return
    child = _child(session, subagent.type)
    with session.memory.changing() as memory:
        if is_helper:
            memory.pending[call_id] = [subagent.type, child]
        if subagent.nickname:
            memory.invited[call_id] = [subagent.nickname, child]


def record_start(session: Session, call_id: str, subagent: Subagent) -> None:
    """Remember the agent that a finished call has started, which settles any doubt about who it is."""
    is_helper = subagent.type in HELPERS and session.home_repo is not None
    if not is_helper and not subagent.nickname and not _waits_for(session, [call_id]):
        return
    child = _child(session, subagent.type)
    with session.memory.changing() as memory:
        if subagent.id:
            memory.agents[subagent.id] = child
        if subagent.nickname:
            memory.teammates[subagent.nickname] = child
        memory.pending.pop(call_id, None)
        memory.invited.pop(call_id, None)


def drop_requests(session: Session, call_ids: Sequence[str]) -> None:
    """Those calls are over, and any agent that they asked for never started."""
    if _waits_for(session, call_ids):
        with session.memory.changing() as memory:
            for call_id in call_ids:
                memory.pending.pop(call_id, None)
                memory.invited.pop(call_id, None)


def _waits_for(session: Session, call_ids: Sequence[str]) -> bool:
    memory = session.memory.read()
    return any(call_id in memory.pending or call_id in memory.invited for call_id in call_ids)


def _child(session: Session, wanted: str) -> str:
    """The agent that will answer for the one which this call starts."""
    if wanted in HELPERS:
        return session.agent
    return known_name(session.home_repo.policy, wanted) if session.home_repo else wanted
