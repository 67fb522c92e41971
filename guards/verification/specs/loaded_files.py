"""Finds the files of the repository that a run started or imported. A change to one makes its result stale."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from guards.core.text import decode
from guards.system import files

_SHELL_SCRIPT = re.compile(rb"#!.*\b(?:ba|z|da)?sh\b")
_SCRIPT_NAME = re.compile(r"[\w./-]+\.(?:sh|bash|bats|py|[cm]?[jt]s|php|rb|pl|lua|awk)\b|\./[\w./-]+")


def read(log: str, root: str, programs: Iterable[str], known: Collection[str]) -> list[str]:
    """Return those of the `known` paths that are in the log, or that a shell script which ran names."""
    logged = {os.fsdecode(path) for path in (files.read(log) or b"").split(b"\0") if path.startswith(b"/")}
    waiting = [*programs, *(os.path.relpath(os.path.realpath(path), root) for path in logged)]
    found = set()
    while waiting:
        path = waiting.pop()
        if path in known and path not in found:
            found.add(path)
            waiting += _scripts_named_in(root, path)
    return sorted(found)


def _scripts_named_in(root: str, path: str) -> list[str]:
    """Read a shell script for the scripts that it names, from the root or from its own folder. `sh` has no hook."""
    data = files.read(f"{root}/{path}") or b""
    if not path.endswith((".sh", ".bash", ".bats")) and not _SHELL_SCRIPT.match(data):
        return []
    names = _SCRIPT_NAME.findall(re.sub(r"\$\w+", "", decode(data)))
    return [os.path.normpath(f"./{folder}/{name}") for name in names for folder in ("", os.path.dirname(path))]
