"""After a tool call: what really changed, and whose it is."""

from __future__ import annotations

import os
import time

from guards.ledger import calls
from guards.ledger.book import Ledger
from guards.session import event as events
from guards.session.event import Answer
from guards.session.session import quietly_governing
from guards.session.targets import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.ledger.book import Call
    from guards.ledger.in_force import Guarded
    from guards.session.session import Session
    from guards.shell.effects import Effects


def after(session: Session) -> Answer:
    event, alarms, notes = session.event, [], []
    if event.action == events.DELEGATE:
        from guards.session import delegation

        delegation.end(session)
    for guarded in session.repositories():
        ledger = Ledger(guarded.tree)
        is_open = event.call_key in ledger.calls
        if not is_open and guarded is not session.here:
            continue
        effects = None if is_open else _effects(session)
        if is_open or _has_lost_state(guarded, effects):
            for each in [guarded, *_new_worktrees(session, guarded, ledger.calls.get(event.call_key, {}))]:
                alarm, note = _close(session, each, ledger if each is guarded else Ledger(each.tree))
                alarms += [alarm] if alarm else []
                notes += [note] if note else []
        elif _has_missed_its_start(event, guarded, effects):
            notes += filter(None, [_catch_up(session, guarded, ledger)])
    if event.context in session.memory["held"]:
        with session as memory:
            notes += memory["held"].pop(event.context, [])
    return Answer(alarm="\n".join(alarms), context="\n\n".join(notes))


def _new_worktrees(session: Session, guarded: Guarded, call: Call) -> list[Guarded]:
    """Those that the call has added and worked in. They have no ledger yet, so they are compared with HEAD."""
    found = {each.root: each for folder in call.get("ahead", ()) if (each := quietly_governing(folder))}
    linked = [each for root, each in found.items() if root != guarded.root and each.tree.has("commondir")]
    for each in linked:
        session.visit(each)
    return linked


def _effects(session: Session) -> Effects | None:
    if session.event.action != events.SHELL:
        return None
    from guards.shell.analysis import analyse

    return analyse(session.event.command, session.cwd, os.environ)


def _has_lost_state(guarded: Guarded, effects: Effects | None) -> bool:
    """The before-hook of a command that may write always leaves a ledger."""
    return effects is not None and effects.opaque and not os.path.exists(guarded.tree.state + "/ledger.json")


def _has_missed_its_start(event: events.Event, guarded: Guarded, effects: Effects | None) -> bool:
    """Some hosts run a tool whose before-hook has died. That hook would have opened a call for this."""
    if effects is None:
        paths = [native(edit.path, event.cwd, event.project) for edit in event.edits]
        is_free = event.action == events.MCP
    elif any(command.argv[0] == "guards" for command in effects.commands):  # `guards init` comes before any hook
        return False
    else:
        paths, is_free = [write.path for write in effects.writes], effects.opaque
    inside = [path[len(guarded.root) + 1 :] for path in paths if path.startswith(guarded.root + "/")]
    return is_free or any(map(guarded.policy.is_watched, inside))


def _catch_up(session: Session, guarded: Guarded, ledger: Ledger) -> str:
    """Nobody knows when the call began, so what a non-owner may have written is `unknown`."""
    from guards.ledger.scan import scan

    event = session.event
    with ledger:
        known = set(ledger.breaches)
        late = calls.new(event.session, event.context, session.role_in(guarded), free=True, opaque=[[]])
        calls.end_unseen(ledger.calls.setdefault(event.call_key, late), calls.DEAD)
        scan(ledger, guarded.policy)
        if not (found := sorted(set(ledger.breaches) - known)):
            return ""
        from guards.session import alarms

        for path in found:
            ledger.breaches[path]["told"] = [event.call_key]
        return alarms.describe(ledger, guarded, found)


def _close(session: Session, guarded: Guarded, ledger: Ledger) -> tuple[str, str]:
    from guards.ledger.scan import scan

    event, key = session.event, session.event.call_key
    with ledger:
        if key not in ledger.calls and os.path.exists(guarded.tree.state + "/ledger.json"):
            return "", ""  # a second registration of the hook came first
        if key not in ledger.calls:
            lost = calls.new(event.session, event.context, session.role_in(guarded), free=True, opaque=[[]], blind=True)
            ledger.calls[key] = lost
        call = ledger.calls[key]
        call.update(state=calls.FOREGROUND, pid=0, time=time.time())
        only = None if call.get("free") or guarded.policy.prefix else call.get("paths")
        result = scan(ledger, guarded.policy, closing=key, only=only)
        told = ("", "")
        if ledger.breaches or result.warnings or (result.edited and call.get("free")):
            from guards.session import alarms

            told = alarms.after_call(ledger, guarded, key, result)
        if event.background or call.get("detaches"):
            for spent in ("asked", "index", "gated", "grants", "moves"):
                call.pop(spent, None)
            call.update(state=calls.BACKGROUND, pid=event.host_pid)
        else:
            ledger.calls.pop(key, None)
    return told
