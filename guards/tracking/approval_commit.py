"""Records a person's approval of commits in an empty commit on their branch, where clones and rebases keep it."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Sequence

from guards.core import approvals, trailers
from guards.core.errors import GuardsError, UsageError
from guards.core.text import escape_controls, join_limited, pluralize
from guards.system import refs
from guards.system.git import Git
from guards.system.worktree import WorkTree
from guards.tracking import commits
from guards.tracking.commits import Commit

_MARKS_PER_LINE = 3
_WIDTH = 72


def resolve_commits(git: Git, names: Sequence[str]) -> list[Commit]:
    """Resolve commits and `A..B` ranges of the current branch, oldest first."""
    ids = list(dict.fromkeys(commit for name in names for commit in _ids(git, name)))
    if not ids:
        raise UsageError(f"{join_limited(names)} holds no commit.")
    if stray := git.text("rev-list", "-1", *ids, "^HEAD", "--"):
        branches = git.text("for-each-ref", "--format=%(refname:short)", f"--contains={stray}").split()
        raise UsageError(
            f"{stray[:10]} is not on this branch, and an approval travels with the branch. "
            f"Switch to one that has it first: {join_limited(branches) or 'there is none'}."
        )
    return commits.log(git, "--no-walk", *ids)[::-1]


def _ids(git: Git, name: str) -> list[str]:
    start, dots, end = name.replace("...", "..").partition("..")
    if not dots:
        return [_resolve(git, name)]
    return git.text("rev-list", _resolve(git, end or "HEAD"), "^" + _resolve(git, start or "HEAD"), "--").split()


def _resolve(git: Git, name: str) -> str:
    found = git.commit_id(name)
    if found is None:
        raise UsageError(f"{name} is not a commit here.")
    return found


def record(tree: WorkTree, approved: Sequence[Commit]) -> str:
    """Add the approval commit and return its id, or "" if there is nothing to approve. No file changes."""
    git = tree.git
    if refs.pending_operation(tree) or tree.has("rebase-merge") or tree.has("rebase-apply"):
        raise GuardsError("git is in the middle of a merge, a pick or a rebase. Finish or abort that first.")
    descriptions = commits.fingerprints(git, commits.own_changes(git, approved))
    marks = list(dict.fromkeys(mark for each in descriptions.values() for mark in approvals.marks(each)))
    if not marks:
        return ""
    head = tree.head()
    signing = ["-S"] if git.is_set("commit.gpgSign") else []  # commit-tree does not read that setting
    message = os.fsencode(_message(approved, marks))
    commit = git.text("commit-tree", *signing, "-p", head, head + "^{tree}", stdin=message)
    git.output("update-ref", "-m", "commit: guards approve", "HEAD", commit, head)
    return commit


def _message(approved: Sequence[Commit], marks: list[str]) -> str:
    lines = [f"Approve {pluralize(len(approved), 'commit')}", ""]
    for commit in approved:
        lines.append(textwrap.shorten(escape_controls(f"{commit.id[:10]} {commit.subject}"), _WIDTH, placeholder="..."))
    lines.append("")
    for start in range(0, len(marks), _MARKS_PER_LINE):
        lines.append(f"{trailers.APPROVED_CHANGE}: {' '.join(marks[start : start + _MARKS_PER_LINE])}")
    return "\n".join(lines) + "\n"
