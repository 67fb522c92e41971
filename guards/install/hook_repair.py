"""Installs, repairs and removes Guards' git hooks. It writes only in the git directory."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from guards.core.errors import GuardsError
from guards.core.own_files import GIT_HOOKS
from guards.core.text import as_arguments
from guards.install import config_hooks, hook_stamps, hooks_path, runners
from guards.install.git_hooks import ShimInstaller
from guards.install.hook_status import HookStatus, record_path
from guards.system import hook_scripts, state
from guards.system.worktree import WorkTree
from guards.tracking import breaches
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.tracker import Tracker

LOCK_TIMEOUT_SECONDS = 3.0

_IS_REMOVED = "is_removed"
_RUNNER_SETTINGS = ("package.json", ".husky", hooks_path.PRE_COMMIT_CONFIG)


@contextmanager
def _locked_record(tree: WorkTree) -> Iterator[dict[str, Any]]:
    with (
        state.locked(tree.shared_state + "/hooks.lock", LOCK_TIMEOUT_SECONDS),
        state.update_tables(record_path(tree), "originals", "git") as record,
    ):
        yield record["git"]


def install(tree: WorkTree) -> ShimInstaller:
    installer = ShimInstaller(tree)
    with _locked_record(tree) as record:
        installer.remove_old_folder(record.get("local"))
        installer.install()
        if config_hooks.install(tree):
            installer.changed.append(Path(tree.common_dir, "config"))
        _start_reflog(tree)
        record.clear()
        record[_IS_REMOVED] = False
        hook_stamps.store(tree, [*_settings_files(tree), *installer.hook_files(), f"{tree.git_dir}/logs"])
    return installer


def uninstall(tree: WorkTree) -> ShimInstaller:
    installer = ShimInstaller(tree)
    with _locked_record(tree) as record:
        installer.remove_old_folder(record.get("local"))
        installer.uninstall()
        if config_hooks.uninstall(tree):
            installer.changed.append(Path(tree.common_dir, "config"))
        record.clear()
        record[_IS_REMOVED] = True
    return installer


def repair(repo: GuardedRepo) -> HookStatus:
    """Make git's hooks run Guards again, unless a person has uninstalled them."""
    tree = repo.tree
    is_removed = state.read_tables(record_path(tree), "git")["git"].get(_IS_REMOVED)
    was_installed = os.path.exists(record_path(tree)) and not is_removed
    if not was_installed and (repo.policy.is_nested or is_removed):
        with suppress(OSError):
            hook_stamps.store(tree, _settings_files(tree))
        return _status(tree)
    breached = [path for path in breaches.find_open(Tracker(tree)) if path.startswith((".git/hooks/", ".git/config"))]
    if breached:  # a repair would leave the agent's script running in place of the project's hook
        fix_command = f"guards restore {as_arguments(breached)}"
        return replace(_status(tree), repair_error="an agent has changed them", fix_command=fix_command)
    try:
        notes = tuple(install(tree).notes)
    except (OSError, GuardsError) as error:
        return replace(_status(tree), repair_error=f"they cannot be repaired from here ({error})")
    cause = "the environment sets core.hooksPath"  # nothing else overrides Guards' setting
    return replace(_status(tree), repair_error=cause, is_newly_installed=not was_installed, notes=notes)


def _start_reflog(tree: WorkTree) -> None:
    """Create HEAD's reflog, by which Guards tells a commit that skipped the hooks from a pull or a switch.

    With core.logAllRefUpdates off, git creates no reflog, but still appends to one that exists.
    """
    if not tree.has("reftable"):
        if not tree.has("logs/HEAD"):
            state.make_folder(f"{tree.git_dir}/logs")
            state.write(f"{tree.git_dir}/logs/HEAD", b"")
    elif tree.git.run("reflog", "exists", "HEAD").code and (head := tree.head()):
        tree.git.run("update-ref", "--create-reflog", "-m", "reset: guards starts the reflog", "HEAD", head, head)


def _status(tree: WorkTree) -> HookStatus:
    folder = hook_scripts.hooks_dir(tree)
    missing = tuple(name for name in GIT_HOOKS if runners.find_shim(tree, folder, name) is None)
    if folder != tree.common_dir + "/hooks" and not hooks_path.is_replaced_in_place(tree):
        return HookStatus(missing)  # no runner overrides the included setting, or writes to Guards' own folder
    return HookStatus(missing, runners.conflicting_runners(Path(tree.root)))


def _settings_files(tree: WorkTree) -> list[str]:
    """List the files that decide where git looks for hooks, also those that do not exist yet."""
    paths = [f"{tree.common_dir}/config", f"{tree.git_dir}/config.worktree"]
    paths += [*hook_stamps.global_config_files(tree), *_included_files(tree)]
    # A dotfiles manager links these, and a link's stamp does not change with its target.
    paths += [os.path.realpath(path) for path in paths]
    # A newer git has hooks in its configuration.
    git_program = shutil.which("git", path=tree.invocation.environ.get("PATH")) or "git"
    return [*paths, git_program, *(f"{tree.root}/{name}" for name in _RUNNER_SETTINGS)]


def _included_files(tree: WorkTree) -> Iterator[str]:
    """Yield each file that git has read settings from, each that it may include, and what decides on that."""
    fields = tree.git.names("config", "-z", "--list", "--show-origin")
    for origin, setting in zip(fields[::2], fields[1::2], strict=True):
        source = os.path.join(tree.root, origin.removeprefix("file:"))
        key, _, value = setting.partition("\n")
        if origin.startswith("file:"):
            yield source
        if key.startswith(("include.", "includeif.")):
            target = tree.invocation.home + value[1:] if value.startswith("~/") else value
            yield os.path.join(os.path.dirname(source), target)
        if key.startswith("includeif.onbranch:"):
            yield from (f"{tree.git_dir}/HEAD", f"{tree.git_dir}/reftable/tables.list")
