"""Stores each spec's last full result, with its rows, its output and the agent's files."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import asdict, replace

from guards.system import files, state
from guards.tracking.policy_lookup import GuardedRepo
from guards.verification.specs import result_store
from guards.verification.specs.outcome import SpecRunResult

_RESULT = "result.json"
MAX_ATTACHMENT_BYTES = 20 << 20


def folder_of(repo: GuardedRepo, name: str) -> str:
    """Return the spec's evidence folder. The name is sanitised, since it may contain a slash."""
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", name)[:60]
    return f"{result_store.folder(repo)}/evidence/{readable}-{files.digest(ascii(name).encode())[:8]}"


def store(repo: GuardedRepo, result: SpecRunResult, made_in: str) -> SpecRunResult:
    """Replace the spec's stored evidence, and return the result with the paths of the stored files."""
    folder = folder_of(repo, result.name)
    with state.locked(folder + ".lock"):
        shutil.rmtree(folder, ignore_errors=True)
        copies = {}
        for path in _files_in(made_in, [row.screenshot for row in result.rows]):
            copies[path] = f"{folder}/files/{os.path.relpath(path, made_in)}"
            state.write(copies[path], files.read(path) or b"")
        rows = [replace(row, screenshot=copies.get(row.screenshot or "")) for row in result.rows]
        result = replace(result, rows=rows, evidence=folder)
        path = f"{folder}/{_RESULT}"
        files.write(path, state.dumps(asdict(result)), state.mode_for(path))
    return result


def _files_in(folder: str, screenshots: list[str | None]) -> list[str]:
    paths = [f"{directory}/{name}" for directory, _, names in os.walk(folder) for name in names]
    regular = [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]
    return [path for path in regular if path in screenshots or os.path.getsize(path) <= MAX_ATTACHMENT_BYTES]
