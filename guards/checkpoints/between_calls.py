"""The events between tool calls: starts, batches, prompts, stops and ends."""

from __future__ import annotations

from collections.abc import Callable

from guards.checkpoints import alarms, early_gate, spec_gate
from guards.session import briefing, delegation, reminders
from guards.session.event import Answer, Event
from guards.session.session import Session
from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.records import Breach, Call, CallState
from guards.tracking.scan import scan

_MOST_RAISED = 20

CallTest = Callable[[str, Call], bool]


def start(session: Session) -> Answer:
    event = session.event
    if event.fresh:
        reminders.forget(session)
    if not event.compacted and not event.agent_id:
        _end_calls(session, lambda key, call: call.session == event.session)
        session.memory.forget_old_sessions()
    trouble = early_gate.at_start(session)
    return Answer(context="\n".join(filter(None, [briefing.text(session), trouble])), for_person=trouble)


def prompt(session: Session) -> Answer:
    ended = set(map(session.event.key_of, session.event.call_ids))
    if ended:
        _end_calls(session, lambda key, call: key in ended)
    return Answer()


def finished(session: Session) -> Answer:
    """A call that is still open was denied, so nothing that changed is its doing; unless its after-hook died."""
    event = session.event
    ran = set(map(event.key_of, event.answered_ids))
    over = set(map(event.key_of, event.call_ids))
    for guarded in session.repositories():
        if not over.isdisjoint(Ledger(guarded.tree).calls):
            _end_calls_in(guarded, lambda key, call: key in ran and _is_waited_for(call) and not call.asked)
            _drop_calls(guarded, lambda key, call: key in over and _is_waited_for(call))
    delegation.forget(session, event.call_ids)
    return Answer()


def forgot(session: Session) -> Answer:
    reminders.forget(session)
    return Answer()


def loaded(session: Session) -> Answer:
    reminders.note_loaded(session)
    return Answer()


def stop(session: Session) -> Answer:
    context = session.event.context
    _end_calls(session, lambda key, call: call.context == context and _is_waited_for(call))
    reasons = [spec_gate.at_stop(session)]
    if not session.event.stopped_before:
        reasons += [_raise_breaches_once(session, guarded) for guarded in session.repositories()]
    return Answer(alarm="\n".join(filter(None, reasons)))


def end(session: Session) -> Answer:
    _end_calls(session, lambda key, call: call.session == session.event.session)
    return Answer()


def _is_waited_for(call: Call) -> bool:
    return call.state is not CallState.BACKGROUND


def _end_calls(session: Session, is_over: CallTest) -> None:
    for guarded in session.repositories():
        _end_calls_in(guarded, is_over)


def _end_calls_in(guarded: GuardedRepo, is_over: CallTest) -> None:
    """Closes calls that may have written since the last scan."""
    if not any(is_over(key, call) for key, call in Ledger(guarded.tree).calls.items()):
        return
    with ledgers.changing(guarded.tree) as ledger:
        for key, call in ledger.calls.items():
            if is_over(key, call):
                call.end_unseen(CallState.DEAD)
        scan(ledger, guarded.policy)


def _drop_calls(guarded: GuardedRepo, never_ran: CallTest) -> None:
    with ledgers.changing(guarded.tree) as ledger:
        ledger.calls = {key: call for key, call in ledger.calls.items() if not never_ran(key, call)}


def _raise_breaches_once(session: Session, guarded: GuardedRepo) -> str:
    event = session.event
    role = session.role_in(guarded)
    last = Ledger(guarded.tree)
    if not (last.breaches or last.calls or last.is_damaged):
        return ""
    with ledgers.changing(guarded.tree) as ledger:
        scan(ledger, guarded.policy)
        paths = sorted(path for path, breach in ledger.breaches.items() if _is_due(breach, event, role))
        for path in paths:
            breach = ledger.breaches[path]
            breach.raised = [*breach.raised[-_MOST_RAISED:], event.context]
            breach.told = breach.told or [event.context]
        return alarms.describe(ledger, guarded, paths, role)


def _is_due(breach: Breach, event: Event, role: str) -> bool:
    if breach.is_unknown:
        return not breach.told and not breach.raised
    is_main_conversation = not event.agent_id
    return event.context not in breach.raised and (is_main_conversation or breach.role == role)
