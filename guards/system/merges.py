"""Compares a merge or a cherry-pick with git's automatic result, so that only manual changes are judged."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property

from guards.core.conflicts import ConflictSide, resolve_to_side
from guards.system import trees
from guards.system.git import Git, join_fields, split_nul
from guards.system.trees import Blob, Delta, MergeResult


class AutoMerge:
    """The tree that git would make of some commits by itself, with its conflicts."""

    def __init__(self, git: Git, head: str, incoming: list[str], is_pick: bool = False) -> None:
        self._git = git
        self._sides = [head, *incoming]
        self._entries: dict[str, dict[str, Blob]] = {}
        self.conflicts: set[str] = set()
        for number, commit in enumerate(incoming, 1):
            merge = trees.cherry_pick(git, head, commit) if is_pick else trees.merge_commits(git, head, commit)
            self.tree = merge.tree
            self.conflicts.update(merge.conflicts)
            if number < len(incoming):
                head = trees.scratch_commit(git, self.tree, [head, commit])

    def _entry(self, revision: str, path: str) -> Blob | None:
        if revision not in self._entries:
            self._entries[revision] = trees.entries(self._git, revision)
        return self._entries[revision].get(path)

    def made(self, path: str, entry: Blob | None) -> bool:
        """Whether `entry` is git's automatic result for the path, or one side of a conflict."""
        if entry == self._entry(self.tree, path):
            return True
        if path not in self.conflicts:
            return False
        return any(entry == self._entry(side, path) for side in self._sides) or self._takes_sides(path, entry)

    def _takes_sides(self, path: str, entry: Blob | None) -> bool:
        if entry is None:
            return False
        return _is_one_side(self._git.blobs([entry.id]).get(entry.id), self.text(path))

    @cached_property
    def _conflicted_texts(self) -> dict[str, bytes]:
        return self._git.blobs(entry.id for path in self.conflicts if (entry := self._entry(self.tree, path)))

    def text(self, path: str) -> bytes:
        """Return a conflicted file with its markers."""
        entry = self._entry(self.tree, path)
        return self._conflicted_texts.get(entry.id, b"") if entry else b""


def _is_one_side(data: bytes | None, conflicted: bytes) -> bool:
    """Whether `data` takes the same side in every conflict, as `-X ours` and `-X theirs` do."""
    return data in (resolve_to_side(conflicted, ConflictSide.OURS), resolve_to_side(conflicted, ConflictSide.THEIRS))


def manual_changes(git: Git, parents: dict[str, list[str]]) -> dict[str, dict[str, Delta]]:
    """Return each merge commit's differences from the automatic merge.

    All merges of two parents share six git processes.
    """
    own = _merge_all(git, {commit: sides for commit, sides in parents.items() if len(sides) == 2})
    found = _diff_all(git, own)
    resolved = [(commit, path) for commit, merge in own.items() for path in merge.conflicts if path in found[commit]]
    for commit, path in list(_resolved_to_one_side(git, resolved, parents, found)):
        del found[commit][path]
    for commit in parents.keys() - own.keys():
        found[commit] = _manual_changes_of(git, commit, parents[commit])
    return found


def _manual_changes_of(git: Git, commit: str, parents: list[str]) -> dict[str, Delta]:
    merge = AutoMerge(git, parents[0], parents[1:])
    changes = trees.diff_trees(git, merge.tree, commit)
    return {path: delta for path, delta in changes.items() if not merge.made(path, delta.after)}


def _merge_all(git: Git, parents: dict[str, list[str]]) -> dict[str, MergeResult]:
    """Merge many pairs in one process. Returns nothing before git 2.39, which has no `--stdin`."""
    if not parents:
        return {}
    options = ("--stdin", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories")
    result = git.run("merge-tree", *options, stdin=join_fields(map(" ".join, parents.values()), "\n"))
    records = os.fsdecode(result.out).split("\0\0")[:-1]
    if result.code or len(records) != len(parents):
        return {}
    found = {}
    for commit, record in zip(parents, records, strict=True):
        _, tree, *conflicts = record.split("\0")
        found[commit] = MergeResult(tree, list(dict.fromkeys(conflicts)))
    return found


def _diff_all(git: Git, own: dict[str, MergeResult]) -> dict[str, dict[str, Delta]]:
    committed = trees.object_ids(git, [commit + "^{tree}" for commit in own])
    pairs = {commit: (merge.tree, committed[commit + "^{tree}"]) for commit, merge in own.items()}
    differing = _diff_tree_pairs(git, {pair for pair in pairs.values() if pair[0] != pair[1]})
    return {commit: dict(differing.get(" ".join(pair), {})) for commit, pair in pairs.items()}


def _diff_tree_pairs(git: Git, pairs: set[tuple[str, str]]) -> dict[str, dict[str, Delta]]:
    """Diff many pairs of trees, keyed by "OLD NEW". Git ends that heading with a newline even under -z."""
    if not pairs:
        return {}
    out = git.output("diff-tree", "--stdin", "-r", *trees.RAW, stdin=join_fields(map(" ".join, pairs), "\n"))
    fields = split_nul(out)
    found: dict[str, dict[str, Delta]] = {}
    current: dict[str, Delta] = {}
    for field, path in zip(fields[::2], fields[1::2], strict=True):
        *headings, facts = field.split("\n")
        if headings:
            current = found.setdefault(headings[-1], {})
        current.update(trees.parse_raw_diff([facts, path]))
    return found


def _resolved_to_one_side(
    git: Git, resolved: list[tuple[str, str]], parents: dict[str, list[str]], changes: dict[str, dict[str, Delta]]
) -> Iterator[tuple[str, str]]:
    """Yield the conflicts, as (commit, path), that were resolved without writing anything new."""
    sides = [(commit, parent) for commit in dict(resolved) for parent in parents[commit]]
    against = dict(zip(sides, trees.diff_commits(git, sides), strict=True))
    blobs = [blob for commit, path in resolved for blob in changes[commit][path]]
    texts = git.blobs(blob.id for blob in blobs if blob and not blob.is_submodule)
    for commit, path in resolved:
        is_a_parents = any(path not in against[commit, parent] for parent in parents[commit])
        if is_a_parents or _takes_sides(changes[commit][path], texts):
            yield commit, path


def _takes_sides(delta: Delta, texts: dict[str, bytes]) -> bool:
    if delta.before is None or delta.after is None:
        return False
    return _is_one_side(texts.get(delta.after.id), texts.get(delta.before.id, b""))
