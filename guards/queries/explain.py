"""Who owns a path, and what is bound to it."""

from __future__ import annotations

import os
from typing import Any

from guards.core.decision import belongs
from guards.core.errors import GuardsError
from guards.core.policy import RULE, SPEC, place
from guards.ledger import in_force
from guards.ledger.in_force import Guarded
from guards.session import targets
from guards.system import worktree


def required(directory: str) -> Guarded:
    guarded, tree = in_force.governing(directory), worktree.find(directory)
    if guarded is None:
        cause = (
            f"{tree.root} has no guards.yaml. Write one with `guards init`."
            if tree
            else f"{directory} is not in a git repository."
        )
        raise GuardsError(cause)
    return guarded


def explain(paths: list[str], cwd: str) -> tuple[list[dict[str, Any]], list[str]]:
    """A row for each path, and notices about the maps."""
    rows, notices, home = [], [], in_force.governing(cwd)
    for path in paths:
        full = targets.native(path, cwd)
        is_folder = os.path.isdir(full) or path.endswith("/")
        places = targets.locate(full + "/…" * is_folder, home=home)
        home = home if places else home or required(cwd)
        owned = [each for each in places if each[0].policy.entry_for(each[1])]
        rows.append(
            _row(*(owned or places)[0]) if places else {**_row(None, path), "summary": "free: no map applies to it"}
        )
        notices += [
            text for guarded, _ in places for text in (guarded.notice, *guarded.policy.data["unreadable"]) if text
        ]
    return rows, list(dict.fromkeys(notices))


def _row(guarded: Guarded | None, path: str) -> dict[str, Any]:
    entry = guarded.policy.entry_for(path) if guarded else None
    summary = f"{belongs(entry)} ({place(entry)})" if entry else "free"
    others = {"ask": "; for others the person is asked", "warn": "; others get a warning"}.get(
        (entry or {}).get("others", ""), ""
    )
    return {
        "path": (guarded.policy.prefix + path).removesuffix("…") or "." if guarded else path,
        "owners": entry["roles"] if entry else None,
        "line": entry.get("_line") if entry else None,
        "specs": guarded.policy.bound_names([path], SPEC) if guarded else [],
        "rules": guarded.policy.bound_names([path], RULE) if guarded else [],
        "map": entry.get("_file", "guards.yaml") if entry else None,
        "why": (entry or {}).get("why", ""),
        "summary": summary + others,
    }
