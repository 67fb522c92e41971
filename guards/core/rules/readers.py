"""`readers`: who may see a file's content."""

from __future__ import annotations

from guards.core.actions import FileRead
from guards.core.patterns import file_or_folder
from guards.core.policy import Policy
from guards.core.text import join_limited
from guards.core.verdict import Checkpoint, Guard, Violation

_MAX_KEY_NAMES = 60
_USE_IT = "Next: a command may still use the file without printing it. Do not try another tool."
_LEAVE_IT = "Next: work without it, or say what you need to whoever started you. Do not try another tool."


def judge(policy: Policy, checkpoint: Checkpoint, read: FileRead) -> list[Violation]:
    entry = policy.read_restriction(read.path)
    if entry is None or not policy.hides(read.path, read.role) or read.is_granted or checkpoint.is_paused:
        return []
    path = file_or_folder(policy.display_path(read.path))
    message = " ".join(f"{read.role} may not read {path}: {entry.read_summary} ({entry.location}). {entry.why}".split())
    if read.key_names:
        message += f" It sets {join_limited(read.key_names, _MAX_KEY_NAMES)}."
    step = read.next_step or (_USE_IT if read.key_names else _LEAVE_IT)
    return [Violation(Guard.READ, entry.others, read.role, message, path, entry.location, entry.allowed_readers, step)]
