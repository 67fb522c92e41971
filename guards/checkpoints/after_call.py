"""After a tool call: what really changed, and whose it is."""

from __future__ import annotations

import time

from guards.checkpoints import alarms, hook_watch
from guards.core.actions import Program
from guards.session import delegation
from guards.session.event import (
    AfterCall,
    HookAnswer,
)
from guards.session.session import Session
from guards.session.shell_plan import analyse_command
from guards.shell.effects import Effects
from guards.system import processes
from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.records import Call, CallState
from guards.tracking.scan import scan


def answer(session: Session, event: AfterCall) -> HookAnswer:
    if event.call.subagent:
        delegation.record_start(session, event.call.id, event.call.subagent)
    answers = [each for guarded in session.repositories() for each in _look_at(session, event, guarded)]
    notes = [each.context for each in answers]
    if session.origin.conversation in session.memory.read().held:
        with session.memory.changing() as memory:
            notes += memory.held.pop(session.origin.conversation, [])
    alarm = "\n".join(each.alarm for each in answers if each.alarm)
    return HookAnswer(alarm=alarm, context="\n\n".join(filter(None, notes)))


def _look_at(session: Session, event: AfterCall, guarded: GuardedRepo) -> list[HookAnswer]:
    ledger = Ledger(guarded.tree)
    if call := ledger.calls.get(session.origin.call_key(event.call.id)):
        return [_close(session, event, each) for each in [guarded, *_new_worktrees(session, guarded, call)]]
    if session.current_repo is None or guarded.root != session.current_repo.root:
        return []
    effects = analyse_command(session, event.call) if event.call.command else None
    # The before-hook of a command that may write always leaves a ledger.
    if ledger.is_damaged or (effects and effects.opaque and not ledgers.exists(guarded.tree)):
        return [_close(session, event, guarded)]
    if _has_missed_its_start(session, event, guarded, effects):
        return [_catch_up(session, event, guarded)]
    return []


def _new_worktrees(session: Session, guarded: GuardedRepo, call: Call) -> list[GuardedRepo]:
    """Those that the call has added and worked in. They have no ledger yet, so they are compared with HEAD."""
    found = {each.root: each for each in map(session.policies.quietly_governing, call.ahead) if each}
    linked = [each for each in found.values() if each.root != guarded.root and each.tree.is_linked]
    for each in linked:
        session.visit(each)
    return linked


def _has_missed_its_start(session: Session, event: AfterCall, guarded: GuardedRepo, effects: Effects | None) -> bool:
    """Some hosts run a tool whose before-hook has died. That hook would have opened a call for this."""
    if effects is None:
        paths = [session.absolute_path(edit.path) for edit in event.call.edits]
        is_free = event.call.is_opaque
    elif any(command.argv[0] == "guards" for command in effects.commands):  # `guards init` comes before any hook
        return False
    else:
        paths = [write.path for write in effects.writes]
        is_free = effects.opaque
    inside = [path.removeprefix(guarded.root + "/") for path in paths if path.startswith(guarded.root + "/")]
    return is_free or any(map(guarded.policy.is_watched, inside))


def _unknown_call(session: Session, guarded: GuardedRepo, is_blind: bool = False) -> Call:
    origin = session.origin
    return Call(
        origin.session, origin.conversation, session.role_in(guarded), free=True, opaque=[Program()], blind=is_blind
    )


def _catch_up(session: Session, event: AfterCall, guarded: GuardedRepo) -> HookAnswer:
    """Nobody knows when the call began, so what a non-owner may have written is `unknown`."""
    key = session.origin.call_key(event.call.id)
    with ledgers.changing(guarded.tree) as ledger:
        known = set(ledger.breaches)
        ledger.calls.setdefault(key, _unknown_call(session, guarded)).end_unseen(CallState.DEAD)
        scan(ledger, guarded.policy)
        found = sorted(set(ledger.breaches) - known)
        for path in found:
            ledger.breaches[path].told = [key]
        return HookAnswer(context=alarms.describe(ledger, guarded, found, session.role_in(guarded)))


def _close(session: Session, event: AfterCall, guarded: GuardedRepo) -> HookAnswer:
    key = session.origin.call_key(event.call.id)
    with ledgers.changing(guarded.tree) as ledger:
        if key not in ledger.calls:
            if ledgers.exists(guarded.tree) and not ledger.is_damaged:
                return HookAnswer()  # a second registration of the hook came first
            ledger.calls[key] = _unknown_call(session, guarded, is_blind=not ledger.is_damaged)
        call = ledger.calls[key]
        call.state = CallState.FOREGROUND
        call.pid = 0  # whatever has become of its host, this call is alive
        call.time = time.time()
        only = None if call.free or call.reads_only or guarded.policy.prefix else call.paths
        told = alarms.after_call(ledger, guarded, key, scan(ledger, guarded.policy, closing=key, only=only))
        if (event.is_still_running or call.detaches) and not call.reads_only:
            _send_to_background(call, session.origin.host_pid)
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
