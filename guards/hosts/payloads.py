"""What an adapter provides, and what adapters share."""

from __future__ import annotations

import json
import math
import re
from typing import Any, NamedTuple, Protocol

from guards.core.text import decode
from guards.session.event import (
    Event,
    FileEdit,
    HookAnswer,
    StartReason,
    TextReplacement,
)
from guards.shell import envelope
from guards.system import files, worktree
from guards.system.invocation import Invocation

_CONTENT_KEYS = ("content", "contents", "file_text")


class Reply(NamedTuple):
    code: int = 0
    stdout: str = ""
    stderr: str = ""


class Host(Protocol):
    """A module `guards.hosts.NAME.payloads`, run by `guards hook NAME [ARGUMENT...]`."""

    def read(self, payload: dict[str, Any], arguments: list[str], invocation: Invocation) -> Event | None:
        """The event, or None for one that Guards ignores. Raises if a write cannot be understood."""

    def render(self, event: Event, answer: HookAnswer) -> Reply: ...

    def fail(self, payload: dict[str, Any] | None, arguments: list[str], message: str) -> Reply:
        """The reply when judging failed: block what may write, and nothing else. None: unreadable payload."""


def required_text(arguments: object, *keys: str) -> str:
    """The first of `keys` that holds text. A write with no readable target must not pass as harmless."""
    for key in keys:
        if isinstance(arguments, dict) and isinstance(arguments.get(key), str) and arguments[key]:
            return str(arguments[key])
    raise ValueError(f"the tool's input has no {keys[0]}")


def optional_text(fields: object, *keys: str) -> str:
    try:
        return required_text(fields, *keys)
    except ValueError:
        return ""


def start_reason(payload: dict[str, Any]) -> StartReason:
    reasons = {"resume": StartReason.RESUMED, "compact": StartReason.COMPACTED}
    return reasons.get(optional_text(payload, "source"), StartReason.NEW)


def duration_of(payload: dict[str, Any]) -> int | None:
    """Return how long a finished call ran, in milliseconds, if the payload says."""
    duration = payload.get("duration_ms", payload.get("duration"))
    return round(duration) if isinstance(duration, int | float) and 0 <= duration < math.inf else None


def edit_of(arguments: Any, *path_keys: str) -> FileEdit:
    """A file tool's edit, under any of the names that hosts give its arguments."""
    path = required_text(arguments, *path_keys)
    for key in _CONTENT_KEYS:
        if isinstance(arguments.get(key), str):
            return FileEdit(path, content=arguments[key])
    steps = arguments["edits"] if isinstance(arguments.get("edits"), list) else [arguments]
    return FileEdit(path, replacements=tuple(_replacement(step) for step in steps if isinstance(step, dict)))


def _replacement(step: dict[str, Any]) -> TextReplacement:
    return TextReplacement(
        old=optional_text(step, "old_string", "old_str", "oldString", "oldText"),
        new=optional_text(step, "new_string", "new_str", "newString", "newText", "new_source", "code"),
        everywhere=any(step.get(key) is True for key in ("replace_all", "replaceAll", "allow_multiple")),
    )


def patch_edits(text: str, trims_names: bool = True) -> list[FileEdit]:
    edits = []
    for operation in envelope.parse(text, trims_names=trims_names):
        if operation.kind != envelope.UPDATE:
            edits.append(FileEdit(operation.path, deletes=operation.kind == envelope.DELETE, content=operation.content))
            continue
        steps = tuple(TextReplacement(old, new) for _, old, new in operation.hunks)
        edits.append(FileEdit(operation.move_to or operation.path, replacements=steps))
        if operation.move_to:
            edits.append(FileEdit(operation.path, deletes=True))
    if not edits:
        raise ValueError("the patch names no file")
    return edits


def call_id(tool: str, arguments: object) -> str:
    """For hosts that give calls no id."""
    ordered = sorted(arguments.items()) if isinstance(arguments, dict) else arguments
    return files.digest(json.dumps([tool, ordered], separators=(",", ":")).encode())


def nested(event_name: str, **fields: object) -> dict[str, Any]:
    """The answer format of Claude Code, which Codex and Gemini borrow."""
    kept = {name: value for name, value in fields.items() if value}
    if not kept:
        return {}
    return {"hookSpecificOutput": {"hookEventName": event_name, **kept}}


def with_system_message(fields: dict[str, Any], answer: HookAnswer) -> dict[str, Any]:
    """Claude Code, Codex and Gemini show this field to the person, and not to the model."""
    return {**fields, "systemMessage": answer.for_person} if answer.for_person else fields


def json_reply(value: dict[str, Any], code: int = 0, stderr: str = "") -> Reply:
    return Reply(code, json.dumps(value) if value else "", stderr)


def held_stop(answer: HookAnswer) -> Reply:
    """Codex and Copilot send the agent back to work on this answer."""
    if not answer.alarm:
        return Reply()
    return json_reply({"decision": "block", "reason": answer.alarm})


def is_wired_in(directory: str, settings: str, host: str) -> bool:
    """Whether a host's own hooks put its tool calls to Guards. Claude's, which it also runs, must then keep quiet."""
    root = worktree.root_of(directory)
    if root is None:
        return False
    starts_guards = re.compile(rf"""(^|[\s/'"])guards(/run\.py)?['"]? hook {host}\b""")
    handlers = _handlers_before_tools(f"{root}/{settings}")
    return any(starts_guards.search(optional_text(handler, "command", "bash")) for handler in handlers)


def _handlers_before_tools(path: str) -> list[object]:
    from guards.hosts import jsonc  # with pathlib, which Claude Code's own calls do without

    try:
        settings = jsonc.parse(decode(files.read(path) or b"")).value
    except (ValueError, OSError):  # the host cannot read it either
        return []
    match settings:
        case {"hooks": {"preToolUse": list(handlers)} | {"PreToolUse": list(handlers)}}:
            return handlers
    return []
