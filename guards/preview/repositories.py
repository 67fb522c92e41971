"""Which repositories a preview covers: this one, its submodules, and the map's `content`."""

from __future__ import annotations

import glob
import os

from guards.core.policy import Policy
from guards.core.wildcards import expand_braces
from guards.system import git, trees, worktree
from guards.system.worktree import WorkTree


def covered(tree: WorkTree, policy: Policy | None) -> tuple[list[WorkTree], list[str]]:
    """The work trees, `tree` first and each parent before its submodules; and the entries that name none."""
    found = _with_submodules(tree)
    if policy is None or policy.prefix:  # a content repository that goes by another's map covers only itself
        return found, []
    missing = []
    for pattern in policy.content:
        named = _matching_work_trees(tree, pattern)
        if not named:
            missing.append(pattern)
        for other in named:
            found += _with_submodules(other)
    return list({each.root: each for each in found}.values()), missing


def _with_submodules(tree: WorkTree) -> list[WorkTree]:
    try:
        links = trees.submodules(tree.git)
    except git.GitError:  # the preview of this repository names the cause
        return [tree]
    inner = [found for path in links if (found := tree.inner(path))]
    return [tree, *(each for submodule in inner for each in _with_submodules(submodule))]


def _matching_work_trees(tree: WorkTree, pattern: str) -> list[WorkTree]:
    """In a linked worktree, `../assets` may mean the folder beside the main checkout."""
    pattern = tree.invocation.with_home(pattern)
    spellings = [pattern, *expand_braces(pattern)]
    if pattern.startswith("/"):  # elsewhere in the map, a leading slash means the top of the repository
        spellings.append(pattern.lstrip("/"))
    for base in dict.fromkeys([tree.root, tree.common_dir.removesuffix("/.git")]):
        paths = [path for each in spellings for path in [each, *sorted(glob.glob(each, root_dir=base))]]
        places = dict.fromkeys(os.path.realpath(os.path.join(base, path)) for path in paths)
        if found := [each for place in places if (each := worktree.at(place, tree.invocation))]:
            return found
    return []
