"""Finds the changes that a commit is about to hold."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from guards.system import refs, trees
from guards.system.git import Variables, join_fields
from guards.system.merges import AutoMerge
from guards.system.refs import OperationKind
from guards.system.trees import Delta
from guards.system.worktree import WorkTree


def changes(tree: WorkTree, adds: Sequence[str] = (), only_manual_changes: bool = True) -> dict[str, Delta]:
    """Return the staged changes. In a merge or a cherry-pick, only those that differ from git's automatic result."""
    head = tree.head()
    with _index(tree, adds) as index:
        found = _staged_against(tree, head, index)
        operation = refs.pending_operation(tree) if only_manual_changes and head else None
        if operation is None:
            return found
        is_pick = operation.kind is not OperationKind.MERGE
        merge = AutoMerge(tree.git, head, operation.incoming, is_pick)
        beyond = _staged_against(tree, merge.tree, index)
    own = {path: delta for path, delta in beyond.items() if not merge.made(path, delta.after)}
    return {path: delta for path, delta in own.items() if path in found or not is_pick}


def _staged_against(tree: WorkTree, base: str, index: Variables) -> dict[str, Delta]:
    options = ("--cached", "--ita-invisible-in-index", *trees.RAW)
    return trees.parse_raw_diff(tree.git.names("diff-index", *options, base or tree.git.empty_tree(), env=index))


@contextmanager
def _index(tree: WorkTree, adds: Sequence[str]) -> Iterator[Variables]:
    """Give the variables that name the index to read. With `adds`, it is a scratch copy with those files added."""
    invocation = tree.invocation
    if not adds:
        # Under `commit -a` and `commit PATH`, git hands its hooks another index.
        given = invocation.environ.get("GIT_INDEX_FILE")
        yield {"GIT_INDEX_FILE": invocation.absolute(given)} if given else {}
        return
    real = os.path.join(tree.root, tree.git.text("rev-parse", "--git-path", "index"))
    with tempfile.TemporaryDirectory(dir=invocation.temporary_folder) as folder:
        scratch = {"GIT_INDEX_FILE": folder + "/index"}
        if os.path.exists(real):
            shutil.copy2(real, folder + "/index")
        tree.git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=join_fields(adds), env=scratch)
        yield scratch
