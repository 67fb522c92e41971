"""What `install`, `uninstall` and `doctor` need to know of a host."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from guards.hosts import jsonc
from guards.hosts.launch import Launch, is_ours
from guards.system.invocation import Invocation

TIMEOUT_SECONDS = 60

Events = dict[str, list[dict[str, Any]]]


@dataclass(frozen=True)
class Entries:
    """Items for the lists under "hooks" in a JSON file that may hold other people's too.

    An item is a handler ({"command": ...}) or a group of them ({"matcher": ..., "hooks": [...]}). A handler is
    recognised again by its command, which must come from `Launch`. `defaults` are top-level keys that the host needs.
    """

    path: str
    events: Events
    defaults: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class OwnFile:
    """A file that is wholly ours. Its text holds SHIM_MARK; a file without the mark is never replaced."""

    path: str
    text: str


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"  # it cannot be checked from here, or the guard works without it
    RED = "red"  # the guard is dead


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`."""

    level: Level
    message: str


class Wiring(ABC):
    name: str  # as in `--host NAME` and `guards hook NAME`
    title: str
    signs: tuple[str, ...]  # globs from the root that show that the repository uses this host
    before_event: str = "PreToolUse"
    write_tool: str = "Write"  # as the host's matchers name it
    prompt_event: str = "UserPromptSubmit"
    reaches_worktrees = False  # in a linked worktree, it also loads the main checkout's settings
    runs_git_hooks = True  # false if it blanks core.hooksPath for its shell
    trust_step: str = ""  # what a person must do in the host before it runs project hooks

    @abstractmethod
    def parts(self, launch: Launch) -> list[Entries | OwnFile]:
        """What to add, with paths from the root. Uninstall removes the parts of both kinds of launch."""

    @abstractmethod
    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        """The payload of a write to `target` by the agent type `agent`, where the host reports one."""

    def refuses(self, result: CompletedProcess[str]) -> bool:
        """Whether the host would stop the tool on this answer."""
        return result.returncode == 2 or '"deny"' in result.stdout

    def findings(self, root: Path, invocation: Invocation) -> list[Finding]:
        """Off switches and trust: whatever keeps the host from running a registered command."""
        return [Finding(Level.NOTE, self.trust_step)] if self.trust_step else []

    def is_used(self, root: Path) -> bool:
        return any(next(root.glob(sign), None) for sign in self.signs)

    def registered(self, root: Path) -> list[str]:
        """Our shell commands that the host runs before a write, as they stand on disk."""
        found = []
        for path in self.paths():
            for item in hook_items(jsonc.read(root / path), self.before_event):
                if matches(item.get("matcher"), self.write_tool):
                    found += [command for command in commands_of(item) if is_ours(command)]
        return list(dict.fromkeys(found))

    def lacking(self, root: Path) -> list[str]:
        """The events whose entries are not as an install writes them: a narrower matcher or `async` blunts a hook."""
        return min(self._lacking(root, self._entries()), self._lacking(root, self._first_entries()), key=len)

    def is_outdated(self, root: Path) -> bool:
        """Whether it is wired as Guards 0.1 did it. That still guards, but misses what has been added since."""
        return bool(self._lacking(root, self._entries())) and not self.lacking(root)

    def first_events(self, events: Events) -> Events:
        """What Guards 0.1 registered of these."""
        return {event: items for event, items in events.items() if event != self.prompt_event}

    def _entries(self) -> list[Entries]:
        return [part for shared in (False, True) for part in self.parts(Launch(shared)) if isinstance(part, Entries)]

    def _first_entries(self) -> list[Entries]:
        return [Entries(part.path, self.first_events(part.events)) for part in self._entries()]

    def _lacking(self, root: Path, choices: list[Entries]) -> list[str]:
        return min((_lacking_in(jsonc.read(root / part.path), part) for part in choices), key=len, default=[])

    def paths(self) -> list[str]:
        return list(dict.fromkeys(part.path for shared in (False, True) for part in self.parts(Launch(shared))))


def _lacking_in(settings: dict[str, Any], wanted: Entries) -> list[str]:
    events = wanted.events
    return [event for event in events if not _outlines(events[event]) <= _outlines(hook_items(settings, event))]


def _outlines(items: list[dict[str, Any]]) -> set[tuple[str, bool]]:
    """The matcher of each handler of ours, and whether the host goes on without its answer."""
    found = set()
    for item in items:
        handlers = item["hooks"] if isinstance(item.get("hooks"), list) else [item]
        for handler in handlers:
            if any(map(is_ours, commands_of(handler))):
                found.add((str(item.get("matcher") or ""), bool(handler.get("async"))))
    return found


def group(command: str, matcher: str = "", **options: object) -> dict[str, Any]:
    """An item in the format of Claude Code, which Codex and Gemini borrow."""
    handlers = [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS, **options}]
    if matcher:
        return {"matcher": matcher, "hooks": handlers}
    return {"hooks": handlers}


def hook_items(settings: Any, event: str) -> list[dict[str, Any]]:
    hooks = settings.get("hooks") if isinstance(settings, dict) else None
    items = hooks.get(event) if isinstance(hooks, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def commands_of(item: Any) -> list[str]:
    if not isinstance(item, dict):
        return []
    if isinstance(item.get("hooks"), list):
        return [command for handler in item["hooks"] for command in commands_of(handler)]
    return [item[key] for key in ("command", "bash") if isinstance(item.get(key), str)]


def matches(matcher: object, tool: str) -> bool:
    if not matcher or matcher == "*":
        return True
    if re.fullmatch(r"[\w|,]+", str(matcher)):
        return tool in re.split("[|,]", str(matcher))
    try:
        return re.search(str(matcher), tool) is not None
    except re.error:
        return False
