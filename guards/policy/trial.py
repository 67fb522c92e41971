"""Compiles a map that is not the repository's, to try it out."""

from __future__ import annotations

import os
from typing import Any

from guards.core.errors import BrokenMapError, GuardsError
from guards.core.own_files import MAP
from guards.core.policy import Policy
from guards.policy import compiler, sources
from guards.policy.building import policy_from
from guards.system.worktree import WorkTree


class _TrialSource(sources.DiskSource):
    def __init__(self, path: str, text: bytes) -> None:
        super().__init__()
        self._path = path
        self._text = text

    def read(self, path: str) -> bytes | None:
        return self._text if path == self._path else super().read(path)


def policy_in(tree: WorkTree, name: str) -> Policy:
    """Compile a file as if it were the repository's map, wherever it is."""
    try:
        with open(os.path.join(tree.invocation.cwd, name), "rb") as file:
            text = file.read(sources.MAX_FILE_BYTES + 1)
    except OSError as error:
        raise GuardsError(f"cannot read the map {name}: {error.strerror}.") from error
    try:
        data = compiler.compiled(tree, _TrialSource(tree.map_path, text))
    except BrokenMapError as error:
        lines = [_renamed_line(line, name) for line in str(error).split("\n")]
        raise BrokenMapError("\n".join(lines)) from error
    return policy_from(_renamed(data, name))


def _renamed_line(line: str, name: str) -> str:
    return name + line.removeprefix(MAP) if line.startswith(MAP + ":") else line


def _renamed(data: Any, name: str) -> Any:
    """Replace the map's name in compiled data, so that messages point at the file that was tried."""
    if isinstance(data, list):
        return [_renamed(each, name) for each in data]
    if not isinstance(data, dict):
        return data
    found = {key: _renamed(value, name) for key, value in data.items()}
    if found.get("_file") == MAP:
        found["_file"] = name
    return found
