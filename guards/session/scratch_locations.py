"""Finds the paths that the map's `outside` rule exempts: other repositories, temporary folders and hosts' notes."""

from __future__ import annotations

import os

from guards.core.wildcards import wildcard_match
from guards.system import worktree
from guards.system.invocation import Invocation

_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/var/folders", "/dev")
# From the home folder: memories, plans and task lists.
_HOST_NOTES = (
    ".claude/projects/*",
    ".claude/plans/*",
    ".claude/todos/*",
    ".claude/tasks/*",
    ".claude/teams/*",
    ".claude/agent-memory/*",
    ".codex/memories/*",
    ".gemini/tmp/*",
    ".gemini/GEMINI.md",
    ".qwen/tmp/*",
    ".qwen/projects/*",
    ".qwen/QWEN.md",
    ".grok/sessions/*",
    ".grok/memory/*",
    ".copilot/session-state/*",
    ".cursor/plans/*",
    ".cursor/projects/*",
    ".local/share/opencode/*",
)


def is_scratch_location(path: str, invocation: Invocation) -> bool:
    real = os.path.realpath(path)
    home = os.path.realpath(invocation.home)
    temporary = [os.path.realpath(folder) for folder in (invocation.temporary_folder, *_TEMPORARY_FOLDERS)]
    if _is_inside(real, home):
        if any(wildcard_match(pattern, os.path.relpath(real, home)) for pattern in _HOST_NOTES):
            return True
        # A container's home may lie in /tmp.
        temporary = [folder for folder in temporary if not _is_inside(home, folder)]
    if settings := invocation.environ.get("CLAUDE_CONFIG_DIR"):
        temporary += [os.path.realpath(f"{settings}/{name}") for name in ("projects", "plans")]
    return any(_is_inside(real, folder) for folder in temporary) or worktree.root_of(real) is not None


def _is_inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")
