"""Tells a change to git's hooks that switches Guards off from one by Guards itself or by a hook manager.

After the second kind, Guards takes its place in front of the manager's hooks again.
"""

from __future__ import annotations

import os
from contextlib import suppress

from guards.core.own_files import GIT_HOOKS
from guards.system import files, hook_scripts
from guards.system.hook_scripts import DISPLACED_SUFFIX, INCLUDED_CONFIG, LEGACY_SUFFIX, SIMPLE_GIT_HOOKS, read_script
from guards.system.worktree import WorkTree


def disables_nothing(tree: WorkTree, path: str) -> bool:
    """Whether a changed hook or git setting leaves Guards working, as the repository is now."""
    if not path.startswith((".git/hooks/", ".git/config")):
        return False
    in_use = hook_scripts.hooks_dir(tree)
    folder, name = os.path.split(tree.absolute(path))
    if path.startswith(".git/config") or name == INCLUDED_CONFIG:
        return _holds_project_hooks(tree, in_use)
    if folder != in_use or name.removesuffix(LEGACY_SUFFIX) not in GIT_HOOKS:
        return True
    if not os.path.lexists(f"{folder}/{name}"):
        return name.endswith(LEGACY_SUFFIX) or _is_managed_by_simple_git_hooks(folder)
    return _is_expected_hook(tree, folder, name)


def _holds_project_hooks(tree: WorkTree, folder: str) -> bool:
    main = tree.main_checkout() or tree
    is_inside = folder.startswith((tree.root + "/", main.root + "/", tree.common_dir + "/"))
    return is_inside and bool(_hooks_in(folder))


def _hooks_in(folder: str) -> list[str]:
    with suppress(OSError):
        paths = [f"{folder}/{name}" for name in os.listdir(folder) if "-" in name and "." not in name]
        return [path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)]
    return []


def _is_managed_by_simple_git_hooks(folder: str) -> bool:
    """Whether simple-git-hooks manages the folder. It removes every hook that its configuration does not name."""
    return any(SIMPLE_GIT_HOOKS in read_script(path) for path in _hooks_in(folder))


def _is_expected_hook(tree: WorkTree, folder: str, name: str) -> bool:
    path = f"{folder}/{name}"
    text = read_script(path)
    if not text or not os.access(path, os.X_OK):
        return False
    if hook_scripts.is_shim(text):
        return hook_scripts.checksum_matches(files.read(path) or b"")
    is_as_before = text == read_script(f"{folder}{DISPLACED_SUFFIX}/{name.removesuffix(LEGACY_SUFFIX)}")
    return is_as_before or hook_scripts.is_generated(text) or _is_committed(tree, path)


def _is_committed(tree: WorkTree, path: str) -> bool:
    """Whether HEAD holds the same content, as when a set-up script copies or links the project's hooks."""
    content = tree.git.maybe("hash-object", "--no-filters", "--", path)
    return bool(content) and f" {content}\t" in (tree.git.maybe("ls-tree", "-r", "HEAD") or "")
