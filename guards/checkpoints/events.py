"""Sends each event of a session to its checkpoint."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from guards.checkpoints import after_call, before_call, between_calls, journaling
from guards.session.event import Answer, Event, Kind
from guards.session.session import Session
from guards.system import state
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import PolicyCache

_HANDLERS: dict[Kind, Callable[[Session], Answer]] = {
    Kind.BEFORE: before_call.answer,
    Kind.AFTER: after_call.answer,
    Kind.FINISHED: between_calls.finished,
    Kind.PROMPT: between_calls.prompt,
    Kind.START: between_calls.start,
    Kind.FORGOT: between_calls.forgot,
    Kind.LOADED: between_calls.loaded,
    Kind.STOP: between_calls.stop,
    Kind.END: between_calls.end,
}


def answer(event: Event, invocation: Invocation) -> Answer:
    maps = PolicyCache(invocation)
    session = Session(event, maps)
    if event.kind is not Kind.AFTER and session.home:  # an after-check is by the map under which the call began
        with suppress(OSError, state.BusyError):  # the last good copy then goes on applying
            maps.resolve_doubts()
    session.remember_helper()
    try:
        journaling.before_event(session)
        return journaling.after_event(session, _HANDLERS[event.kind](session))
    finally:
        maps.keep()
