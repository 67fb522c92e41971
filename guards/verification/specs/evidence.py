"""Keeps each spec's last result whole, with its rows, its output and the agent's files."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import asdict, replace

from guards.system import files, state
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import kept
from guards.verification.specs.outcome import Result

_RESULT = "result.json"
_LARGEST_OTHER_FILE = 20 << 20


def folder_of(guarded: GuardedRepo, name: str) -> str:
    """A spec's name may hold anything, a slash included."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", name)[:60]
    return f"{kept.folder(guarded)}/evidence/{readable}-{files.digest(ascii(name).encode())[:8]}"


def keep(guarded: GuardedRepo, result: Result, made_in: str) -> Result:
    """Takes the place of the spec's earlier evidence. Returns the result with the paths of the kept files."""
    folder = folder_of(guarded, result.name)
    with state.locked(folder + ".lock"):
        shutil.rmtree(folder, ignore_errors=True)
        copies = {}
        for path in _files_in(made_in, [row.screenshot for row in result.rows]):
            copies[path] = f"{folder}/files/{os.path.relpath(path, made_in)}"
            state.write(copies[path], files.read(path) or b"")
        rows = [replace(row, screenshot=copies.get(row.screenshot or "")) for row in result.rows]
        result = replace(result, rows=rows, evidence=folder)
        path = f"{folder}/{_RESULT}"
        files.write(path, state.dumps(asdict(result)), state.mode_for(path, is_private=True))
    return result


def _files_in(folder: str, screenshots: list[str | None]) -> list[str]:
    paths = [f"{directory}/{name}" for directory, _, names in os.walk(folder) for name in names]
    regular = [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]
    return [path for path in regular if path in screenshots or os.path.getsize(path) <= _LARGEST_OTHER_FILE]
