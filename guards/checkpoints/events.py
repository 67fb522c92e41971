"""Sends each event of a session to its checkpoint."""

from __future__ import annotations

from contextlib import suppress

from guards.checkpoints import after_call, before_call, between_calls, masking
from guards.session import reminders
from guards.session.event import (
    AfterCall,
    BatchEnd,
    BeforeCall,
    ContextCompacted,
    Event,
    HookAnswer,
    InstructionsLoaded,
    NewPrompt,
    SessionEnd,
    SessionStart,
    TurnEnd,
)
from guards.session.session import Session
from guards.system import state
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache


def answer(event: Event, invocation: Invocation) -> HookAnswer:
    """Handle one event from a host, and return the answer for its adapter to render."""
    policies = PolicyCache(invocation)
    session = Session(event.origin, policies)
    if invocation.is_probe:  # `guards doctor` wants the verdict, and must leave no trace
        return before_call.verdict_only(session, event.call) if isinstance(event, BeforeCall) else HookAnswer()
    if not isinstance(event, AfterCall) and session.home_repo:  # an after-check uses the map that the call began with
        with suppress(OSError, state.BusyError):  # the last good copy then goes on applying
            policies.attribute_map_changes()
    session.record_actor(event)
    try:
        reply = _handle(session, event)
        return masking.with_masked_output(session, event, reply) if isinstance(event, AfterCall) else reply
    finally:
        policies.save()


def _handle(session: Session, event: Event) -> HookAnswer:
    match event:
        case BeforeCall():
            return before_call.answer(session, event.call)
        case AfterCall():
            return after_call.answer(session, event)
        case SessionStart():
            return between_calls.on_session_start(session, event)
        case TurnEnd():
            return between_calls.on_turn_end(session, event)
        case BatchEnd():
            between_calls.on_batch_end(session, event)
        case NewPrompt():
            return between_calls.on_prompt(session, event)
        case ContextCompacted():
            reminders.forget(session)
        case InstructionsLoaded():
            reminders.record_loaded(session, event.path)
        case SessionEnd():
            between_calls.on_session_end(session)
    return HookAnswer()
