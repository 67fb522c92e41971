"""What one call is about to do, repository by repository."""

from __future__ import annotations

import os

from guards.core import roles
from guards.core.decision import Change, needs_texts
from guards.core.errors import BrokenMapError
from guards.core.text import decode
from guards.session import targets
from guards.system import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.ledger.in_force import Guarded
    from guards.session.event import Edit
    from guards.session.session import Session
    from guards.shell.effects import Effects


class Part:
    """The share of one repository."""

    def __init__(self, guarded: Guarded, role: str) -> None:
        self.guarded, self.role = guarded, role
        self.changes: dict[str, Change] = {}
        self.reads: list[str] = []
        self.why: dict[str, str] = {}
        self.discards: set[str] = set()
        self.approved: list[str] = []
        self.is_free = False  # the call may write here what it does not name


class Plan:
    def __init__(self, session: Session, role: str = "") -> None:
        self.session, self._role = session, role
        self.parts: dict[str, Part] = {}
        self.effects: Effects | None = None
        self.objections: list[str] = []  # refusals that are about no path of a repository
        self.questions: list[str] = []
        self.remedies: dict[str, str] = {}

    def part(self, guarded: Guarded) -> Part:
        if guarded.root not in self.parts:
            self.parts[guarded.root] = Part(guarded, self._role or self.session.role_in(guarded))
        return self.parts[guarded.root]

    def places(self, path: str, follows: bool) -> list[tuple[Part, str]]:
        """Where a write to an absolute path is judged."""
        agent = self._role or self.session.agent
        evidence = os.environ.get("GUARDS_EVIDENCE") if agent == roles.SPEC_RUNNER else None
        if evidence and (os.path.realpath(path) + "/").startswith(os.path.realpath(evidence) + "/"):
            return []
        found = targets.locate(path, follows, self.session.home)
        if agent in roles.READ_ONLY and not found:
            self.objections.append(f"{agent} may not write {path}." + (f" Use {evidence}." if evidence else ""))
        return [(self.part(guarded), relative) for guarded, relative in found]

    def add_read(self, path: str) -> None:
        try:
            for guarded, relative in targets.locate(path):
                self.part(guarded).reads.append(relative)
        except BrokenMapError:
            pass

    def add_edit(self, edit: Edit) -> None:
        path = targets.native(edit.path, self.session.event.cwd, self.session.event.project)
        for part, relative in self.places(path, follows=not edit.deletes):
            change = part.changes.setdefault(relative, Change(relative))
            part.is_free |= _has_other_names(path)
            if needs_texts(part.guarded.policy, relative):
                before, now = change.texts or (text_of(path),) * 2
                change.texts = before, _edited(now, edit)


def _has_other_names(path: str) -> bool:
    """A write to a hard link changes a file that only a scan can find."""
    try:
        return os.stat(path).st_nlink > 1
    except (OSError, ValueError):
        return False


def text_of(path: str) -> str:
    return decode(files.read(path) or b"") if os.path.isfile(path) else ""


def _edited(text: str, edit: Edit) -> str:
    if edit.deletes or edit.content is not None:
        return (edit.content or "").replace("\r\n", "\n")
    for old, new, everywhere in edit.replacements or ():
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        # Hosts match loosely. If we cannot find the old text, the new text still counts as added.
        text = text.replace(old, new, -1 if everywhere else 1) if old and old in text else f"{text}\n{new}"
    return text
