"""Detects commands that disable or bypass git's hooks."""

from __future__ import annotations

import os

from guards.parsing.options import Options, word_at
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell, Stream
from guards.system.worktree import root_of

_HOOKS_PATH = "core.hookspath"
_HOOKS_PATH_MESSAGE = "core.hooksPath points git away from the commit gate"


def record(shell: Shell, global_options: Options, verb: str, options: Options, runs_hooks: bool) -> None:
    if runs_hooks:
        _before_hooks(shell, global_options, verb, options)
    elif verb == "commit-tree":
        shell.record_evasion("`git commit-tree` makes a commit past the commit gate")
    elif verb == "send-pack" and not options.has("-n --dry-run"):
        shell.record_evasion("`git send-pack` pushes past the pre-push hook")
    elif verb == "config":
        _configure(shell, options)


def _before_hooks(shell: Shell, global_options: Options, verb: str, options: Options) -> None:
    shell.record_hooks_run()
    settings = global_options.values("-c --config-env")
    if shell.has_moved_hooks or any(each.lower().startswith(_HOOKS_PATH) for each in settings):
        shell.record_evasion(_HOOKS_PATH_MESSAGE)
    if options.has("--no-verify") or (verb == "commit" and options.has("-n")):
        shell.record_evasion(f"`git {verb} --no-verify` (or -n) skips the hooks")


def _configure(shell: Shell, options: Options) -> None:
    words = options.operands
    if _only_reads(options):
        return
    is_unset = options.has("--unset --unset-all") or options.operand(0) == "unset"
    if is_unset or len(words) > 1 or options.has("-e --edit --remove-section"):
        shell.effects.moves_history = True  # have the after-check look at the wiring
    keys = [word.lower() for word in words]
    if _HOOKS_PATH not in keys or options.has("-f --file"):
        return
    if is_unset:
        shell.record_evasion(_HOOKS_PATH_MESSAGE)
    elif keys[-1] != _HOOKS_PATH:
        _move_hooks(shell, words[keys.index(_HOOKS_PATH) + 1])


def _move_hooks(shell: Shell, folder: str) -> None:
    """Record a new core.hooksPath. Projects set it on every install, so only an empty folder is a bypass."""
    shell.has_moved_hooks = True
    if _holds_no_hooks(shell, folder):
        shell.record_evasion(_HOOKS_PATH_MESSAGE)


def _holds_no_hooks(shell: Shell, folder: str) -> bool:
    if not folder or folder.startswith("/dev/"):
        return True
    if UNKNOWN in folder or shell.cwd is None or shell.has_unknown_files:
        return False
    folder = shell.expand_home(folder)
    path = shell.path(os.path.join(root_of(shell.cwd) or shell.cwd, folder))  # hooks run at the top
    return path is not None and not shell.disk.listdir(path)


def _only_reads(options: Options) -> bool:
    return options.has("--get --get-all --get-regexp -l --list") or options.operand(0) in ("get", "list")


def run_hook_tool(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    """Handle Guards itself and the hook managers, which can remove the hooks."""
    shell.mark_opaque()
    verb = word_at(arguments, 0) if {"--help", "-h"}.isdisjoint(arguments) else ""
    if verb == "uninstall":
        shell.record_evasion(f"`{name} uninstall` takes the hooks out")
    if name == "guards":
        shell.record_hooks_run()
        if verb == "hook" and word_at(arguments, 1) != "pre-commit":
            shell.record_evasion("`guards hook` is for hosts and git, and writes the guard's state")
