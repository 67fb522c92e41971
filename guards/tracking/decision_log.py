"""The decision log: one JSON object a line, in two files of bounded size."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from guards.core.entries import MapLocation, Severity
from guards.core.verdict import Stage, Violation
from guards.system import state
from guards.system.worktree import WorkTree

MAX_ENTRIES_PER_VERDICT = 20
MAX_TEXT_LENGTH = 200
_EVENTS = {Severity.REFUSE: "refused", Severity.ASK: "asked", Severity.WARN: "warned"}


def add(tree: WorkTree, event: str, role: str, path: str = "", **details: object) -> None:
    """Append an entry. It never fails, as a full disk must not change a verdict."""
    if tree.invocation.is_probe:
        return
    entry = {"version": 1, "time": round(time.time(), 3), "event": event, "role": role, "path": path, **details}
    with suppress(OSError):
        _log(tree).add(entry)


def add_violations(tree: WorkTree, violations: Sequence[Violation], stage: Stage, what: str = "") -> None:
    for each in violations[:MAX_ENTRIES_PER_VERDICT]:
        details = {"guard": each.guard, "at": stage, "what": what[:MAX_TEXT_LENGTH], **location_fields(each.location)}
        if not each.path:
            details["why"] = each.message.partition("\n")[0][:MAX_TEXT_LENGTH]
        add(tree, _EVENTS[each.severity], each.role, each.path, **details)


def location_fields(location: MapLocation | None) -> dict[str, object]:
    """Return the fields of an entry that say which line of the map decided."""
    return {"line": location.line, "place": str(location)} if location else {"line": None, "place": ""}


def entries(tree: WorkTree) -> list[dict[str, Any]]:
    """Return the entries, oldest first."""
    return [entry for entry in _log(tree).newest_first() if "event" in entry][::-1]


def _log(tree: WorkTree) -> state.RotatingLog:
    return state.RotatingLog(tree.shared_state + "/log.jsonl")
