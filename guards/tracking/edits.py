"""The records of the edit log, and the pure questions about a file's edits."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from guards.core import roles
from guards.system.trees import Blob

Json = dict[str, Any]

_UNREAD = "unread-"


class FileVersion(NamedTuple):
    """A file's content and mode at one moment. None in its place means that there is no file."""

    mode: int
    blob: str  # the id of the bytes on disk; "" if only git's form of the file is known
    git_blob: str  # the id of what `git add` would store

    @classmethod
    def from_git(cls, entry: Blob | None) -> FileVersion | None:
        return cls(entry.mode, "", entry.id) if entry else None

    @classmethod
    def unread(cls, status: os.stat_result) -> FileVersion:
        """Identify a file without reading it. The id survives a rename."""
        name = f"{_UNREAD}{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"
        return cls(status.st_mode, name, name)

    @property
    def is_unread(self) -> bool:
        return self.blob.startswith(_UNREAD)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def content_id(self) -> str:
        return self.blob or self.git_blob


def git_entry(version: FileVersion | None) -> Blob | None:
    """Return what `git add` would put in the index."""
    return Blob(version.mode, version.git_blob).with_git_mode() if version else None


def is_same(first: FileVersion | None, second: FileVersion | None) -> bool:
    """Compare bytes and permissions, as far as both are known."""
    if first and second and first.blob and second.blob:
        return (first.mode, first.blob) == (second.mode, second.blob)
    return git_entry(first) == git_entry(second)


def is_same_for_git(first: FileVersion | None, second: FileVersion | None) -> bool:
    """Compare without line ends and the umask, which git applies when it writes a file anew."""
    return is_same(first, second) or git_entry(first) == git_entry(second)


class Author(NamedTuple):
    """A role, a person, or `unknown` with its suspects."""

    role: str
    session: str = ""
    suspects: tuple[str, ...] = ()

    @property
    def possible_roles(self) -> tuple[str, ...]:
        return self.suspects or (self.role,)

    @property
    def may_be_person(self) -> bool:
        return not {roles.HUMAN, roles.UNKNOWN}.isdisjoint(self.possible_roles)


PERSON = Author(roles.HUMAN)


class Cause(StrEnum):
    WRITE = "write"
    FORMAT = "format"  # only the layout changed, so the file keeps its writers
    REVERT = "revert"  # an earlier content was put back
    GIT = "git"  # a pull, a switch, a merge or a commit
    SQUASH = "squash"  # `merge --squash` or `cherry-pick -n` brought work that commits still hold
    SET_ASIDE = "set aside"  # git took work out of the tree, into a stash or with a commit that was dropped
    RETURN = "return"  # work that was set aside came back


class EditStatus(StrEnum):
    ALLOWED = "allowed"
    APPROVED = "approved"  # written under a person's approval, a `warn` or a `via`
    VIOLATION = "violation"
    OVERWRITTEN = "overwritten"  # a violation of which nothing is left
    SAVED_OVER = "saved over"  # a violation in a file that a person has saved since


class Edit(NamedTuple):
    """One change to one file."""

    path: str
    before: FileVersion | None
    after: FileVersion | None
    author: Author
    cause: Cause = Cause.WRITE
    status: EditStatus = EditStatus.ALLOWED
    id: str = ""
    time: int = 0  # in nanoseconds
    changed_at: int = 0  # the file's ctime, if no call named it. An editor may yet log the save
    tree: str = ""  # the work tree's name; "" for the main checkout
    turn: str = ""
    was_seen: bool = True  # False: the content may be older than the edit, as when an ignored folder is moved here
    is_clean: bool = False  # `after` is what HEAD has
    carries: tuple[Edit, ...] = ()  # the edits that made the content, where this one only brought it here
    folder_modes: tuple[tuple[str, int], ...] = ()  # for a deletion: the unusual permissions of the folders above it
    calls: tuple[str, ...] = ()  # for a violation: the keys of the suspected calls
    command: str = ""  # for a violation: the command of the likeliest one
    programs: tuple[tuple[str, ...], ...] = ()  # for a violation: the programs in it that could have written

    @property
    def is_violation(self) -> bool:
        return self.status is EditStatus.VIOLATION

    @property
    def extends_chain(self) -> bool:
        """Whether the edit adds to the file's chain. Any other replaces the chain with what it `carries`."""
        return self.cause in (Cause.WRITE, Cause.FORMAT)

    @property
    def writer(self) -> str:
        """The name under which `status`, `changes` and the trailers show it."""
        if self.status is EditStatus.APPROVED or self.cause is Cause.FORMAT:
            return roles.APPROVED
        return self.author.role

    def as_json(self) -> Json:
        defaults = self._field_defaults
        fields = {name: value for name, value in self._asdict().items() if value != defaults.get(name, ...)}
        if self.carries:
            fields["carries"] = [edit.as_json() for edit in self.carries]
        return fields

    @classmethod
    def from_json(cls, stored: Json) -> Edit:
        edit = cls(**stored)
        return edit._replace(
            before=version_from_json(stored["before"]),
            after=version_from_json(stored["after"]),
            author=_author_from_json(stored["author"]),
            cause=Cause(edit.cause),
            status=EditStatus(edit.status),
            carries=tuple(map(cls.from_json, stored.get("carries", ()))),
        )


def version_from_json(stored: list[Any] | None) -> FileVersion | None:
    return FileVersion(*stored) if stored else None


def _author_from_json(stored: list[Any]) -> Author:
    role, session, suspects = stored
    return Author(role, session, tuple(suspects))


def new_id() -> str:
    return os.urandom(8).hex()


class Approval(NamedTuple):
    """A later decision about some edits of one file."""

    path: str
    approves: tuple[str, ...]  # the edits' ids
    status: EditStatus
    author: Author | None = None  # who takes the edits over
    leaves_turn: bool = False  # they turned out to be a person's saves

    def apply(self, edit: Edit) -> Edit:
        """Return the edit, and those that it carries, with this decision applied."""
        if edit.carries:
            edit = edit._replace(carries=tuple(map(self.apply, edit.carries)))
        if edit.id not in self.approves:
            return edit
        turn = "" if self.leaves_turn else edit.turn
        return edit._replace(status=self.status, author=self.author or edit.author, turn=turn)

    def as_json(self) -> Json:
        return self._asdict()

    @classmethod
    def from_json(cls, stored: Json) -> Approval:
        approval = cls(**stored)
        author = _author_from_json(stored["author"]) if stored["author"] else None
        return approval._replace(status=EditStatus(approval.status), author=author)


def chain_of(newest_first: Iterable[Edit]) -> list[Edit]:
    """Return the edits that made the first one's content and are not committed, oldest first.

    A violation stays in the chain even when the file is as in HEAD, until somebody restores or accepts it.
    """
    chain: list[Edit] = []
    is_committed = False
    for edit in newest_first:
        is_committed |= edit.is_clean
        made = [*edit.carries, edit._replace(carries=())] if edit.extends_chain else list(edit.carries)
        kept = [each for each in made if each.is_violation or not is_committed]
        chain += reversed(kept)
        if not edit.extends_chain or edit.is_clean:
            break
    return chain[::-1]


def is_in_effect(edit: Edit) -> bool:
    """Whether the edit still counts towards the file's writers: it is not formatting, and was not replaced."""
    return edit.cause is not Cause.FORMAT and edit.status not in (EditStatus.OVERWRITTEN, EditStatus.SAVED_OVER)


def writers_of(chain: Sequence[Edit]) -> list[str]:
    """Return the writers in the order of their first edits. A file that was only formatted is `approved`."""
    edits = list(filter(is_in_effect, chain)) or chain
    return list(dict.fromkeys(edit.writer for edit in edits))


def condensed(chain: Iterable[Edit]) -> tuple[Edit, ...]:
    """Merge consecutive edits by one author into one. Violations stay separate."""
    joined: list[Edit] = []
    for edit in chain:
        if joined and not edit.is_violation and _kind(joined[-1]) == _kind(edit):
            edit = edit._replace(before=joined.pop().before)
        joined.append(edit)
    return tuple(joined)


def _kind(edit: Edit) -> tuple[Author, Cause, EditStatus]:
    return edit.author, edit.cause, edit.status
