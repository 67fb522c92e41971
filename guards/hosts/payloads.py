"""Reads values from hook payloads, under any of the names that hosts give them."""

from __future__ import annotations

import json
import math
from typing import Any

from guards.session.event import FileEdit, StartReason, TextReplacement
from guards.shell import apply_patch
from guards.system import files

Payload = dict[str, Any]

_CONTENT_KEYS = ("content", "contents", "file_text")


def required_text(arguments: object, *keys: str) -> str:
    """Like `optional_text`, but raise if there is none: a write with no readable target must not pass as harmless."""
    if text := optional_text(arguments, *keys):
        return text
    raise ValueError(f"the tool's input has no {keys[0]}")


def optional_text(fields: object, *keys: str) -> str:
    """Return the first of `keys` that holds text, or ""."""
    if isinstance(fields, dict):
        for key in keys:
            if isinstance(value := fields.get(key), str) and value:
                return value
    return ""


def first_text(items: object) -> str:
    return str(items[0]) if isinstance(items, list) and items else ""


def start_reason(payload: Payload) -> StartReason:
    reasons = {"resume": StartReason.RESUMED, "compact": StartReason.COMPACTED}
    return reasons.get(optional_text(payload, "source"), StartReason.NEW)


def duration_of(payload: Payload) -> int | None:
    """Return how long a finished call ran, in milliseconds, if the payload says."""
    duration = payload.get("duration_ms", payload.get("duration"))
    return round(duration) if isinstance(duration, int | float) and 0 <= duration < math.inf else None


def edit_of(arguments: Any, *path_keys: str) -> FileEdit:
    """Return the edit that a file tool's arguments describe."""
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
    for operation in apply_patch.parse(text, trims_names=trims_names):
        if operation.kind != apply_patch.UPDATE:
            edits.append(
                FileEdit(operation.path, deletes=operation.kind == apply_patch.DELETE, content=operation.content)
            )
            continue
        steps = tuple(TextReplacement(old, new) for _, old, new in operation.hunks)
        edits.append(FileEdit(operation.move_to or operation.path, replacements=steps))
        if operation.move_to:
            edits.append(FileEdit(operation.path, deletes=True))
    if not edits:
        raise ValueError("the patch names no file")
    return edits


def derive_call_id(tool: str, arguments: object) -> str:
    """Make an id from what a call does, for hosts that give it none."""
    ordered = sorted(arguments.items()) if isinstance(arguments, dict) else arguments
    return files.digest(json.dumps([tool, ordered], separators=(",", ":")).encode())
