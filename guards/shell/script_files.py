"""Decides which script files the analyser reads.

A script's writes are left to the after-check. But nothing can take back a disaster or a commit, and the after-check
must know of a formatter. So a script that may hold one of those is read in a second analysis, only to find them.
"""

from __future__ import annotations

import re

from guards.shell.effects import UNKNOWN
from guards.shell.state import MAX_TEXT_LENGTH, Shell

MAX_ENTRIES = 2000  # of the disk. A script may search a huge tree, and a disaster shows without its files
# Signs of those, or of another script. The second analysis takes milliseconds, and many scripts have none.
_WORTH_READING = re.compile(r"\b(?:rm|rimraf|commit|format|black|isort)\b|fmt\b|-(?:delete|fix|write)\b|\.sh\b")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")


def text_to_run(shell: Shell, name: str) -> str | None:
    """Return the code of a shell script, or None if this analysis leaves it unread."""
    text = _read(shell, name)
    if shell.was_written(name):
        return text
    if not _WORTH_READING.search(text):
        return None
    shell.effects.has_unread_script = not shell.reads_scripts
    return text if shell.reads_scripts else None


def interpreter_of(shell: Shell, program: str) -> list[str]:
    """Return the interpreter of a script that this analysis reads, or []."""
    text = _read(shell, program)
    if text.startswith(UNKNOWN):
        return []
    interpreter = text.removeprefix("#!").partition("\n")[0].split()[:2] if text.startswith("#!") else ["sh"]
    if shell.was_written(program):
        return interpreter
    is_shell = text.startswith("#!") and any(word.rpartition("/")[2] in _SHELLS for word in interpreter)
    return interpreter if is_shell and text_to_run(shell, program) else []


def _read(shell: Shell, name: str) -> str:
    path = shell.path(name)
    return shell.disk.read_text(path, MAX_TEXT_LENGTH) if path else UNKNOWN
