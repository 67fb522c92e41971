"""Names the author of a change from the evidence. Nothing here touches the disk."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from guards.core import roles
from guards.tracking.calls import Call, CallState
from guards.tracking.edits import PERSON, Author, Cause, Edit, EditStatus


class Permission(Enum):
    """Why a call would have been allowed to make the change, if it was."""

    OWN = auto()
    APPROVED = auto()  # a person's approval, or a `warn`
    VIA = auto()  # it runs one of the entry's `via` commands
    FORMAT = auto()
    NONE = auto()


class Suspect(NamedTuple):
    """A call that was open, or whose processes lived, when the file changed."""

    call: Call
    permission: Permission
    names_path: bool
    is_proven: bool  # it is known to have been running in this work tree then
    is_cleared: bool = False  # the counters of its processes show that they did not write then
    script_has_path: bool = False  # a script that it runs mentions the path


class Evidence(NamedTuple):
    """All that is known of who could have made one change."""

    suspects: list[Suspect]
    is_guarded: bool = False
    is_saved_in_editor: bool = False  # a person's editor has logged this content, or wrote then with the file open
    was_saved_earlier: bool = False  # a person saved the file during these calls, so the change may hold their work too
    person_was_active: bool = False
    only_reformats: bool = False  # known only where it can matter
    recent_edit: Edit | None = None  # an agent's, a moment earlier; the host's format-on-edit hook may follow it
    hooks_were_running: bool = True  # only then does it mean something if no call was open


class Attribution(NamedTuple):
    """Who made a change, and whether they were allowed to."""

    author: Author
    status: EditStatus = EditStatus.ALLOWED
    cause: Cause = Cause.WRITE
    turn: str = ""
    calls: tuple[Call, ...] = ()  # those that may have made the change, the likeliest last


def attribute(path: str, evidence: Evidence) -> Attribution:
    """Name the author of a change. The tests go from the strongest evidence to the weakest."""
    if naming := [each for each in evidence.suspects if each.names_path and each.is_proven]:
        return _attribute_to(naming, may_be_person=False)
    if evidence.is_saved_in_editor:
        return Attribution(PERSON)
    if evidence.recent_edit and evidence.only_reformats:
        return Attribution(evidence.recent_edit.author, cause=Cause.FORMAT, turn=evidence.recent_edit.turn)
    if not evidence.suspects:
        return Attribution(PERSON if evidence.hooks_were_running else Author(roles.UNKNOWN))
    if evidence.person_was_active and all(each.is_cleared or each.call.reads_only for each in evidence.suspects):
        return Attribution(PERSON)
    likely = _likeliest_suspects(path, evidence)
    could_have_written = any(each.is_proven and not each.is_cleared for each in likely)
    has_sign_of_person = evidence.person_was_active or evidence.was_saved_earlier
    return _attribute_to(likely, may_be_person=has_sign_of_person or not could_have_written)


def _likeliest_suspects(path: str, evidence: Evidence) -> list[Suspect]:
    """Narrow the suspects down. A step that would leave none is skipped."""
    suspects = _prefer(evidence.suspects, lambda each: not each.call.reads_only)
    active = _prefer(suspects, lambda each: not each.is_cleared)
    if _are_all_forbidden(active) and not _are_all_forbidden(suspects):
        return suspects  # counters alone make no breach: a daemon may have written for a call that was allowed to
    suspects = _prefer(active, lambda each: each.permission is Permission.FORMAT and evidence.only_reformats)
    suspects = _prefer(suspects, lambda each: each.permission is Permission.VIA)
    if evidence.is_guarded:  # a command whose writes are all known names every guarded file among them
        suspects = _prefer(suspects, lambda each: bool(each.call.opaque) or each.names_path)
    if not any(each.is_proven for each in suspects):
        return suspects
    inside = [each for each in suspects if _is_aimed_at(each, path)]
    if any(each.is_proven for each in inside):
        suspects = inside
    # Prefer foreground calls to background jobs if all of them may write the file. A lost call may still have run.
    foreground = [each for each in suspects if each.is_proven or each.call.state is CallState.LOST]
    if _are_all_forbidden(suspects):
        return _prefer(_prefer(suspects, lambda each: each.is_proven), lambda each: each.script_has_path)
    return foreground if all(each.permission is not Permission.NONE for each in foreground) else suspects


def _is_aimed_at(suspect: Suspect, path: str) -> bool:
    return suspect.names_path or suspect.script_has_path or suspect.call.works_in_folder_of(path)


def _prefer(suspects: list[Suspect], is_likelier: Callable[[Suspect], bool]) -> list[Suspect]:
    """Return the suspects that pass the test, or all of them if none does."""
    return list(filter(is_likelier, suspects)) or suspects


def _are_all_forbidden(suspects: list[Suspect]) -> bool:
    return all(each.permission is Permission.NONE for each in suspects)


def _attribute_to(suspects: list[Suspect], may_be_person: bool) -> Attribution:
    """Attribute the change to these suspects together. It is a violation if any of them was forbidden."""
    suspects = sorted(suspects, key=lambda each: (each.is_proven, bool(each.call.restores), each.call.start))
    calls = tuple(each.call for each in suspects)
    permissions = {each.permission for each in suspects}
    turn = "" if calls[-1].reads_only else calls[-1].turn
    if Permission.NONE in permissions:
        # A call that was interrupted may never have started, so it is blamed for nothing.
        may_be_person |= not all(each.is_proven and each.call.state is not CallState.ENDED for each in suspects)
        return Attribution(_author(calls, may_be_person), EditStatus.VIOLATION, turn=turn, calls=calls)
    author = _author(calls, may_be_person)
    if permissions == {Permission.FORMAT}:
        return Attribution(author, cause=Cause.FORMAT, turn=turn, calls=calls)
    status = EditStatus.ALLOWED if permissions == {Permission.OWN} else EditStatus.APPROVED
    return Attribution(author, status, turn=turn, calls=calls)


def _author(calls: tuple[Call, ...], may_be_person: bool) -> Author:
    names = sorted({call.role for call in calls} | ({roles.HUMAN} if may_be_person else set()))
    sessions = {call.session for call in calls}
    session = sessions.pop() if len(sessions) == 1 and not may_be_person else ""
    return Author(names[0], session) if len(names) == 1 else Author(roles.UNKNOWN, session, tuple(names))
