"""The events between tool calls: starts, batches, prompts, stops and ends."""

from __future__ import annotations

from collections.abc import Callable

from guards.checkpoints import alarms, early_gate, spec_gate
from guards.session import briefing, delegation, reminders
from guards.session.event import (
    BatchEnd,
    HookAnswer,
    NewPrompt,
    Origin,
    SessionStart,
    StartReason,
    TurnEnd,
)
from guards.session.session import Session
from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.records import Breach, Call, CallState
from guards.tracking.scan import scan

_MOST_RAISED = 20

CallTest = Callable[[str, Call], bool]


def start(session: Session, event: SessionStart) -> HookAnswer:
    if event.reason is not StartReason.RESUMED:
        reminders.forget(session)
    if event.reason is not StartReason.COMPACTED and not session.origin.agent_id:
        _end_calls(session, lambda key, call: call.session == session.origin.session)
        session.memory.forget_old_sessions()
    trouble = early_gate.at_start(session)
    return HookAnswer(context="\n".join(filter(None, [briefing.text(session), trouble])), for_person=trouble)


def prompt(session: Session, event: NewPrompt) -> None:
    ended = set(map(session.origin.call_key, event.ended_call_ids))
    if ended:
        _end_calls(session, lambda key, call: key in ended)


def finished(session: Session, event: BatchEnd) -> None:
    """A call that is still open was denied, so nothing that changed is its doing; unless its after-hook died."""
    ran = set(map(session.origin.call_key, event.executed_ids))
    over = set(map(session.origin.call_key, event.call_ids))
    for guarded in session.repositories():
        if not over.isdisjoint(Ledger(guarded.tree).calls):
            _end_calls_in(guarded, lambda key, call: key in ran and _is_waited_for(call) and not call.asked)
            _drop_calls(guarded, lambda key, call: key in over and _is_waited_for(call))
    delegation.drop_requests(session, event.call_ids)


def stop(session: Session, event: TurnEnd) -> HookAnswer:
    context = session.origin.conversation
    _end_calls(session, lambda key, call: call.context == context and _is_waited_for(call))
    reasons = [spec_gate.at_stop(session, event)]
    if not event.was_blocked_before:
        reasons += [_raise_breaches_once(session, guarded) for guarded in session.repositories()]
    return HookAnswer(alarm="\n".join(filter(None, reasons)))


def end(session: Session) -> None:
    _end_calls(session, lambda key, call: call.session == session.origin.session)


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
    role = session.role_in(guarded)
    last = Ledger(guarded.tree)
    if not (last.breaches or last.calls or last.is_damaged):
        return ""
    with ledgers.changing(guarded.tree) as ledger:
        scan(ledger, guarded.policy)
        paths = sorted(path for path, breach in ledger.breaches.items() if _is_due(breach, session.origin, role))
        for path in paths:
            breach = ledger.breaches[path]
            breach.raised = [*breach.raised[-_MOST_RAISED:], session.origin.conversation]
            breach.told = breach.told or [session.origin.conversation]
        return alarms.describe(ledger, guarded, paths, role)


def _is_due(breach: Breach, origin: Origin, role: str) -> bool:
    if breach.is_unknown:
        return not breach.told and not breach.raised
    is_main_conversation = not origin.agent_id
    return origin.conversation not in breach.raised and (is_main_conversation or breach.role == role)
