"""Hooks in git's configuration, which exist since git 2.54 and run whatever core.hooksPath says.

Gemini CLI blanks core.hooksPath for its shell, so no shim runs there. These hooks step in for an agent's command that
overrides that setting, and otherwise do nothing. They cannot replace the shims: an older git ignores them, and they run
before the project's own hook, where the trailers must come after it.
"""

from __future__ import annotations

import re

from guards.core.own_files import MESSAGE_HOOKS
from guards.hosts.launch import Launch
from guards.install import shims
from guards.system.git import Git, split_nul
from guards.system.worktree import WorkTree

MIN_GIT_VERSION = (2, 54)

_PREFIX = "hook.guards-"
_EVENTS = ("prepare-commit-msg", "pre-push", *MESSAGE_HOOKS)  # the first is the commit gate too
_COMMAND = (
    "run_guards() {{ "
    "{is_agent} && git config --show-scope core.hooksPath | grep -q ^command || return 0; "
    '{command} "$@"; '
    "}}; run_guards"
)


def is_supported(git: Git) -> bool:
    return tuple(map(int, re.findall(r"\d+", git.text("version"))[:2])) >= MIN_GIT_VERSION


def is_installed(tree: WorkTree) -> bool:
    """Return whether our hooks are in the configuration, and last, since git runs hooks in that order."""
    wanted = list(_wanted_settings().items())
    return _hook_settings(tree.git, "--local")[-len(wanted) :] == wanted


def has_other_hook(git: Git, event: str) -> bool:
    settings = _hook_settings(git)
    return any(key.endswith(".event") and value == event and not key.startswith(_PREFIX) for key, value in settings)


def install(tree: WorkTree) -> bool:
    """Add the hooks if git supports them, and return whether its configuration changed."""
    if not is_supported(tree.git) or is_installed(tree):
        return False
    uninstall(tree)
    for key, value in _wanted_settings().items():
        tree.git.output("config", "--local", key, value)
    return True


def uninstall(tree: WorkTree) -> bool:
    """Remove the hooks, and return whether git's configuration changed."""
    sections = {key.rpartition(".")[0] for key, _ in _hook_settings(tree.git, "--local") if key.startswith(_PREFIX)}
    for section in sections:
        tree.git.output("config", "--local", "--remove-section", section)
    return bool(sections)


def _wanted_settings() -> dict[str, str]:
    settings = {}
    for event in _EVENTS:
        settings[f"{_PREFIX}{event}.event"] = event
        settings[f"{_PREFIX}{event}.command"] = _COMMAND.format(
            is_agent=f'[ -n "{shims.AGENT_MARKERS}" ]', command=shims.hook_command(Launch(), event)
        )
    return settings


def _hook_settings(git: Git, *scope: str) -> list[tuple[str, str]]:
    rows = split_nul(git.run("config", *scope, "-z", "--get-regexp", r"^hook\.").out)
    return [(key, value) for key, _, value in (row.partition("\n") for row in rows)]
