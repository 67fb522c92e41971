"""Sends exactly what a preview showed."""

from __future__ import annotations

import os
from dataclasses import dataclass

from guards.core.errors import RED, REFUSED, UNCHECKED
from guards.core.text import shell_quote
from guards.preview.model import PushPreview, RepositoryPreview, SyncState
from guards.system import remotes
from guards.system.git import Git
from guards.system.gitpython import GitPython
from guards.system.invocation import Invocation

_PUSH_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class PushBlocker:
    """A reason to push nothing, or nothing more."""

    exit_code: int
    text: str


def _git(repository: RepositoryPreview, invocation: Invocation) -> Git:
    return GitPython(repository.root, invocation.environ)


def push_order(preview: PushPreview) -> list[RepositoryPreview]:
    """Return the repositories to push, each submodule before the parent whose commits point into it."""
    found = [each for each in preview.repositories if each.branch and each.state in (SyncState.AHEAD, SyncState.NEW)]
    return sorted(found, key=lambda each: each.root.count("/"), reverse=True)


def find_blockers(preview: PushPreview, invocation: Invocation) -> list[PushBlocker]:
    found = []
    for each in preview.repositories:
        if blocker := _state_blocker(each):
            found.append(blocker)
        for path in _unpushed_submodules(preview, each, invocation):
            found.append(PushBlocker(RED, f"{each.path}: it points at a commit of {path} that would not be pushed."))
    return found


def _state_blocker(repository: RepositoryPreview) -> PushBlocker | None:
    path = repository.path
    if repository.exit_code == REFUSED:
        return PushBlocker(REFUSED, f"{path}: the map refuses its commits.")
    if repository.state is SyncState.UNKNOWN:
        return PushBlocker(UNCHECKED, f"{path}: it could not be compared with its remote.")
    if not repository.branch and repository.outgoing.commits:
        return PushBlocker(RED, f"{path}: its commits are on no branch. Put them on one with `git switch -c NAME`.")
    if repository.state is SyncState.DIVERGED:
        return PushBlocker(RED, f"{path}: the remote has commits that are not here. Pull them first.")
    return None


def _unpushed_submodules(preview: PushPreview, parent: RepositoryPreview, invocation: Invocation) -> list[str]:
    inner = {each.root: each for each in preview.repositories if each.remote}
    found = []
    for file in parent.outgoing.files:
        if file.modes[1] == "160000" and (submodule := inner.get(f"{parent.root}/{file.path}")):
            known = [f"--remotes={submodule.remote}"]
            if submodule.branch:
                known.append(submodule.head)
            if _git(submodule, invocation).maybe("rev-list", "-1", file.new, "--not", *known) != "":
                found.append(file.path)
    return found


def send(repository: RepositoryPreview, invocation: Invocation, dry_run: bool = False) -> str:
    """Push, and return why it failed or "". The lease makes git refuse if the remote has moved since the preview."""
    git = _git(repository, invocation)
    ref = f"refs/heads/{repository.target}"
    remote = repository.remote or ""
    options = [f"--force-with-lease={ref}:{repository.remote_head}", "--no-follow-tags", "--recurse-submodules=no"]
    if dry_run:
        options.append("--dry-run")
    failure = remotes.run_without_prompts(
        git, _PUSH_TIMEOUT_SECONDS, "push", *options, "--", remote, f"{repository.head}:{ref}"
    )
    if "(stale info)" in failure:
        return "the remote has moved since the preview"
    if not failure and not dry_run and repository.state is SyncState.NEW:
        git.run("config", f"branch.{repository.branch}.remote", remote)
        git.run("config", f"branch.{repository.branch}.merge", ref)
    return failure


def undo_command(repository: RepositoryPreview, invocation: Invocation) -> str:
    """Return a command that takes the push back, unless somebody has pushed on top of it."""
    ref = f"refs/heads/{repository.target}"
    words = [
        "git",
        "-C",
        os.path.relpath(repository.root, invocation.cwd),
        "push",
        f"--force-with-lease={ref}:{repository.head}",
    ]
    return " ".join(map(shell_quote, [*words, repository.remote or "", f"{repository.remote_head}:{ref}"]))
