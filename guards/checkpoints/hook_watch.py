"""Decides when git's hooks are checked and repaired."""

from __future__ import annotations

import os
import re

from guards.core.text import join_limited
from guards.install import hook_stamps
from guards.install.hook_status import HookStatus, record_path
from guards.session.session import Session
from guards.shell.effects import Command
from guards.system.hook_scripts import read_script
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INSTALL_VERBS = ("install", "i", "ci", "add", "prepare")
_INSTALL_WITHOUT_VERB = ("husky", "simple-git-hooks", "yarn")
# The scripts of package.json that an install runs. Lefthook is recognised by its name.
_HOOK_SETUP_SCRIPT = r'"(?:prepare|(?:pre|post)?install)"\s*:.*(?<!left)hook'


def repair(repo: GuardedRepo) -> HookStatus:
    from guards.install import hook_repair  # with the installer's editors, which an ordinary call does not need

    return hook_repair.repair(repo)


def repair_at_session_start(session: Session) -> str:
    """Repair git's hooks at a session's start, and return what to tell the agent and the person."""
    repo = session.current_repo
    if repo is None or repo.policy.is_nested or not session.origin.capabilities.runs_git_hooks:
        return ""
    return _describe(repair(repo))


def repair_around_call(session: Session, repo: GuardedRepo) -> None:
    """Repair the hooks if they may have changed: a script may commit at any time, and runners overwrite the shims.

    A first install happens only where the session works, not in a repository whose path a command merely names.
    """
    if hook_stamps.are_fresh(repo.tree):
        return
    own_clones = [each.tree.common_dir for each in (session.current_repo, session.home_repo) if each]
    if repo.tree.common_dir in own_clones or os.path.exists(record_path(repo.tree)):
        repair(repo)


def repair_in_git_hook(policies: PolicyCache) -> None:
    """Repair the hooks where they were installed, unless this is a Guards that pre-commit has fetched for itself."""
    invocation = policies.invocation
    repo = policies.repo_at_unless_broken(invocation.cwd)
    if repo is None or invocation.is_probe or invocation.environ.get("PRE_COMMIT"):
        return
    if os.path.exists(record_path(repo.tree)) and not hook_stamps.are_fresh(repo.tree):
        repair(repo)


def _describe(status: HookStatus) -> str:
    """Return what to tell the agent and the person at a session's start, or ""."""
    if status.missing and status.repair_error:
        return f"Guards: {status.problem}, so agents cannot commit or push here. Run `{status.fix_command}`."
    if status.missing:
        return (
            f"Guards: git's hooks ({join_limited(status.missing)}) do not run Guards here, so commits get no trailers "
            f"and a script's commits are not checked. Run `{status.fix_command}`."
        )
    if status.is_newly_installed:
        return "Guards has added its git hooks to this clone. `guards uninstall` takes them out."
    return "\n".join(f"Guards: {note}" for note in status.notes)


def replaces_shims(command: Command, status: HookStatus, root: str) -> bool:
    """Return whether the command installs a hook runner over the shims, too late for a repair before git runs."""
    program = os.path.basename(command.argv[0])
    if not status.conflicting_runners or not _is_install(program, command.argv[1:]):
        return False
    if program not in _PACKAGE_MANAGERS:
        return program in status.conflicting_runners
    pattern = "|".join([_HOOK_SETUP_SCRIPT, *(rf"\b{name}\b" for name in status.conflicting_runners)])
    packages = [read_script(f"{folder}/package.json") for folder in {root, command.cwd or root}]
    return any(re.search(pattern, package, re.IGNORECASE) for package in packages)


def _is_install(program: str, arguments: list[str]) -> bool:
    if not arguments:
        return program in _INSTALL_WITHOUT_VERB
    return program == "husky" or any(word in _INSTALL_VERBS for word in arguments[:2])
