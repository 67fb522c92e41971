"""Tells, without starting git, whether any file that affects git's hooks has changed since they were checked."""

from __future__ import annotations

import json
from collections.abc import Iterable

from guards.system import files, state
from guards.system.worktree import WorkTree

_CACHE_FILE = "/hook-stamps"


def are_fresh(tree: WorkTree) -> bool:
    try:
        stored = json.loads(files.read(tree.state + _CACHE_FILE) or b"")
        is_same_setup = stored["work_tree"] == tree.root and set(global_config_files(tree)) <= set(stored["stamps"])
        return bool(is_same_setup and stored["stamps"] == _stamps(stored["stamps"]))
    except state.CORRUPTION_ERRORS:
        return False


def store(tree: WorkTree, paths: Iterable[str]) -> None:
    state.write(tree.state + _CACHE_FILE, state.dumps({"work_tree": tree.root, "stamps": _stamps(paths)}))


def global_config_files(tree: WorkTree) -> list[str]:
    """List git's configuration files outside the repository, which depend on the caller's environment."""
    environ = tree.invocation.environ
    home = tree.invocation.home
    return [
        environ.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig",
        (environ.get("XDG_CONFIG_HOME") or f"{home}/.config") + "/git/config",
        environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
    ]


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    return {path: list(files.stamp(path) or ()) for path in paths}
