"""Reads HEAD, the stashes and any unfinished operation. It asks git, since a reftable has no files to read."""

from __future__ import annotations

import os
from enum import StrEnum
from typing import NamedTuple

from guards.system import files, trees
from guards.system.git import Git
from guards.system.worktree import WorkTree

_MAX_STASHES = 20
_MAX_REFLOG_ENTRIES = 2000
_MARK_LINES = 3
_COMMIT_LABELS = ("commit:", "commit (amend):", "commit (initial):", "revert:", "am:")
_OTHER_LABELS = ("checkout:", "reset:", "merge", "commit (", "pull", "rebase", "cherry-pick:", "clone:", "Branch:")
_COMMIT_DELAY_SECONDS = 2  # between making a commit and moving HEAD to it
_AUTOSTASH_FILES = ("rebase-merge/autostash", "rebase-apply/autostash")
_REBASE_FOLDERS = ("rebase-merge", "rebase-apply")


class OperationKind(StrEnum):
    MERGE = "MERGE_HEAD"
    PICK = "CHERRY_PICK_HEAD"
    REBASE = "REBASE_HEAD"


class PendingOperation(NamedTuple):
    """A merge or a cherry-pick that has stopped or is about to commit."""

    kind: OperationKind
    incoming: list[str]


class RefState(NamedTuple):
    """Git's state at one moment."""

    stamp: str = ""  # while this stays the same, so does the rest
    head: str = ""
    stashes: tuple[str, ...] = ()  # newest first, with those that a merge or a rebase has made by itself
    reflog_mark: tuple[str, ...] = ()  # the newest lines of HEAD's reflog
    is_merging: bool = False


class ReflogEntry(NamedTuple):
    """A line of HEAD's reflog."""

    old: str
    new: str
    why: str
    time: int


def read_state(tree: WorkTree, last: RefState) -> RefState:
    """Return git's current state. Starts no process if nothing has changed since `last`."""
    now = stamp(tree)
    if now == last.stamp:
        return last
    ids = trees.object_ids(tree.git, ["HEAD", "refs/stash", "MERGE_AUTOSTASH", OperationKind.PICK])
    return RefState(
        stamp=now,
        head=ids.get("HEAD", ""),
        stashes=_stashes(tree, ids),
        reflog_mark=tuple(_reflog(tree.git, _MARK_LINES)),
        is_merging=OperationKind.PICK in ids or any(map(tree.has, (OperationKind.MERGE, *_REBASE_FOLDERS))),
    )


def stamp(tree: WorkTree) -> str:
    """Return a hash of the metadata of every file that git touches when it changes a `RefState`."""
    head = os.fsdecode(files.read(tree.git_dir + "/HEAD") or b"").strip()
    shared = (head.removeprefix("ref: "), "packed-refs", "refs/stash", "logs/refs/stash", "reftable/tables.list")
    own = ("logs/HEAD", "reftable/tables.list", "MERGE_AUTOSTASH", OperationKind.MERGE, OperationKind.PICK)
    paths = [f"{tree.common_dir}/{name}" for name in shared]
    paths += [f"{tree.git_dir}/{name}" for name in (*own, *_REBASE_FOLDERS)]
    stamps = [(path, files.stamp(path)) for path in paths if os.access(path, os.F_OK)]
    return files.digest(ascii((head, stamps)).encode())


def _stashes(tree: WorkTree, ids: dict[str, str]) -> tuple[str, ...]:
    found = [name for file in _AUTOSTASH_FILES for name in _words(tree, file)]
    if "MERGE_AUTOSTASH" in ids:
        found.append(ids["MERGE_AUTOSTASH"])
    if "refs/stash" in ids:
        found += (tree.git.maybe("rev-list", "--walk-reflogs", f"-{_MAX_STASHES}", "refs/stash", "--") or "").split()
    return tuple(found)


def _words(tree: WorkTree, name: str) -> list[str]:
    return os.fsdecode(files.read(f"{tree.git_dir}/{name}") or b"").split()


def _reflog(git: Git, count: int) -> list[str]:
    options = ("--walk-reflogs", f"-{count}", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    listing = git.maybe("log", *options, "HEAD", "--")
    return listing.split("\n") if listing else []


def reflog_since(git: Git, earlier: RefState) -> list[ReflogEntry]:
    """Return HEAD's moves since an earlier state, oldest first."""
    lines = _reflog(git, _MAX_REFLOG_ENTRIES)
    ids = [line.partition(" ")[0] for line in lines] + [""]
    count = _lines_since(lines, ids, earlier)
    moves = []
    for number, line in enumerate(lines[:count]):
        _, selector, why = line.split(" ", 2)  # the selector is HEAD@{SECONDS}
        moves.append(ReflogEntry(ids[number + 1], ids[number], why, int(selector.partition("{")[2].rstrip("}"))))
    return moves[::-1]


def new_commits(git: Git, moves: list[ReflogEntry]) -> list[ReflogEntry]:
    """Return the moves in which somebody made a commit, as opposed to switching, merging, picking or rebasing.

    Jujutsu gives all its moves one label, and GIT_REFLOG_ACTION replaces git's own. Such a move counts if its commit
    was made at that moment, on top of the old HEAD or in its place, and was not fetched.
    """
    return [
        move
        for move in moves
        if move.why.startswith(_COMMIT_LABELS) or (not move.why.startswith(_OTHER_LABELS) and _is_new_commit(git, move))
    ]


def _is_new_commit(git: Git, move: ReflogEntry) -> bool:
    if move.old in ("", move.new):
        return False
    options = ("-1", "--parents", "--no-merges", f"--max-age={move.time - _COMMIT_DELAY_SECONDS}")
    commit, *parents = (git.maybe("rev-list", *options, move.new, "--not", "--remotes", "--") or "").split(" ")
    if commit != move.new:
        return False
    return parents in ([move.old], (git.maybe("rev-parse", f"{move.old}^@") or "").split())


def _lines_since(lines: list[str], ids: list[str], earlier: RefState) -> int:
    mark = list(earlier.reflog_mark)
    for number in range(len(lines)):
        if mark and lines[number : number + _MARK_LINES] == mark:
            return number
        if mark and lines[number:] == mark:
            return number
    # The mark has expired, or there was none.
    return ids.index(earlier.head) if earlier.head in ids else len(lines)


def pending_operation(tree: WorkTree) -> PendingOperation | None:
    if incoming := _words(tree, OperationKind.MERGE):  # it can name several commits, so it is a file in every format
        return PendingOperation(OperationKind.MERGE, incoming)
    ids = trees.object_ids(tree.git, [OperationKind.PICK, OperationKind.REBASE])
    if OperationKind.PICK in ids:
        return PendingOperation(OperationKind.PICK, [ids[OperationKind.PICK]])
    # Git leaves REBASE_HEAD behind after a rebase.
    if OperationKind.REBASE in ids and any(map(tree.has, _REBASE_FOLDERS)) and not is_stopped_to_edit(tree):
        return PendingOperation(OperationKind.REBASE, [ids[OperationKind.REBASE]])
    return None


def last_rebase_step(tree: WorkTree) -> list[str]:
    """Return the words of the step that an interactive rebase has reached, without options."""
    done = os.fsdecode(files.read(tree.git_dir + "/rebase-merge/done") or b"").strip().split("\n")
    return [word for word in done[-1].split() if not word.startswith("-")]


def is_stopped_to_edit(tree: WorkTree) -> bool:
    """Whether a rebase waits at an `edit` step, where commits are made as usual."""
    return tree.has("rebase-merge/amend") and last_rebase_step(tree)[:1] in (["edit"], ["e"])


def current_branch(git: Git) -> str:
    """Return the branch that HEAD is on, or "" if it is detached."""
    return (git.maybe("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")
