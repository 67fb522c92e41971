"""Keeps git's hooks leading to Guards. It writes only in the git directory."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from guards.core.errors import GuardsError
from guards.core.own_files import GIT_HOOKS
from guards.core.text import as_arguments
from guards.install import hook_stamps, runners
from guards.install.condition import Condition, record_path
from guards.install.git_hooks import GitHooks
from guards.system import hook_scripts, state
from guards.system.worktree import WorkTree
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo

_IS_REMOVED = "is_removed"
_PATIENCE = 3.0  # seconds, for the lock


@contextmanager
def _recorded(tree: WorkTree) -> Iterator[dict[str, Any]]:
    with (
        state.locked(tree.shared_state + "/hooks.lock", _PATIENCE),
        state.update_tables(record_path(tree), "originals", "git") as record,
    ):
        yield record["git"]


def wire(tree: WorkTree) -> GitHooks:
    hooks = GitHooks(tree)
    with _recorded(tree) as known:
        hooks.wire(known.get("local"))
        known.clear()
        known[_IS_REMOVED] = False
        hook_stamps.store(tree, list(map(str, hooks.folders)))
    return hooks


def unwire(tree: WorkTree) -> GitHooks:
    hooks = GitHooks(tree)
    with _recorded(tree) as known:
        hooks.unwire(known.get("local"))
        known.clear()
        known[_IS_REMOVED] = True
    return hooks


def is_installed(tree: WorkTree) -> bool:
    return os.path.exists(record_path(tree)) and not _is_removed(tree)


def _is_removed(tree: WorkTree) -> bool:
    return bool(state.read_tables(record_path(tree), "git")["git"].get(_IS_REMOVED))


def mend(guarded: GuardedRepo) -> Condition:
    tree = guarded.tree
    was_installed = is_installed(tree)
    if not was_installed and (guarded.policy.prefix or _is_removed(tree)):
        with suppress(OSError):
            hook_stamps.store(tree, [])
        return _condition(tree)
    breached = [path for path in Ledger(tree).breaches if path.startswith((".git/hooks/", ".git/config"))]
    if breached:  # a repair would leave the agent's script running in place of the project's hook
        remedy = f"guards restore {as_arguments(breached)}"
        return replace(_condition(tree), cause="an agent has changed them", remedy=remedy)
    try:
        notes = tuple(wire(tree).notes)
    except (OSError, GuardsError) as error:
        return replace(_condition(tree), cause=f"they cannot be repaired from here ({error})")
    cause = "the environment sets core.hooksPath"  # nothing else outranks Guards' setting
    return replace(_condition(tree), cause=cause, is_first_wired=not was_installed, notes=notes)


def _condition(tree: WorkTree) -> Condition:
    folder = hook_scripts.hooks_dir(tree)
    unreached = tuple(name for name in GIT_HOOKS if runners.reached_shim(tree, folder, name) is None)
    if folder != tree.common_dir + "/hooks":  # runners leave Guards' own folder alone
        return Condition(unreached)
    return Condition(unreached, displaced_by=runners.displacing(Path(tree.root)))
