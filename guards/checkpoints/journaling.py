"""Keeps the journal of turns. An ordinary call appends a line to its log, and starts no process."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from guards.checkpoints.journal_notices import Notices
from guards.core.actions import Discard
from guards.session.event import (
    AfterCall,
    BatchEnd,
    BeforeCall,
    Event,
    HookAnswer,
    NewPrompt,
    SessionEnd,
    ToolCall,
    ToolKind,
    TurnEnd,
)
from guards.session.plan import CallPlan, RepoPlan
from guards.session.session import Session
from guards.system.worktree import is_trackable
from guards.tracking.journal import log, pace
from guards.tracking.journal.log import Mark, Record
from guards.tracking.journal.store import Journal
from guards.tracking.journal.versions import Reader, Version
from guards.tracking.policy_lookup import GuardedRepo

_MOST_NAMED = 100  # for more, a look is quicker
_LONGEST_LOG = 4 << 20
_LONGEST_WAIT = 3.0


def add_discards(plan: CallPlan) -> None:
    """Adds acts for what the call would throw away. It only looks, as `guards check --command` also asks."""
    if plan.effects and plan.effects.losses:
        from guards.checkpoints import discards  # most calls do without it

        discards.add_acts(plan)


def before_event(session: Session) -> None:
    """Makes the journal at the first event in a work tree, before that touches the ledger."""
    if session.current_repo and not session.invocation.is_probe:
        journal = Journal(session.current_repo.tree)
        if not journal.exists():
            with suppress(OSError):  # whatever needs the journal says so
                log.begin(journal)


def before_call(plan: CallPlan) -> HookAnswer:
    """The call will run, or the person is being asked. Returns what to tell the agent and the person."""
    session = plan.session
    notices = Notices(session, BeforeCall(session.origin, plan.call))
    if plan.call.may_write and not session.invocation.is_probe:
        for part in plan.parts.values():
            if part.writes or part.may_write_anywhere or part.repo is session.current_repo:
                session.visit(part.repo)
                with _opened(part.repo, notices) as journal:
                    _begin_call(journal, plan, part, notices)
    return notices.added_to(HookAnswer())


def after_event(session: Session, event: Event, answer: HookAnswer) -> HookAnswer:
    """For every event but a call's beginning. An agent that `answer` sends back to work has not stopped."""
    if isinstance(event, AfterCall):
        is_logged = event.call.may_write
    else:
        is_logged = isinstance(event, BatchEnd | NewPrompt | TurnEnd | SessionEnd)
    if not is_logged or session.invocation.is_probe or (isinstance(event, TurnEnd) and answer.alarm):
        return answer
    notices = Notices(session, event)
    for guarded in session.repositories():
        with _opened(guarded, notices) as journal:
            match event:
                case AfterCall():
                    _end_call(journal, session, event, guarded, notices)
                case BatchEnd():
                    _end_batch(journal, event)
                case NewPrompt():
                    _begin_turn(journal, session, event, guarded, notices)
                case _:
                    _end_turn(journal, session, event, guarded, notices)
    return notices.added_to(answer)


@contextmanager
def _opened(guarded: GuardedRepo, notices: Notices) -> Iterator[Journal]:
    """Nothing that goes wrong with the journal holds up a call."""
    journal = Journal(guarded.tree)
    try:
        yield journal
    except Exception as error:
        notices.trouble(guarded, error)


def _record(mark: Mark, event: Event) -> Record:
    key = event.origin.call_key(event.call.id) if isinstance(event, BeforeCall | AfterCall) else ""
    return Record(mark, key, event.origin.session, event.origin.agent_id)


def _seen(journal: Journal, guarded: GuardedRepo, paths: list[str], notices: Notices) -> dict[str, Version]:
    reader = Reader(journal.root, journal.objects.add)
    seen = {path: reader.read(path) for path in paths}
    if reader.failure:
        notices.trouble(guarded, reader.failure)
    return seen


def _look(journal: Journal, guarded: GuardedRepo, notices: Notices) -> None:
    from guards.tracking.journal.look import look  # most calls do without it

    for trouble in look(journal, guarded):
        notices.trouble(guarded, trouble)


def _begin_call(journal: Journal, plan: CallPlan, part: RepoPlan, notices: Notices) -> None:
    event = BeforeCall(plan.session.origin, plan.call)
    record = _record(Mark.BEGIN, event)
    record.role = part.role
    record.is_serial = event.origin.capabilities.is_serial
    record.is_free = part.may_write_anywhere
    record.goes_on = bool(plan.effects and plan.effects.background)
    record.paths = list(filter(is_trackable, part.writes))
    needs_a_look = _may_hide_work(plan, part)
    if part.may_write_anywhere and len(record.paths) > _MOST_NAMED:
        record.paths = []
        needs_a_look = True
    with journal.locked(_LONGEST_WAIT):
        try:
            _look_if_due(journal, part, event, notices, needs_a_look)
        finally:
            record.seen = _seen(journal, part.repo, record.paths, notices)
            _append_beginning(journal, plan, part, record, notices)


def _may_hide_work(plan: CallPlan, part: RepoPlan) -> bool:
    """Whether the call may take away uncommitted work in files that it does not name."""
    if plan.effects is None:
        return False
    if plan.effects.moves_history or any(isinstance(act, Discard) for act in part.acts):
        return True
    if any(run.verb in ("gc", "prune", "repack") for run in plan.effects.git_runs):
        return True
    return any(os.path.isdir(path) for loss in plan.effects.losses for path in loss.paths)


def _look_if_due(journal: Journal, part: RepoPlan, event: Event, notices: Notices, is_needed: bool) -> None:
    if not part.may_write_anywhere:
        return
    last = pace.read(journal)
    if is_needed or last.needs_a_look(event.origin.session, part.role):
        start = time.monotonic()
        _look(journal, part.repo, notices)
        pace.write(journal, last.after_a_look(event.origin.session, part.role, time.monotonic() - start))
    elif not last.role:
        pace.write(journal, replace(last, role=part.role))


def _append_beginning(journal: Journal, plan: CallPlan, part: RepoPlan, record: Record, notices: Notices) -> None:
    if not (plan.effects and plan.effects.losses):
        log.append(journal, record)
        return
    from guards.checkpoints import discards

    record.stashes = discards.kept_stashes(journal, plan, part)
    log.append(journal, record)
    notices.add(discards.notice(journal, plan.session, part, record))


def _end_call(journal: Journal, session: Session, event: AfterCall, guarded: GuardedRepo, notices: Notices) -> None:
    record = _record(Mark.END, event)
    record.goes_on = event.is_still_running
    with journal.locked(_LONGEST_WAIT):
        if beginning := log.beginning_of(journal, event.origin.call_key(event.call.id)):
            paths = beginning.paths
            record.goes_on |= beginning.goes_on
        else:
            paths = record.paths = _edited(session, event.call, guarded)
            record.role = session.role_in(guarded)
            record.is_free = event.call.kind is not ToolKind.EDIT and guarded is session.current_repo
        record.seen = _seen(journal, guarded, paths, notices)
        if log.append(journal, record) > _LONGEST_LOG:
            _look(journal, guarded, notices)


def _edited(session: Session, call: ToolCall, guarded: GuardedRepo) -> list[str]:
    paths = [os.path.realpath(session.absolute_path(edit.path)) for edit in call.edits]
    inside = [path.removeprefix(guarded.root + "/") for path in paths if path.startswith(guarded.root + "/")]
    return list(filter(is_trackable, inside))


def _end_batch(journal: Journal, event: BatchEnd) -> None:
    record = _record(Mark.OVER, event)
    record.ended = list(map(event.origin.call_key, event.call_ids))
    with journal.locked(_LONGEST_WAIT):
        log.append(journal, record)


def _begin_turn(journal: Journal, session: Session, event: NewPrompt, guarded: GuardedRepo, notices: Notices) -> None:
    is_new_turn = event.is_from_person and not event.origin.agent_id
    record = _record(Mark.PROMPT if is_new_turn else Mark.NOTICE, event)
    record.ended = list(map(event.origin.call_key, event.ended_call_ids))
    with journal.locked(_LONGEST_WAIT):
        pace.forget(journal)
        log.append(journal, record)
        if guarded is session.current_repo:  # elsewhere, the turn's first call looks
            _look(journal, guarded, notices)
            pace.write(journal, pace.Pace(event.origin.session))


def _end_turn(journal: Journal, session: Session, event: Event, guarded: GuardedRepo, notices: Notices) -> None:
    with journal.locked(_LONGEST_WAIT):
        log.append(journal, _record(Mark.STOP if isinstance(event, TurnEnd) else Mark.EXIT, event))
        if event.origin.agent_id:  # a subagent's stop ends no turn
            return
        pace.forget(journal)
        _look(journal, guarded, notices)
        from guards.checkpoints import discards
        from guards.tracking.journal.pruning import tidy

        notices.tell_the_person(discards.late_notice(journal, session))
        tidy(journal)
