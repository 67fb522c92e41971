"""Says, without starting git, whether anything that decides on git's hooks has changed since they were checked."""

from __future__ import annotations

import json
from collections.abc import Iterable

from guards.core.own_files import GIT_HOOKS
from guards.system import files, state
from guards.system.hook_scripts import LEGACY_SUFFIX
from guards.system.worktree import WorkTree

_FILE = "/hook-stamps"  # a cache


def are_fresh(tree: WorkTree) -> bool:
    try:
        stored = json.loads(files.read(tree.state + _FILE) or b"")
        return bool(stored["root"] == tree.root and stored["stamps"] == _stamps(stored["stamps"]))
    except state.CORRUPTION_ERRORS:
        return False


def store(tree: WorkTree, folders: list[str]) -> None:
    home = tree.invocation.home
    paths = [f"{tree.common_dir}/config", f"{tree.git_dir}/config.worktree", f"{home}/.gitconfig"]
    paths += [f"{home}/.config/git/config", f"{tree.root}/package.json", f"{tree.root}/.husky"]
    for folder in folders:  # a hook that is written in place leaves its folder's stamp as it is
        paths += [folder, *(f"{folder}/{name}" for name in (*GIT_HOOKS, "commit-msg"))]
        paths += [f"{folder}/{name}{LEGACY_SUFFIX}" for name in ("pre-commit", "pre-push")]
    state.write(tree.state + _FILE, state.dumps({"root": tree.root, "stamps": _stamps(paths)}))


def _stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    return {path: list(files.stamp(path) or ()) for path in paths}
