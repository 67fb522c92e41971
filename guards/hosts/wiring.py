"""What `install`, `uninstall` and `doctor` need to know about a host."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from guards import hosts
from guards.hosts import absence
from guards.hosts.adapter import commands_of as commands_of
from guards.hosts.adapter import hook_items as hook_items
from guards.hosts.launch import Launch, is_ours
from guards.hosts.tools import ToolTable
from guards.system import jsonc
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
    RED = "red"  # the guard does not work


@dataclass(frozen=True)
class Finding:
    """One line of `doctor`."""

    level: Level
    message: str


class Wiring:
    """A host is a subclass that sets these attributes. The defaults are those of Claude Code's schema."""

    name: str  # as in `--host NAME` and `guards hook NAME`
    title: str
    signs: tuple[str, ...]  # globs from the root that show that the repository uses this host
    trust_step = ""  # what a person must do in the host before it runs project hooks
    reaches_worktrees = False  # in a linked worktree, it also loads the main checkout's settings
    runs_git_hooks = True  # false if it blanks core.hooksPath for its shell

    before_event = "PreToolUse"
    after_events: tuple[str, ...] = ("PostToolUse", "PostToolUseFailure")
    start_event = "SessionStart"
    other_events: tuple[str, ...] = ("UserPromptSubmit", "SubagentStart", "SubagentStop", "Stop", "SessionEnd")
    has_lookahead = True  # matchers are JavaScript regexes. Rust's have no `(?!`.
    top_level_keys: dict[str, Any] = {}

    @property
    def tools(self) -> ToolTable:
        return hosts.load_adapter(self.name).tools

    def path(self, launch: Launch) -> str:
        return hosts.load_adapter(self.name).hooks_file

    def paths(self) -> list[str]:
        """Return the files of a local and of a shared install."""
        return list(dict.fromkeys(self.path(Launch(shared)) for shared in (False, True)))

    def parts(self, launch: Launch) -> list[Entries | OwnFile]:
        """Return what to add, with paths from the root."""
        before = [(matcher, True) for matcher in self.writing_matchers()]
        if self.has_lookahead:
            before.append((f"^({'|'.join(self.tools.read_only)})$", False))
        events = {self.before_event: [self.item(launch, self.before_event, *each) for each in before]}
        for event in self.after_events:
            events[event] = [self.item(launch, event, matcher) for matcher in self.after_matchers()]
        for event in (self.start_event, *self.other_events):
            events[event] = [self.item(launch, event)]
        return [Entries(self.path(launch), events, self.top_level_keys)]

    def writing_matchers(self) -> list[str]:
        """Return the matchers for every tool that may write, known or not. A broken Guards blocks those."""
        return [f"^(?!({'|'.join(self.tools.read_only)})$).*" if self.has_lookahead else ""]

    def after_matchers(self) -> list[str]:
        return [""]

    def item(self, launch: Launch, event: str, matcher: str = "", is_strict: bool = False) -> dict[str, Any]:
        """Return one item of an event's list."""
        handlers = [self.handler(launch, event, is_strict)]
        return {"matcher": matcher, "hooks": handlers} if matcher else {"hooks": handlers}

    def handler(self, launch: Launch, event: str, is_strict: bool) -> dict[str, Any]:
        return {"type": "command", "command": self.command(launch, event, is_strict), "timeout": TIMEOUT_SECONDS}

    def command(self, launch: Launch, event: str, is_strict: bool, *arguments: str, if_absent: str = "") -> str:
        if event == self.start_event:
            if_absent = absence.notice_answer(self.name, launch.notice)
        start = launch.strict if is_strict else launch.lenient
        return start(self.name, *arguments, if_absent=if_absent)

    def planted(self, root: Path, target: Path, agent: str) -> dict[str, Any]:
        """Return the payload of a write to `target` by the agent type `agent`, with which `doctor` tries the hook."""
        return {
            "hook_event_name": self.before_event,
            "session_id": agent,
            "cwd": str(root),
            "permission_mode": "default",
            "agent_id": agent,
            "agent_type": agent,
            "tool_name": self.tools.writing[0],
            "tool_use_id": agent,
            "tool_input": {"file_path": str(target), "content": "\n"},
        }

    def refuses(self, result: CompletedProcess[str]) -> bool:
        """Whether the host would stop the tool on this answer."""
        return result.returncode == 2 or '"deny"' in result.stdout

    def findings(self, root: Path, invocation: Invocation) -> list[Finding]:
        found = self.check_settings(root, invocation)
        if self.is_outdated(root):
            message = f"{self.title}'s hooks differ from this version's and may miss newer tools. Run `guards install`."
            found.append(Finding(Level.NOTE, message))
        return found

    def check_settings(self, root: Path, invocation: Invocation) -> list[Finding]:
        """Look for off switches and missing trust: whatever keeps the host from running a registered command."""
        return [Finding(Level.NOTE, self.trust_step)] if self.trust_step else []

    def is_used(self, root: Path) -> bool:
        return any(next(root.glob(sign), None) for sign in self.signs)

    def registered(self, root: Path) -> list[str]:
        """Return our shell commands that the host runs before a write, as they are on disk."""
        found: list[str] = []
        for path in self.paths():
            for item in hook_items(jsonc.read(root / path), self.before_event):
                if _matches(item.get("matcher"), self.tools.writing[0]):
                    found += filter(is_ours, commands_of(item))
        return list(dict.fromkeys(found))

    def lacking(self, root: Path) -> list[str]:
        """Return the events whose hook is missing, is `async`, or has a matcher that leaves out an everyday tool."""
        return min((self._lacking_in(jsonc.read(root / path)) for path in self.paths()), key=len)

    def _lacking_in(self, settings: dict[str, Any]) -> list[str]:
        everyday = (*self.tools.edit, *self.tools.patch, self.tools.shell[0], self.tools.delegate[0])
        lacking = []
        for event in (self.before_event, *self.after_events):
            matchers = _our_matchers(hook_items(settings, event))
            if not all(any(_matches(matcher, tool) for matcher in matchers) for tool in everyday):
                lacking.append(event)
        others = (self.start_event, *self.other_events)
        return lacking + [event for event in others if "" not in _our_matchers(hook_items(settings, event))]

    def is_outdated(self, root: Path) -> bool:
        """Whether the matchers on disk are not those that an install would write now."""
        wanted = {self.before_event: self.writing_matchers(), self.after_events[0]: self.after_matchers()}
        return not any(
            all(_our_matchers(hook_items(settings, event)).issuperset(wanted[event]) for event in wanted)
            for settings in (jsonc.read(root / path) for path in self.paths())
        )


def _our_matchers(items: list[dict[str, Any]]) -> set[str]:
    """Return the matchers of our handlers whose answer the host waits for."""
    found = set()
    for item in items:
        handlers = item["hooks"] if isinstance(item.get("hooks"), list) else [item]
        if any(any(map(is_ours, commands_of(handler))) and not handler.get("async") for handler in handlers):
            found.add(str(item.get("matcher") or ""))
    return found


def _matches(matcher: object, tool: str) -> bool:
    if not matcher or matcher == "*":
        return True
    if re.fullmatch(r"[\w|,]+", str(matcher)):
        return tool in re.split("[|,]", str(matcher))
    try:
        return re.search(str(matcher), tool) is not None
    except re.error:
        return False
