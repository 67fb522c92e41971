"""The events between tool calls: starts, batches, prompts, stops and ends."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from guards.checkpoints import alarms, hook_watch, recording, spec_gate
from guards.session import briefing, delegation, reminders
from guards.session.event import BatchEnd, HookAnswer, NewPrompt, SessionStart, StartReason, TurnEnd
from guards.session.session import Session
from guards.system import processes
from guards.tracking import turns
from guards.tracking.attribution import call_ends
from guards.tracking.calls import Call, CallState
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent, record
from guards.tracking.tracker import Tracker

CallTest = Callable[[Call], bool]


def on_session_start(session: Session, event: SessionStart) -> HookAnswer:
    """Handle the start of a session or subagent, and return its briefing."""
    if event.reason is not StartReason.RESUMED:
        reminders.forget(session)
    if event.reason is not StartReason.COMPACTED and not session.origin.agent_id:
        _end_calls(session, lambda call: not call.leftovers)
        session.memory.forget_old_sessions()
    if event.shell_init_file and session.home_repo:
        processes.add_mark_to(event.shell_init_file, session.origin.session)
    if session.indirect_starters and not session.memory.read().workflows:
        _finish_forked_skills(session)
    hook_notice = hook_watch.repair_at_session_start(session)
    answer = HookAnswer(context="\n".join(filter(None, [briefing.text(session), hook_notice])), for_person=hook_notice)
    return answer if session.origin.capabilities.takes_context_at_start else recording.defer_context(session, answer)


def _finish_forked_skills(session: Session) -> None:
    """Check and close the Skill call that has started this subagent.

    Its inline commands are over. If it stayed open, it would be a suspect for all that the subagent writes.
    """

    def finish(repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
        for call in tracker.running_calls():
            if call.key in session.memory.read().forking:
                call.finish(CallState.FINISHED, tracker.clock())
        record(tracker, repo.policy, Extent.WHOLE_TREE)
        return HookAnswer()

    _in_each_repo(session, finish)


def on_prompt(session: Session, event: NewPrompt) -> HookAnswer:
    """Start a new turn for a person's prompt, or resume the last one for a prompt from the host."""
    ended = set(map(session.origin.call_key, event.ended_call_ids))
    is_new_turn = event.is_from_person and not session.origin.agent_id
    _end_calls(session, lambda call: call.key in ended or (is_new_turn and _is_foreground_call(session, call)))
    return _in_each_repo(session, partial(_start_turn if is_new_turn else _resume_turn, session))


def _start_turn(session: Session, repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
    is_here = session.current_repo is not None and repo.root == session.current_repo.root
    if is_here:  # elsewhere, the turn's first call scans
        record(tracker, repo.policy, Extent.WHOLE_TREE)
    _leave_turn(session, tracker)
    turn = tracker.start_turn(session.origin.session, session.origin.host_pid)
    tracker.last_scan.turn = turn.id if is_here else ""
    return HookAnswer()


def _resume_turn(session: Session, repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
    """Reopen the turn when the host itself wakes the agent, as after a background task."""
    if turn := tracker.sessions.get(session.origin.session):
        tracker.sessions[session.origin.session] = turn._replace(has_stopped=False)
    return HookAnswer()


def _leave_turn(session: Session, tracker: Tracker) -> None:
    """Detach the session's background jobs from the turn, so that their later writes belong to none."""
    tracker.last_scan.count = 0
    for call in tracker.calls.values():
        if call.session == session.origin.session and call.state is CallState.BACKGROUND:
            call.turn = ""


def on_batch_end(session: Session, event: BatchEnd) -> None:
    """Close the batch's calls that got no after-event: drop the denied ones, and scan after those that ran."""
    over = set(map(session.origin.call_key, event.call_ids))
    ran = set(map(session.origin.call_key, event.executed_ids))
    for repo in session.repositories():
        if any(call.key in over for call in Tracker(repo.tree).running_calls()):
            recording.defer_context(
                session, recording.with_tracker(session, repo, partial(_end_batch, repo, over, ran))
            )
    delegation.drop_requests(session, event.call_ids)


def _end_batch(repo: GuardedRepo, over: set[str], ran: set[str], tracker: Tracker) -> HookAnswer:
    for call in tracker.running_calls():
        if call.key in ran and not call.is_asked:
            call.finish(CallState.ENDED, tracker.clock())
        elif call.key in over:
            del tracker.calls[call.key]
    if any(call.is_over for call in tracker.calls.values()):
        record(tracker, repo.policy, Extent.WHOLE_TREE)
    return HookAnswer()


def on_turn_end(session: Session, event: TurnEnd) -> HookAnswer:
    """Scan when an agent stops. Send it back for a breach or an unmet spec, or else end the turn."""
    _end_calls(session, partial(_is_foreground_call, session))
    scanned = _in_each_repo(session, partial(_scan_at_stop, session, event))
    answer = recording.merge_answers([HookAnswer(alarm=spec_gate.reason_to_block_stop(session, event)), scanned])
    # An alarm makes the agent continue, and a subagent's stop does not end the turn.
    if answer.alarm or session.origin.agent_id:
        return answer
    return recording.merge_answers([answer, _in_each_repo(session, partial(_end_turn, session))])


def _scan_at_stop(session: Session, event: TurnEnd, repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
    is_whole = not session.origin.agent_id or spec_gate.has_stop_requirements(repo)
    record(tracker, repo.policy, Extent.WHOLE_TREE if is_whole else Extent.GUARDED)
    alarm = (
        ""
        if event.was_blocked_before
        else alarms.reason_to_block_stop(tracker, repo, session.origin, session.role_in(repo))
    )
    return HookAnswer(alarm=alarm)


def _end_turn(session: Session, repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
    from guards.checkpoints import discards  # most events do not need these
    from guards.tracking.pruning import prune

    _leave_turn(session, tracker)
    tracker.last_scan.turn = ""
    notice = ""
    if latest := tracker.sessions.get(session.origin.session):
        tracker.sessions[session.origin.session] = latest._replace(has_stopped=True)
        if turn := turns.read_turn_unless_damaged(tracker.log, latest.id):
            # The turn must outlive a rewritten history.
            tracker.store.copy_from_git(version.content_id for _, version in turn.contents() if not version.is_unread)
            notice = discards.late_notice(session, tracker, turn)
    if tracker.saves:
        prune(tracker)
    return HookAnswer(for_person=notice)


def on_session_end(session: Session) -> None:
    """Close the session's open calls and its last turn."""
    _end_calls(session, lambda call: not call.leftovers)
    _in_each_repo(session, partial(_end_session, session))


def _end_session(session: Session, repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
    latest = tracker.sessions.get(session.origin.session)
    if latest and not latest.has_stopped:
        record(tracker, repo.policy, Extent.WHOLE_TREE)
        _end_turn(session, repo, tracker)
    tracker.sessions.pop(session.origin.session, None)
    return HookAnswer()


def _in_each_repo(session: Session, work: Callable[[GuardedRepo, Tracker], HookAnswer]) -> HookAnswer:
    answers = [recording.with_tracker(session, repo, partial(work, repo)) for repo in session.repositories()]
    return recording.defer_context(session, recording.merge_answers(answers))


def _is_foreground_call(session: Session, call: Call) -> bool:
    return call.conversation == session.origin.conversation and call.state is CallState.RUNNING


def _end_calls(session: Session, is_over: CallTest) -> None:
    """End the session's calls that have had no after-event. They may have written since the last scan."""

    def chosen(tracker: Tracker) -> list[Call]:
        return [call for call in tracker.calls.values() if call.session == session.origin.session and is_over(call)]

    def end_them(repo: GuardedRepo, tracker: Tracker) -> HookAnswer:
        for call in chosen(tracker):
            call_ends.mark_lost(tracker, call)
        record(tracker, repo.policy, Extent.WHOLE_TREE)
        return HookAnswer()

    for repo in session.repositories():
        if chosen(Tracker(repo.tree)):
            recording.defer_context(session, recording.with_tracker(session, repo, partial(end_them, repo)))
