"""Chooses what `guards undo` takes back, asks the map, and has it done."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import NamedTuple

from guards.commands.journal import guarded_at
from guards.core import advice, roles
from guards.core.actions import AgentAction, Change, Discard, Texts
from guards.core.decision import decide
from guards.core.errors import RefusedError, UsageError
from guards.core.text import decode
from guards.core.verdict import Checkpoint, Stage
from guards.system import files
from guards.tracking import actor, grants, standing
from guards.tracking.journal import snapshot, undoing
from guards.tracking.journal.look import look
from guards.tracking.journal.store import Journal
from guards.tracking.journal.turns import Turn
from guards.tracking.journal.undoing import Undo
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache


class Request(NamedTuple):
    name: str  # of the turn; "" for the last one that fits the rest
    paths: tuple[str, ...]
    role: str
    force: bool


class Outcome(NamedTuple):
    undo: Undo
    root: str
    own_turn: str  # "" if no file was changed


def chosen_turn(home: GuardedRepo, turns: list[Turn], request: Request) -> Turn | None:
    journal = Journal(home.tree)
    if request.name:
        named = [turn for turn in turns if turn.id == request.name]
        if not named:
            raise UsageError(f"there is no turn {request.name}. `guards changes` lists them.")
        return named[0]
    here = [turn for turn in turns if turn.tree == journal.name]
    return next((turn for turn in here if _selection(journal, turn, request)), None)


def _selection(journal: Journal, turn: Turn, request: Request) -> set[str]:
    """A path as a message gave it, from the root, works from any directory."""
    paths = {
        *turn.edits(request.role),
        *(path for each in turn.stashes_by(request.role).values() for path in each.files),
    }
    if not request.paths:
        return paths
    found = set()
    for given in request.paths:
        from_here = _below(paths, journal.root, os.path.join(journal.tree.invocation.cwd, given))
        found |= from_here or _below(paths, journal.root, os.path.join(journal.root, given))
    return found


def _below(paths: set[str], root: str, place: str) -> set[str]:
    above, name = os.path.split(os.path.normpath(place))
    top = os.path.relpath(os.path.join(os.path.realpath(above), name), root)
    return {path for path in paths if top in (".", path, *files.parents(path))}


def take_back(maps: PolicyCache, home: GuardedRepo, turn: Turn, request: Request) -> Outcome:
    journal = Journal(home.tree).of(turn.tree)
    guarded = guarded_at(maps, journal)
    chosen = _selection(journal, turn, request)
    acting = actor.current(Ledger(home.tree), home.policy)
    with journal.locked():
        undo = undoing.prepare(journal, turn, request.role, chosen.__contains__, request.force)
        if acting != (roles.HUMAN,):
            _judge(guarded or home, journal, undo, acting)
        if not (undo.wanted or undo.stashes):
            return Outcome(undo, journal.root, "")
        session = undoing.carry_out(journal, undo, acting[0] if len(acting) == 1 else roles.UNKNOWN)
        look(journal, guarded)
        own_turn = snapshot.load(journal.own_folder).conversations[session].turn
    return Outcome(undo, journal.root, own_turn if undo.wanted else "")


def _judge(guarded: GuardedRepo, journal: Journal, undo: Undo, acting: tuple[str, ...]) -> None:
    """Nothing is done unless all of it may be."""
    acts: list[AgentAction] = [*_changes(guarded, journal, undo, acting)]
    if lost := _others_work(journal, undo):
        acts += [Discard(role, lost, "guards undo") for role in acting]
    checkpoint = Checkpoint(Stage.BEFORE_CALL, can_ask=False, is_paused=grants.is_paused(guarded.tree))
    if refusals := decide(guarded.policy, checkpoint, acts).refusals:
        rest = "Nothing was undone. Name other files with --path, or ask the person to run it."
        raise RefusedError(f"{advice.format_report(refusals)}\n{rest}")


def _changes(guarded: GuardedRepo, journal: Journal, undo: Undo, acting: tuple[str, ...]) -> list[Change]:
    known = standing.of(guarded.tree, guarded.policy, undo.wanted)
    ledger = Ledger(guarded.tree)
    read = [path for path in undo.wanted if guarded.policy.needs_texts(path)]
    contents = journal.objects.read(each.id for path in read for each in (undo.now[path], undo.wanted[path]) if each.id)
    changes = {path: known.change(path, acting) for path in undo.wanted}
    for path in read:
        before, after = (decode(contents.get(each.id, b"")) for each in (undo.now[path], undo.wanted[path]))
        changes[path] = replace(changes[path], texts=Texts(before, after))
    return [change for path, change in changes.items() if not _mends_a_breach(ledger, undo, path)]


def _mends_a_breach(ledger: Ledger, undo: Undo, path: str) -> bool:
    """Anybody may put back what stood there before a breach, as with `guards restore`."""
    breach = ledger.breaches.get(path)
    if breach is None or breach.moved:
        return False
    return undo.wanted[path].id == (breach.before.id if breach.before else "")


def _others_work(journal: Journal, undo: Undo) -> tuple[str, ...]:
    """The uncommitted files that it would displace, and that this session has not written alone."""
    ours = {call.session for call in actor.running_calls(Ledger(journal.tree))}
    authors = snapshot.load(journal.own_folder).authors
    displaced = [path for path in undo.wanted if undo.now[path].exists]
    return tuple(path for path in displaced if any(each.session not in ours for each in authors.get(path, ())))
