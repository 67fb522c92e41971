"""Sends each event to its handler."""

from __future__ import annotations

from guards.session import event as events
from guards.session.session import Session


def answer(event: events.Event) -> events.Answer:
    session = Session(event)
    if event.kind == events.BEFORE:
        from guards.session.before import before

        return before(session)
    if event.kind == events.AFTER:
        from guards.session.after import after

        return after(session)
    from guards.session import lifecycle

    return {
        events.FINISHED: lifecycle.finished,
        events.PROMPT: lifecycle.prompt,
        events.START: lifecycle.start,
        events.FORGOT: lifecycle.forgot,
        events.LOADED: lifecycle.loaded,
        events.STOP: lifecycle.stop,
        events.END: lifecycle.end,
    }[event.kind](session)
