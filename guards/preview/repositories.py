"""Finds a project's repositories: this one, its submodules, and the map's `content`."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from guards.core.errors import GuardsError
from guards.core.policy import Policy
from guards.core.wildcards import expand_braces
from guards.preview.changes import Changes
from guards.preview.store import BlobStore, RelatedRepositories, RepositoryVersion
from guards.session import visibility
from guards.system import trees, worktree
from guards.system.git import Git, GitError
from guards.system.worktree import WorkTree
from guards.tracking.policy_lookup import PolicyCache


def covered(tree: WorkTree, policy: Policy | None) -> tuple[list[WorkTree], list[str]]:
    """Return the work trees, `tree` first and each parent before its submodules, and the entries that match none."""
    found = _with_submodules(tree)
    if policy is None or policy.is_nested:  # a content repository that goes by another's map covers only itself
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
    except GitError:  # the preview of this repository names the cause
        return [tree]
    inner = [found for path in links if (found := tree.inner(path))]
    return [tree, *(each for submodule in inner for each in _with_submodules(submodule))]


def _matching_work_trees(tree: WorkTree, pattern: str) -> list[WorkTree]:
    """Expand a `content` entry. In a linked worktree, `../assets` may be beside the main checkout."""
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


def at_head(tree: WorkTree) -> RepositoryVersion:
    store = BlobStore(tree.git, visibility.hidden_in(tree.root, tree.invocation))
    return RepositoryVersion(store, tree.head() or tree.git.empty_tree())


def changes_in(tree: WorkTree, git: Git, old: str, new: str, home: WorkTree | None = None) -> Changes:
    """Return the changes between two commits of a repository, as its project and its `readers` apply to them."""
    is_hidden = visibility.hidden_in(tree.root, tree.invocation)
    return Changes(git, old, new, (), is_hidden, partial(related, tree, home=home))


def related(
    tree: WorkTree, version_of: Callable[[WorkTree], RepositoryVersion] = at_head, home: WorkTree | None = None
) -> RelatedRepositories:
    """Return the project's other repositories. For a content repository, those include the one whose map names it.

    That is `home`, or else the one around it. One that lies beside it cannot be found from here.
    """
    policies = PolicyCache(tree.invocation)
    repo = policies.repo_at_unless_broken(tree.root)
    found, missing = covered(tree, repo.policy if repo else None)
    project = None
    if home and home.root != tree.root:
        project = policies.repo_at_unless_broken(home.root)
    elif repo and repo.policy.is_nested:
        project = policies.repo_at_unless_broken(repo.map_root)
    if project:
        around, missing_around = covered(project.tree, project.policy)
        if any(each.root == tree.root for each in around):
            found, missing = around, missing_around
    others = [each for each in found if each.root != tree.root]
    versions = []
    for other in others:
        with suppress(GuardsError):  # a damaged repository must not stop another's push
            versions.append(version_of(other))
    return RelatedRepositories(versions, is_complete=not missing and len(versions) == len(others))
