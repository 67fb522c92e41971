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
    text = shell.read_text(name, MAX_TEXT_LENGTH)
    return text if shell.was_written(name) or _follows(shell, text) else None


def interpreter_of(shell: Shell, program: str) -> list[str]:
    """Return the interpreter of a script that this analysis reads, or []."""
    text = shell.read_text(program, MAX_TEXT_LENGTH)
    if text.startswith(UNKNOWN):
        return []
    named = text.removeprefix("#!").partition("\n")[0].split()[:2] if text.startswith("#!") else None
    if shell.was_written(program):
        return ["sh"] if named is None else named
    if named and any(word.rpartition("/")[2] in _SHELLS for word in named) and _follows(shell, text):
        return named
    return []


def _follows(shell: Shell, text: str) -> bool:
    """Whether this analysis runs a script from the disk. The first one only notes that a second is needed."""
    if not _WORTH_READING.search(text):
        return False
    shell.effects.has_unread_script = not shell.reads_scripts
    return shell.reads_scripts
