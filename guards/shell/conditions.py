"""Evaluates simple `test` and `[[ ]]` conditions."""

from __future__ import annotations

import os

from guards.core.wildcards import wildcard_match
from guards.shell import disk
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell

_TYPES = {"-f": disk.FILE, "-d": disk.DIRECTORY, "-L": disk.LINK, "-h": disk.LINK}


def evaluate(shell: Shell, words: list[str], has_patterns: bool = False) -> bool | None:
    """Return the condition's result, or None if it cannot be predicted."""
    if UNKNOWN in "".join(words) or len(words) > 4:
        return None
    match words:
        case ["!", *rest]:
            return negated(evaluate(shell, rest, has_patterns))
        case [left, "=" | "==" | "!=" as sign, right]:
            is_equal = wildcard_match(right[:500], left[:500]) if has_patterns else left == right
            return is_equal != (sign == "!=")
        case ["-n", text]:
            return bool(text)
        case ["-z", text]:
            return not text
        case [option, name]:
            return _file_test(shell, option, name)
    return None


def negated(outcome: bool | None) -> bool | None:
    return None if outcome is None else not outcome


def _file_test(shell: Shell, option: str, name: str) -> bool | None:
    path = shell.path(name)
    if not path or (shell.has_unknown_files and not shell.disk.exists(path)):
        return None
    if option == "-e":
        return shell.disk.kind(path) is not disk.GONE
    if option in _TYPES:
        return shell.disk.kind(path, follow_links=_TYPES[option] is not disk.LINK) is _TYPES[option]
    if shell.disk.real_path(path) != path:
        return None
    if option == "-s":
        return os.path.exists(path) and os.path.getsize(path) > 0
    return os.access(path, os.X_OK) if option == "-x" else None
