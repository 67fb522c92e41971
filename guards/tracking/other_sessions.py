"""Which uncommitted files are the work of another session that is still running in the same checkout."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from guards.system import processes
from guards.system.files import SECOND
from guards.tracking.edits import Edit, is_in_effect
from guards.tracking.tracker import SessionTurn, Tracker

MAX_IDLE_TIME = 60 * 60 * SECOND  # where the host's process cannot be asked


def running(tracker: Tracker, own_session: str, paths: Collection[str] | None = None) -> set[str]:
    """Return the other sessions, or only those with uncommitted edits of `paths`.

    One that was killed has sent no last event, so its host's process is asked.
    """
    others = tracker.sessions.keys() - {own_session}
    if paths is not None:
        others = {edit.author.session for edits in their_edits(tracker, others, paths).values() for edit in edits}
    return {name for name in others if _is_running(tracker, tracker.sessions[name])}


def _is_running(tracker: Tracker, turn: SessionTurn) -> bool:
    return processes.is_alive(turn.host_pid) if turn.host_pid else tracker.clock() - turn.start < MAX_IDLE_TIME


def their_edits(tracker: Tracker, sessions: set[str], paths: Iterable[str]) -> dict[str, list[Edit]]:
    """Return the uncommitted edits of those sessions, for each of the paths that has any."""
    found = {}
    for path in paths if sessions else ():
        edits = [edit for edit in tracker.log.chain(path) if is_in_effect(edit) and edit.author.session in sessions]
        if edits:
            found[path] = edits
    return found
