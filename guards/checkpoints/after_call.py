"""After a tool call: what really changed, and whose it is."""

from __future__ import annotations

import time

from guards.checkpoints import alarms, hook_watch
from guards.core.actions import Program
from guards.session import delegation
from guards.session.event import Answer, ToolKind
from guards.session.session import Session
from guards.session.shell_plan import effects_of
from guards.shell.effects import Effects
from guards.system import processes
from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.records import Call, CallState
from guards.tracking.scan import scan


def answer(session: Session) -> Answer:
    event = session.event
    if event.tool_kind is ToolKind.DELEGATE:
        delegation.end(session)
    answers = [each for guarded in session.repositories() for each in _look_at(session, guarded)]
    notes = [each.context for each in answers]
    if event.context in session.memory.read().held:
        with session.memory.changing() as memory:
            notes += memory.held.pop(event.context, [])
    alarm = "\n".join(each.alarm for each in answers if each.alarm)
    return Answer(alarm=alarm, context="\n\n".join(filter(None, notes)))


def _look_at(session: Session, guarded: GuardedRepo) -> list[Answer]:
    ledger = Ledger(guarded.tree)
    if call := ledger.calls.get(session.event.call_key):
        return [_close(session, each) for each in [guarded, *_new_worktrees(session, guarded, call)]]
    if session.here is None or guarded.root != session.here.root:
        return []
    effects = effects_of(session) if session.event.command else None
    # The before-hook of a command that may write always leaves a ledger.
    if ledger.is_damaged or (effects and effects.opaque and not ledgers.exists(guarded.tree)):
        return [_close(session, guarded)]
    if _has_missed_its_start(session, guarded, effects):
        return [_catch_up(session, guarded)]
    return []


def _new_worktrees(session: Session, guarded: GuardedRepo, call: Call) -> list[GuardedRepo]:
    """Those that the call has added and worked in. They have no ledger yet, so they are compared with HEAD."""
    found = {each.root: each for each in map(session.maps.quietly_governing, call.ahead) if each}
    linked = [each for each in found.values() if each.root != guarded.root and each.tree.is_linked]
    for each in linked:
        session.visit(each)
    return linked


def _has_missed_its_start(session: Session, guarded: GuardedRepo, effects: Effects | None) -> bool:
    """Some hosts run a tool whose before-hook has died. That hook would have opened a call for this."""
    if effects is None:
        paths = [session.native(edit.path) for edit in session.event.edits]
        is_free = session.event.tool_kind is ToolKind.MCP
    elif any(command.argv[0] == "guards" for command in effects.commands):  # `guards init` comes before any hook
        return False
    else:
        paths = [write.path for write in effects.writes]
        is_free = effects.opaque
    inside = [path.removeprefix(guarded.root + "/") for path in paths if path.startswith(guarded.root + "/")]
    return is_free or any(map(guarded.policy.is_watched, inside))


def _unknown_call(session: Session, guarded: GuardedRepo, is_blind: bool = False) -> Call:
    event = session.event
    return Call(event.session, event.context, session.role_in(guarded), free=True, opaque=[Program()], blind=is_blind)


def _catch_up(session: Session, guarded: GuardedRepo) -> Answer:
    """Nobody knows when the call began, so what a non-owner may have written is `unknown`."""
    key = session.event.call_key
    with ledgers.changing(guarded.tree) as ledger:
        known = set(ledger.breaches)
        ledger.calls.setdefault(key, _unknown_call(session, guarded)).end_unseen(CallState.DEAD)
        scan(ledger, guarded.policy)
        found = sorted(set(ledger.breaches) - known)
        for path in found:
            ledger.breaches[path].told = [key]
        return Answer(context=alarms.describe(ledger, guarded, found, session.role_in(guarded)))


def _close(session: Session, guarded: GuardedRepo) -> Answer:
    event = session.event
    key = event.call_key
    with ledgers.changing(guarded.tree) as ledger:
        if key not in ledger.calls:
            if ledgers.exists(guarded.tree) and not ledger.is_damaged:
                return Answer()  # a second registration of the hook came first
            ledger.calls[key] = _unknown_call(session, guarded, is_blind=not ledger.is_damaged)
        call = ledger.calls[key]
        call.state = CallState.FOREGROUND
        call.pid = 0  # whatever has become of its host, this call is alive
        call.time = time.time()
        only = None if call.free or call.reads_only or guarded.policy.prefix else call.paths
        told = alarms.after_call(ledger, guarded, key, scan(ledger, guarded.policy, closing=key, only=only))
        if (event.background or call.detaches) and not call.reads_only:
            _send_to_background(call, event.host_pid)
        else:
            ledger.calls.pop(key, None)
    if call.free:
        hook_watch.around_a_call(session, guarded)
    return told


def _send_to_background(call: Call, host_pid: int) -> None:
    call.state = CallState.BACKGROUND
    call.pid = host_pid
    call.pid_space = processes.pid_namespace()
    call.asked = False
    call.moves = False
    call.index = {}
    call.gated = []
    call.picks = []
    call.grants = []
