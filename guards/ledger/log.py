"""The decision log: one JSON object a line, in two files of bounded size."""

from __future__ import annotations

import os
import time

from guards.core.policy import place
from guards.system import fastjson, files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.core.decision import Violation
    from guards.system.worktree import WorkTree

_LARGEST = 1 << 20
_EVENTS = {"refuse": "refused", "ask": "asked", "warn": "warned"}


def add(tree: WorkTree, event: str, role: str, path: str = "", **details: object) -> None:
    """A full disk must not change a verdict, so this never fails."""
    if os.environ.get("GUARDS_PROBE"):
        return
    entry = {"version": 1, "time": round(time.time(), 3), "event": event, "role": role, "path": path, **details}
    name = tree.shared_state + "/log.jsonl"
    try:
        if not os.path.isdir(tree.shared_state):
            os.makedirs(tree.shared_state, exist_ok=True)
        # The line break comes first, so that a line cut short by `kill -9` spoils no other.
        with open(name, "ab", buffering=0) as file:
            file.write(b"\n" + fastjson.dumps(entry).encode())
            if file.tell() > _LARGEST:
                os.replace(name, name + ".1")
    except OSError:
        pass


def add_violations(tree: WorkTree, violations: list[Violation], checkpoint: str, what: str = "") -> None:
    for each in violations[:20]:
        where = {"line": each.entry.get("_line"), "place": place(each.entry) if each.entry else ""}
        add(tree, _EVENTS[each.action], each.role, each.path, guard=each.guard, at=checkpoint, what=what[:200], **where)


def entries(tree: WorkTree) -> list[dict[str, Any]]:
    found = []
    for name in ("log.jsonl.1", "log.jsonl"):
        for line in (files.read(f"{tree.shared_state}/{name}") or b"").split(b"\n"):
            try:
                found.append(fastjson.loads(line.decode()))
            except ValueError:
                continue
    return [entry for entry in found if isinstance(entry, dict) and "event" in entry]
