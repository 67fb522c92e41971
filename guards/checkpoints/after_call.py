"""After a tool call: what really changed, and who changed it."""

from __future__ import annotations

import os
from functools import partial

from guards.checkpoints import alarms, hook_watch, recording, start_call
from guards.core.actions import Program
from guards.session import delegation
from guards.session.event import AfterCall, HookAnswer
from guards.session.session import Session
from guards.session.shell_plan import analyse_command
from guards.shell.effects import Effects
from guards.system.files import SECOND
from guards.tracking import snapshot_throttle
from guards.tracking.attribution import call_ends
from guards.tracking.calls import Call, CallState
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.record import Extent, record
from guards.tracking.tracker import Tracker

HOOK_DELAY = SECOND  # from a tool's end to its after-hook
_REMOVING_PROGRAMS = "rm mv unlink find".split()
_REMOVING_GIT_VERBS = "checkout restore reset clean rm mv stash".split()


def answer(session: Session, event: AfterCall) -> HookAnswer:
    """Finish the call in each repository that it may have written, and return what to tell the agent."""
    if event.call.subagent:
        delegation.record_start(session, event.call.id, event.call.subagent)
    repos = session.repositories() if event.call.may_write else []
    answers = [_check(session, event, repo) for repo in repos if _may_have_the_call(session, event, repo)]
    if session.origin.conversation in session.memory.read().held:
        with session.memory.changing() as memory:
            answers += [HookAnswer(context=text) for text in memory.held.pop(session.origin.conversation, [])]
    return recording.merge_answers(answers)


def _may_have_the_call(session: Session, event: AfterCall, repo: GuardedRepo) -> bool:
    if session.current_repo and repo.root == session.current_repo.root:
        return True
    return session.origin.call_key(event.call.id) in Tracker(repo.tree).calls


def _check(session: Session, event: AfterCall, repo: GuardedRepo) -> HookAnswer:
    closed: list[Call] = []
    answers = [recording.with_tracker(session, repo, partial(_finish_call, session, event, repo, closed))]
    if any(call.may_write_anywhere for call in closed):
        hook_watch.repair_around_call(session, repo)
    for linked in _new_worktrees(session, repo, [folder for call in closed for folder in call.created_dirs]):
        answers.append(_check(session, event, linked))
    return recording.merge_answers(answers)


def _new_worktrees(session: Session, repo: GuardedRepo, folders: list[str]) -> list[GuardedRepo]:
    """Return the linked work trees that the call created. They have no snapshot, so are compared with HEAD."""
    found = {each.root: each for each in map(session.policies.repo_at_unless_broken, folders) if each}
    linked = [each for each in found.values() if each.root != repo.root and each.tree.is_linked]
    for each in linked:
        session.visit(each)
    return linked


def _finish_call(
    session: Session, event: AfterCall, repo: GuardedRepo, closed: list[Call], tracker: Tracker
) -> HookAnswer:
    """Mark the call as finished, add it to `closed`, scan for its changes, and report any breach."""
    if call := tracker.calls.get(session.origin.call_key(event.call.id)):
        call.finish(CallState.FINISHED, tracker.clock())
    elif (call := _reconstruct_call(session, event, repo, tracker)) is None:
        return HookAnswer()
    closed.append(call)
    scan_result = record(tracker, repo.policy, _scan_extent(tracker, repo, call))
    reply = alarms.after_call(tracker, repo, call, scan_result)
    _track_background_job(session, event, tracker, call)
    return reply


def _scan_extent(tracker: Tracker, repo: GuardedRepo, call: Call) -> Extent:
    """Return the least that must be scanned after the call. `record` widens it for a call that may write anywhere."""
    if call.needs_whole_scan or call.state is not CallState.FINISHED or snapshot_throttle.has_git_moved(tracker):
        return Extent.WHOLE_TREE
    if call.opaque and snapshot_throttle.is_scan_due_after(tracker, call):
        return Extent.WHOLE_TREE
    return Extent.GUARDED if repo.policy.is_nested else Extent.NAMED


def _track_background_job(session: Session, event: AfterCall, tracker: Tracker, call: Call) -> None:
    """Keep a background call open if processes outlive this one, since they may still write."""
    if call.reads_only or not (call.may_write_anywhere or event.is_still_running):
        return
    job = call.in_background(call.end)
    job.host_pid = session.origin.host_pid
    if call.opaque or call.detaches:
        job.leftovers = call_ends.find_leftovers(job, session.invocation, host_waits=event.is_still_running)
    if event.is_still_running or call.detaches or job.leftovers:
        tracker.calls[job.key] = job


def _reconstruct_call(session: Session, event: AfterCall, repo: GuardedRepo, tracker: Tracker) -> Call | None:
    """Build the record of a call that has none, or return None if there is nothing to check.

    Some hosts run a tool whose before-hook has died, and a command can delete the record of its own call.
    """
    call = start_call.new_call(session, event.call, session.role_in(repo), tracker)
    turn = tracker.sessions.get(call.session)
    earlier = [
        each
        for each in tracker.calls_since(turn.start if turn else 0)
        if each.session == call.session and each.tree == call.tree
    ]
    if any(each.key == call.key and each.state is CallState.FINISHED for each in earlier[:50]):
        return None  # a second registration of the hook came first
    if not _add_writes(call, session, event, repo):
        return None
    tracker.join_turn(call)
    now = tracker.clock()
    if tracker.is_new and not tracker.is_damaged and call.opaque and event.call.command:
        call.start = 0  # the before-hook of a command always leaves a record, so the command has removed it
        call.finish(CallState.FINISHED, now)
    else:
        bounds = [turn.start if turn else 0, *(each.end for each in earlier if each.agent_id == call.agent_id)]
        if event.duration_ms is not None:
            bounds.append(now - event.duration_ms * 10**6 - HOOK_DELAY)
        call.start = max(bounds)
        call.finish(CallState.LOST if call.opaque and event.duration_ms is None else CallState.ENDED, now)
    tracker.calls[call.key] = call
    return call


def _add_writes(call: Call, session: Session, event: AfterCall, repo: GuardedRepo) -> bool:
    """Fill in where the call may have written, and return whether it may have at all. Nobody has judged it."""
    places = [session.absolute_path(edit.path) for edit in event.call.edits]
    is_opaque = event.call.is_opaque
    if event.call.command:
        effects = analyse_command(session, event.call)
        if any(command.argv[0] == "guards" for command in effects.commands):  # `guards init` comes before any hook
            return False
        places += [write.path for write in effects.writes]
        call.moves_history = effects.moves_history
        is_opaque = effects.opaque or _may_have_removed_files(effects)
    inside = [os.path.relpath(place, repo.root) for place in places if place.startswith(repo.root + "/")]
    call.may_write_anywhere = True
    call.opaque = [Program()] if is_opaque else []
    call.folders = [""] if is_opaque else inside
    return is_opaque or bool(inside)


def _may_have_removed_files(effects: Effects) -> bool:
    """Whether the command removes files or changes. Once it has run, its analysis finds nothing left to remove."""
    has_remover = any(command.argv[0] in _REMOVING_PROGRAMS for command in effects.commands)
    return has_remover or any(run.verb in _REMOVING_GIT_VERBS for run in effects.git_runs)
