"""Compares each repository with its remote. It changes nothing but remote-tracking refs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from guards.checkpoints import ranges
from guards.core.entries import DocumentKind
from guards.core.errors import GuardsError
from guards.preview import repositories
from guards.preview.changes import Changes
from guards.preview.model import CommitSet, PushPreview, RepositoryPreview, SyncState
from guards.system import remotes, subprocesses, trees
from guards.system.git import Git
from guards.system.worktree import WorkTree
from guards.tracking import commits
from guards.tracking.commits import Commit
from guards.tracking.policy_lookup import PolicyCache
from guards.verification.specs import results

_MAX_PARALLEL_REPOSITORIES = 12


@dataclass(frozen=True)
class PreviewOptions:
    fetch: bool = True
    timeout: float = 30
    with_views: bool = False
    max_described: int | None = None  # files of each side that get details


def build(
    tree: WorkTree, options: PreviewOptions, progress: Callable[[int, int], None] = lambda done, total: None
) -> PushPreview:
    repo = PolicyCache(tree.invocation).of_tree(tree)
    found, missing = repositories.covered(tree, repo.policy if repo else None)
    with subprocesses.workers(_MAX_PARALLEL_REPOSITORIES) as pool:
        tasks = [pool.submit(_preview_repository, each, tree, options) for each in found]
        progress(0, len(tasks))
        for done, _ in enumerate(as_completed(tasks), 1):
            progress(done, len(tasks))
    absent = [
        RepositoryPreview(name, notes=["`content` names it, but there is no repository there."]) for name in missing
    ]
    return PushPreview([task.result() for task in tasks] + absent)


def _preview_repository(tree: WorkTree, home: WorkTree, options: PreviewOptions) -> RepositoryPreview:
    found = RepositoryPreview(os.path.relpath(tree.root, home.root), tree.root)
    git = tree.git
    try:
        found.branch = (git.maybe("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/") or None
        found.head = tree.head()
        with ThreadPoolExecutor(1) as pool:  # git scans the work tree while the remote answers
            uncommitted = pool.submit(trees.uncommitted, git)
            try:
                remote = _fetched_remote(git, found, options)
            finally:
                found.uncommitted = [each for each in uncommitted.result() if not each.endswith("/")]
        _compare(tree, home, found, remote, options)
    except GuardsError as error:
        found.state = SyncState.UNKNOWN
        found.notes.append(str(error))
    return found


def _fetched_remote(git: Git, found: RepositoryPreview, options: PreviewOptions) -> remotes.Remote:
    """Return the remote that the branch is pushed to, after fetching from it if the options say so."""
    remote = remotes.push_remote(git, found.branch)
    if remote is None:
        raise GuardsError("It has no remote. Add one with `git remote add origin URL`.")
    found.remote = remote.name
    found.url = remote.url
    failure = remotes.fetch(git, remote, found.branch, options.timeout) if options.fetch else ""
    if failure:
        raise GuardsError(
            f"{remote.name} cannot be reached: {failure.splitlines()[0]}\n`--no-fetch` compares with its "
            "last known state."
        )
    return remote


def _compare(
    tree: WorkTree, home: WorkTree, found: RepositoryPreview, remote: remotes.Remote, options: PreviewOptions
) -> None:
    git = tree.git
    other = _remote_commit(git, found, remote)
    ours = _outgoing(git, found, remote, other)
    theirs = [] if _is_new(found) else commits.only_in(git, other, found.head)
    if ours or theirs:
        base = _merge_base(git, found, other)
        if ours:
            outgoing = repositories.changes_in(tree, git, base, found.head, home)
            found.outgoing = _commit_set(git, ours, outgoing, options)
            outgoing.check_references()
        if theirs:
            found.incoming = _commit_set(git, theirs, repositories.changes_in(tree, git, base, other, home), options)
    found.state = _state(found)
    if found.state is SyncState.DIVERGED:
        found.conflicts = _conflicts(tree, f"{remote.name}/{found.target}" if found.remote_head else other)
    if ours:
        _check_policy(tree, found, remote, other)


def _remote_commit(git: Git, found: RepositoryPreview, remote: remotes.Remote) -> str:
    """Return the remote's commit to compare with, or "", and note where the branch would be pushed."""
    default = git.default_branch(remote.name)
    if found.branch:
        found.target = remote.target(found.branch, default)
        found.remote_head = git.commit_id(remote.tracking(found.target)) or ""
    else:
        found.notes.append("HEAD is detached, so it is compared with the remote's default branch and is not pushed.")
    if found.remote_head or not default:
        return found.remote_head
    return git.commit_id(default) or ""


def _outgoing(git: Git, found: RepositoryPreview, remote: remotes.Remote, other: str) -> list[Commit]:
    """Return the commits to push. A detached head has none if any branch of the remote contains it."""
    if not found.branch and not commits.unsent(git, found.head, remote.name):
        return []
    return commits.only_in(git, found.head, other)


def _is_new(found: RepositoryPreview) -> bool:
    return bool(found.branch and found.head and not found.remote_head)


def _state(found: RepositoryPreview) -> SyncState:
    if _is_new(found):
        return SyncState.NEW
    if found.outgoing.commits and found.incoming.commits:
        return SyncState.DIVERGED
    if found.outgoing.commits:
        return SyncState.AHEAD
    if found.incoming.commits:
        return SyncState.BEHIND
    return SyncState.SYNCED


def _merge_base(git: Git, found: RepositoryPreview, other: str) -> str:
    base = git.maybe("merge-base", found.head, other) if found.head and other else ""
    if base is None and git.is_shallow():
        raise GuardsError("This clone is too shallow to compare with the remote. Run `git fetch --unshallow`.")
    if base is None:
        found.notes.append("The histories are unrelated: they share no commit.")
    return base or ""


def _commit_set(git: Git, own_commits: list[Commit], changes: Changes, options: PreviewOptions) -> CommitSet:
    writers = commits.writers_by_path(git, own_commits)
    for file in changes.files:
        file.writers = writers.get(file.path, [])
    changes.describe(options.max_described, options.with_views)
    return CommitSet(own_commits, changes.files)


def _conflicts(tree: WorkTree, theirs: str) -> list[str]:
    """Return the paths that a merge would leave in conflict. The trial merge writes to a scratch folder.

    `theirs` is a branch's name where possible, because git puts it into the paths of some conflicts.
    """
    with tempfile.TemporaryDirectory() as scratch:
        os.mkdir(f"{scratch}/info")
        with open(f"{scratch}/info/alternates", "wb") as file:
            file.write(os.fsencode(tree.common_dir + "/objects\n"))
        return sorted(trees.merge_commits(tree.git, "HEAD", theirs, {"GIT_OBJECT_DIRECTORY": scratch})[1])


def _check_policy(tree: WorkTree, found: RepositoryPreview, remote: remotes.Remote, base: str) -> None:
    policies = PolicyCache(tree.invocation)
    unsent = commits.unsent(tree.git, found.head, remote.name)
    found.violations = list(ranges.judge_push(policies, tree, base, unsent).violations)
    if repo := policies.of_tree(tree):
        names = repo.policy.bound_names(sorted(found.outgoing.paths), DocumentKind.SPEC)
        found.specs = results.outcomes_at(repo, names, found.head)
