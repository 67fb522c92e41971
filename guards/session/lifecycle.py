"""The events between tool calls: starts, batches, prompts, stops and ends."""

from __future__ import annotations

import os

from guards.core import roles
from guards.ledger import calls
from guards.ledger.book import Ledger
from guards.session.event import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from guards.ledger.book import Call
    from guards.ledger.in_force import Guarded
    from guards.session.session import Session


def _bury(session: Session, is_over: Callable[[str, Call], bool]) -> None:
    for guarded in session.repositories():
        _bury_in(Ledger(guarded.tree), guarded, is_over)


def _bury_in(ledger: Ledger, guarded: Guarded, is_over: Callable[[str, Call], bool]) -> None:
    """Close calls that may have written since the last scan."""
    if any(is_over(*each) for each in ledger.calls.items()):
        from guards.ledger.scan import scan

        with ledger:
            for key, call in ledger.calls.items():
                if is_over(key, call):
                    calls.end_unseen(call, calls.DEAD)
            scan(ledger, guarded.policy)


def finished(session: Session) -> Answer:
    """A call that is still open was denied, so nothing that changed is its doing; unless its after-hook died."""
    ran = {f"{session.event.session}/{name}" for name in session.event.answered_ids}
    keys = {f"{session.event.session}/{name}" for name in session.event.call_ids}
    for guarded in session.repositories():
        ledger = Ledger(guarded.tree)
        _bury_in(
            ledger,
            guarded,
            lambda key, call: key in ran and call["state"] != calls.BACKGROUND and not call.get("asked"),
        )
        if any(ledger.calls[key]["state"] != calls.BACKGROUND for key in keys & ledger.calls.keys()):
            with ledger:
                for key in keys & ledger.calls.keys():
                    if ledger.calls[key]["state"] != calls.BACKGROUND:
                        del ledger.calls[key]
    if any(name in session.memory["pending"] for name in session.event.call_ids):
        with session as memory:
            for name in session.event.call_ids:
                memory["pending"].pop(name, None)
    return Answer()


def prompt(session: Session) -> Answer:
    keys = {f"{session.event.session}/{name}" for name in session.event.call_ids}
    if keys:
        _bury(session, lambda key, call: key in keys)
    return Answer()


def forgot(session: Session) -> Answer:
    if session.event.context in session.memory["shown"]:
        with session as memory:
            memory["shown"].pop(session.event.context, None)
    return Answer()


def start(session: Session) -> Answer:
    from guards.session import briefing

    event = session.event
    if event.fresh:
        forgot(session)
    if not event.compacted and not event.agent_id:
        _bury(session, lambda key, call: call["session"] == event.session)
        session.forget_old_sessions()
    return Answer(context=briefing.text(session))


def loaded(session: Session) -> Answer:
    guarded, paths = session.here, set(map(os.path.realpath, session.event.reads))
    for document in guarded.policy.documents if guarded else ():
        if guarded and (file := os.path.normpath(f"{guarded.home}/{document['file']}")) in paths:
            with session as memory:
                memory["shown"].setdefault(session.event.context, {})[file] = document["digest"]
    return Answer()


def stop(session: Session) -> Answer:
    context = session.event.context
    _bury(session, lambda key, call: call["context"] == context and call["state"] != calls.BACKGROUND)
    if session.event.stopped_before:
        return Answer()
    return Answer(alarm="\n".join(filter(None, [_raise_once(session, each) for each in session.repositories()])))


def _raise_once(session: Session, guarded: Guarded) -> str:
    ledger, event, role = Ledger(guarded.tree), session.event, session.role_in(guarded)
    if not (ledger.breaches or ledger.calls):
        return ""
    from guards.ledger.scan import scan
    from guards.session import alarms

    with ledger:
        scan(ledger, guarded.policy)
        paths = []
        for path, breach in sorted(ledger.breaches.items()):
            if breach["role"] == roles.UNKNOWN:
                is_due = not breach.get("told") and not breach.get("raised")
            else:
                is_due = event.context not in breach.get("raised", ()) and (
                    not event.agent_id or breach["role"] == role
                )
            if is_due:
                breach["raised"] = [*breach.get("raised", ())[-20:], event.context]
                breach["told"] = breach.get("told") or [event.context]
                paths.append(path)
        return alarms.describe(ledger, guarded, paths) if paths else ""


def end(session: Session) -> Answer:
    _bury(session, lambda key, call: call["session"] == session.event.session)
    return Answer()
