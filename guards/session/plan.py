"""What one call is about to do, repository by repository."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from guards.core import roles
from guards.core.actions import AgentAction, OutsideWrite, Program, Texts, ToolUse
from guards.core.errors import BrokenMapError
from guards.core.text import decode
from guards.session import scratch_locations, targets
from guards.session.event import FileEdit, ToolCall, ToolKind
from guards.session.session import Session
from guards.shell.effects import CleanCommand, Command, Effects
from guards.tracking.disk import contents
from guards.tracking.policy_lookup import GuardedRepo


@dataclass
class PlannedWrite:
    """What the call does to one file."""

    why: str = ""  # for a shell command: "sed -i"
    by: list[Program] = field(default_factory=list)
    texts: Texts | None = None
    only_discards: bool = False  # it puts back what HEAD has
    removes: bool = False
    replaces: bool = False  # nothing of the old content need be left
    new_text: str | None = None  # if it replaces the content, and the text is known
    clean_command: CleanCommand | None = None  # the `git clean` that deletes it

    def rewrite(self, path: str, change: Callable[[str], str]) -> None:
        """Record the file's text before and after `change`, unless the file is too large to read."""
        if self.texts is None and (data := contents.small_file(path)) is not None:
            self.texts = Texts(decode(data), decode(data))
        if self.texts:
            self.texts = Texts(self.texts.before, change(self.texts.after))


class RepoPlan:
    """What the call does in one repository."""

    def __init__(self, repo: GuardedRepo, role: str) -> None:
        self.repo = repo
        self.role = role
        self.writes: dict[str, PlannedWrite] = {}
        self.reads: list[str] = []
        self.paths_to_back_up: list[str] = []  # files that the call destroys, and that no scan would copy
        self.actions: list[AgentAction] = []  # besides its writes
        self.may_write_anywhere = False  # the call may write here what it does not name


class CallPlan:
    """What one call is about to do. `role`, if given, replaces the session's own."""

    def __init__(self, session: Session, call: ToolCall, role: str = "") -> None:
        self.session = session
        self.call = call
        self._role = role
        self.parts: dict[str, RepoPlan] = {}
        self.effects: Effects | None = None
        self.effects_with_scripts = Effects()  # from the second analysis that `shell/script_files.py` describes
        self.ungoverned_actions: list[AgentAction] = []  # those that no map governs

    def part_for(self, repo: GuardedRepo) -> RepoPlan:
        if repo.root not in self.parts:
            self.parts[repo.root] = RepoPlan(repo, self._role or self.session.role_in(repo))
        return self.parts[repo.root]

    def add_action(self, repo: GuardedRepo | None, make_action: Callable[[str], AgentAction]) -> None:
        """Add the action that `make_action` builds from the role that the agent has in that repository."""
        if repo:
            part = self.part_for(repo)
            part.actions.append(make_action(part.role))
        else:
            self.ungoverned_actions.append(make_action(self._role or self.session.agent))

    def locate_write(self, path: str, follows: bool) -> list[tuple[RepoPlan, str]]:
        """Return each repository and relative path that a write affects. A write outside all becomes an action."""
        evidence = self._evidence_folder()
        if evidence and (os.path.realpath(path) + "/").startswith(os.path.realpath(evidence) + "/"):
            return []
        found = targets.locate(self.session.policies, path, follows, self.session.home_repo)
        if not found:
            is_scratch = scratch_locations.is_scratch_location(path, self.session.invocation)
            self.add_action(self.session.home_repo, lambda role: OutsideWrite(role, path, is_scratch, evidence))
        return [(self.part_for(repo), relative) for repo, relative in found]

    def _evidence_folder(self) -> str:
        if (self._role or self.session.agent) != roles.SPEC_RUNNER:
            return ""
        return self.session.invocation.environ.get("GUARDS_EVIDENCE", "")

    def add_read(self, path: str) -> None:
        with suppress(BrokenMapError):
            for repo, relative in targets.locate(self.session.policies, path):
                self.part_for(repo).reads.append(relative)

    def add_edit(self, edit: FileEdit) -> None:
        path = self.session.absolute_path(edit.path)
        for part, relative in self.locate_write(path, follows=not edit.deletes):
            write = part.writes.setdefault(relative, PlannedWrite())
            write.replaces |= edit.deletes or edit.content is not None
            write.new_text = edit.content
            part.may_write_anywhere |= _is_hard_linked(path)
            added_text = edit.content or "\n".join(replacement.new for replacement in edit.replacements)
            if part.repo.policy.compares_edit(relative, added_text):
                write.rewrite(path, lambda text: _apply_edit(text, edit))

    def tool_use(self, part: RepoPlan, with_reads: bool = False) -> ToolUse:
        programs = tuple(map(program_of, self.effects.commands)) if self.effects else ()
        paths = (*part.writes, *part.reads) if with_reads else tuple(part.writes)
        return ToolUse(part.role, self.call.tool, self.call.kind is ToolKind.MCP, programs, paths)


def program_of(command: Command | None) -> Program:
    if command is None:
        return Program()
    return Program(command.spellings or (tuple(command.argv),), command.writes_nothing)


def _is_hard_linked(path: str) -> bool:
    """Whether the file has other names. A write to it then changes files that only a scan can find."""
    try:
        return os.stat(path).st_nlink > 1
    except (OSError, ValueError):
        return False


def _apply_edit(text: str, edit: FileEdit) -> str:
    if edit.deletes or edit.content is not None:
        return (edit.content or "").replace("\r\n", "\n")
    for replacement in edit.replacements:
        old = replacement.old.replace("\r\n", "\n")
        new = replacement.new.replace("\r\n", "\n")
        if old and old in text:
            text = text.replace(old, new, -1 if replacement.everywhere else 1)
        else:  # hosts match loosely, and the new text counts as added even if we cannot find the old
            text = f"{text}\n{new}"
    return text
