"""Applies the default branch's map to a branch that is older than the map."""

from __future__ import annotations

import os
from dataclasses import replace

from guards.core.own_files import MAP
from guards.policy import map_cache
from guards.system import files, refs, trees
from guards.system.worktree import WorkTree

_LOCAL_DEFAULTS = ("refs/heads/main", "refs/heads/master", "refs/heads/trunk")


def is_current(tree: WorkTree, copy: map_cache.CachedMap) -> bool:
    return bool(copy.branch) and copy.is_fresh(tree) and copy.refs_stamp == _stamp(tree, copy.branch)


def map_of(tree: WorkTree) -> map_cache.CachedMap | None:
    """Return the default branch's map, or None if this branch deleted its own or Guards never ran in this clone."""
    if not os.path.isdir(tree.shared_state):
        return None
    candidates = [*filter(None, [tree.git.default_branch()]), *_LOCAL_DEFAULTS]
    holding = trees.object_ids(tree.git, ["HEAD", *(f"{ref}:{MAP}" for ref in ("HEAD", *candidates))])
    branch = next((ref for ref in candidates if f"{ref}:{MAP}" in holding), None)
    if branch is None or f"HEAD:{MAP}" in holding:
        return None
    if "HEAD" in holding and tree.git.text("rev-list", "-1", "HEAD", "--not", branch, "--", MAP):
        return None
    stamp = _stamp(tree, branch)
    copy = map_cache.compile_from_commit(tree, branch)
    if copy is None:
        return None
    # Its specs and rule packs are not on disk here.
    policy = replace(copy.policy, documents=())
    return copy._replace(policy=policy, data={**copy.data, "documents": []}, branch=branch, refs_stamp=stamp)


def _stamp(tree: WorkTree, branch: str) -> str:
    return f"{refs.stamp(tree)} {files.stamp(f'{tree.common_dir}/{branch}')}"
