"""Runs a hook's work under the edit log's lock. If the log cannot be written, the tool call is still allowed.

That call may be the one that frees a full disk.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from guards.core.errors import describe_error
from guards.core.text import escape_controls
from guards.session.event import HookAnswer
from guards.session.session import Session
from guards.system import files, state
from guards.tracking import tracker as trackers
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.tracker import Tracker

_LOG_FAILED = "Guards cannot keep its edit log complete, so it may miss a write, and `guards undo` may miss a file."


def with_tracker(session: Session, repo: GuardedRepo, work: Callable[[Tracker], HookAnswer]) -> HookAnswer:
    """Run `work` with a locked tracker, and add any notices about the log itself to its answer."""
    answer = HookAnswer()
    try:
        with trackers.locked(repo.tree) as tracker:
            answer = work(tracker)
    except (OSError, state.BusyError) as error:  # the answer's other texts may promise what was not stored
        return merge_answers([HookAnswer(alarm=answer.alarm), _failure_notice(session, repo, describe_error(error))])
    failures = [_failure_notice(session, repo, cause) for cause in tracker.errors[:1]]
    return merge_answers([HookAnswer(context="\n".join(tracker.notices)), *failures, answer])


def merge_answers(answers: Iterable[HookAnswer]) -> HookAnswer:
    answers = list(answers)
    return HookAnswer(
        alarm="\n".join(each.alarm for each in answers if each.alarm),
        context="\n".join(each.context for each in answers if each.context),
        for_person="\n".join(each.for_person for each in answers if each.for_person),
    )


def defer_context(session: Session, answer: HookAnswer) -> HookAnswer:
    """Save the text for the model until the next after-event. At a stop, some hosts take any text as a refusal."""
    if answer.context:
        with session.memory.changing() as memory:
            memory.held.setdefault(session.origin.conversation, []).append(answer.context)
    return answer._replace(context="")


def _failure_notice(session: Session, repo: GuardedRepo, cause: str) -> HookAnswer:
    if not _is_first_failure(session, repo):
        return HookAnswer()
    line = escape_controls(f"{_LOG_FAILED} Calls go on. The cause: {cause}")
    return HookAnswer(context=line, for_person=line)


def _is_first_failure(session: Session, repo: GuardedRepo) -> bool:
    """Whether the session has not been told of a failure yet. The marker is an empty file, which fits a full disk."""
    name = "log-trouble-" + files.digest(os.fsencode(f"{repo.root}/{session.origin.session}"))
    places = [f"{repo.tree.shared_state}/sessions/{name}", f"{session.invocation.temporary_folder}/{name}"]
    if any(map(os.path.lexists, places)):
        return False
    for place in places:
        with suppress(OSError):
            os.close(state.open_shared(place, os.O_RDONLY))
            break
    return True
