"""Adds what a shell command would do to a plan."""

from __future__ import annotations

import os
from functools import partial

from guards.core import roles
from guards.core.actions import Acceptance, Evasion, PersonOnlyCommand
from guards.session import planned_writes
from guards.session.plan import Part, Plan
from guards.session.session import Session
from guards.shell.effects import Command, Effects

NEED_A_YES = ("allow", "pause", "push", "approve")
_MOST_READS = 200


def effects_of(session: Session) -> Effects:
    # The analyser is a third of Guards' code, and a file tool's hook does without it.
    from guards.shell import analysis, powershell

    analyse = powershell.analyse if session.event.is_powershell else analysis.analyse
    return analyse(session.event.command, session.cwd, session.invocation.environ)


def add_command(plan: Plan) -> None:
    effects = plan.effects = effects_of(plan.session)
    for path in effects.reads[:_MOST_READS]:
        plan.add_read(path)
    for write in effects.writes:
        planned_writes.add(plan, write)
    for part in plan.parts.values():
        _drop_unwatched(part)
    if not effects.read_only:
        _mark_free(plan, effects)
    _add_evasions(plan, effects)
    for command in effects.commands:
        if command.argv[0] == "guards":
            _add_guards_command(plan, command)


def _drop_unwatched(part: Part) -> None:
    """What the after-check would not watch is not refused either: `rm -r hooks/__pycache__` is housekeeping."""
    scopes = planned_writes.scopes_of(part)
    for scope in scopes[:1] if part.role in roles.READ_ONLY else scopes:
        held = [path for path in part.writes if scope.holds(path) and not _leads_through_a_link(part, path)]
        for path in set(held) - set(scope.unignored(held)):
            del part.writes[path]


def _leads_through_a_link(part: Part, path: str) -> bool:
    folder = os.path.dirname(f"{part.guarded.root}/{path}")
    return os.path.realpath(folder) != folder


def _mark_free(plan: Plan, effects: Effects) -> None:
    session = plan.session
    for part in plan.parts.values():
        part.is_free |= bool(part.writes)
    places = list(map(session.maps.quietly_governing, effects.directories or [session.cwd]))
    if effects.opaque:
        places.append(session.here)
    for guarded in filter(None, places):
        plan.part(guarded).is_free = True


def _add_evasions(plan: Plan, effects: Effects) -> None:
    session = plan.session
    for evasion in effects.evasions:
        guarded = session.maps.quietly_governing(evasion.cwd) if evasion.cwd else session.here
        if guarded is None and evasion.raises_role:
            guarded = session.home
        if guarded:
            plan.add_act(guarded, partial(Evasion, what=evasion.what, raises_role=evasion.raises_role))


def _add_guards_command(plan: Plan, command: Command) -> None:
    if len(command.argv) < 2:
        return
    _, verb, *words = command.argv
    cwd = command.cwd or plan.session.cwd
    guarded = plan.session.maps.quietly_governing(cwd)
    if "--help" in words or "-h" in words:
        return
    if verb in NEED_A_YES and (guarded or verb == "push"):
        plan.add_act(guarded, partial(PersonOnlyCommand, argv=tuple(command.argv)))
    elif verb == "accept" and guarded:
        for word in words:
            if not word.startswith("-"):
                path = os.path.relpath(os.path.realpath(os.path.join(cwd, word.replace("\0", ""))), guarded.root)
                plan.add_act(guarded, partial(Acceptance, path=path))
