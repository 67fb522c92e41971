"""The decision log: one JSON object a line, in two files of bounded size."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from guards.core.entries import MapLocation, Severity
from guards.core.verdict import Stage, Violation
from guards.system import files, state
from guards.system.worktree import WorkTree

_LARGEST = 1 << 20
_MOST_OF_A_VERDICT = 20
_LONGEST_TEXT = 200
_EVENTS = {Severity.REFUSE: "refused", Severity.ASK: "asked", Severity.WARN: "warned"}


def add(tree: WorkTree, event: str, role: str, path: str = "", **details: object) -> None:
    """A full disk must not change a verdict, so this never fails."""
    if tree.invocation.is_probe:
        return
    entry = {"version": 1, "time": round(time.time(), 3), "event": event, "role": role, "path": path, **details}
    name = tree.shared_state + "/log.jsonl"
    with suppress(OSError), open(state.open_shared(name, os.O_WRONLY | os.O_APPEND), "ab", buffering=0) as file:
        # The line break comes first, so that a line cut short by `kill -9` spoils no other.
        file.write(b"\n" + json.dumps(entry).encode())
        if file.tell() > _LARGEST:
            os.replace(name, name + ".1")


def add_violations(tree: WorkTree, violations: Sequence[Violation], stage: Stage, what: str = "") -> None:
    for each in violations[:_MOST_OF_A_VERDICT]:
        details = {"guard": each.guard, "at": stage, "what": what[:_LONGEST_TEXT], **where(each.place)}
        if not each.path:
            details["why"] = each.message.partition("\n")[0][:_LONGEST_TEXT]
        add(tree, _EVENTS[each.action], each.role, each.path, **details)


def where(place: MapLocation | None) -> dict[str, object]:
    return {"line": place.line, "place": str(place)} if place else {"line": None, "place": ""}


def entries(tree: WorkTree) -> list[dict[str, Any]]:
    found = []
    for name in ("log.jsonl.1", "log.jsonl"):
        for line in (files.read(f"{tree.shared_state}/{name}") or b"").split(b"\n"):
            with suppress(ValueError):
                found.append(json.loads(line))
    return [entry for entry in found if isinstance(entry, dict) and "event" in entry]
