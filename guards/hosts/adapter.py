"""The interface between a host's hook protocol and Guards' events."""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from guards.core.text import decode
from guards.hosts.payloads import Payload, optional_text
from guards.hosts.tools import ToolTable
from guards.session.event import Event, HookAnswer
from guards.system import files, worktree
from guards.system.invocation import Invocation


class Reply(NamedTuple):
    """What a hook process prints, and its exit code."""

    code: int = 0
    stdout: str = ""
    stderr: str = ""


def json_reply(value: dict[str, Any], code: int = 0, stderr: str = "") -> Reply:
    return Reply(code, json.dumps(value) if value else "", stderr)


class Adapter(ABC):
    name: str  # as in `guards hook NAME [ARGUMENT...]`
    hooks_file: str  # where a local install registers Guards, from the repository's root
    tools: ToolTable

    def for_payload(self, payload: Payload, invocation: Invocation) -> Adapter | None:
        """Return the adapter that must answer this payload, or None if another registered hook does."""
        return self

    @abstractmethod
    def read(self, payload: Payload, arguments: list[str], invocation: Invocation) -> Event | None:
        """Return the event, or None for one that Guards ignores. Raises if a write cannot be understood."""

    @abstractmethod
    def render(self, event: Event, answer: HookAnswer) -> Reply:
        """Encode an answer in the form that the host obeys."""

    @abstractmethod
    def fail(self, payload: Payload, arguments: list[str], message: str) -> Reply:
        """Return the reply for when judging has failed: block what may write, and nothing else."""

    def is_wired(self, directory: str) -> bool:
        """Whether `hooks_file` sends the host's tool calls to Guards, in the repository that holds `directory`."""
        from guards.system import jsonc  # with pathlib, which Claude Code's own calls do not need

        root = worktree.root_of(directory)
        if root is None:
            return False
        try:
            settings = jsonc.loads(decode(files.read(f"{root}/{self.hooks_file}") or b""))
        except (ValueError, OSError, RecursionError):  # the host cannot read it either
            return False
        starts_guards = re.compile(rf"""(^|[\s/'"])guards(/run\.py)?['"]? hook {self.name}\b""")
        items = [*hook_items(settings, "preToolUse"), *hook_items(settings, "PreToolUse")]
        return any(starts_guards.search(command) for item in items for command in commands_of(item))


def hook_items(settings: Any, event: str) -> list[dict[str, Any]]:
    """Return the items that a settings file lists for an event."""
    hooks = settings.get("hooks") if isinstance(settings, dict) else None
    items = hooks.get(event) if isinstance(hooks, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def commands_of(item: Any) -> list[str]:
    """Return the commands of a handler, or of a group of handlers."""
    if isinstance(item, dict) and isinstance(item.get("hooks"), list):
        return [command for handler in item["hooks"] for command in commands_of(handler)]
    return [command for key in ("command", "bash") if (command := optional_text(item, key))]
