"""Reads stashes, copies those that are about to be dropped, and restores them."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.system import trees
from guards.system.git import Git, Variables, join_fields
from guards.system.trees import Blob, Delta
from guards.tracking.calls import DroppedStash
from guards.tracking.edit_log import EditLog
from guards.tracking.edits import Edit, FileVersion, git_entry
from guards.tracking.store import ContentStore


class Stash(NamedTuple):
    work: dict[str, Delta]  # against its base, untracked files included
    staged: dict[str, Delta]


class StashReader:
    """Reads any number of stashes with two git processes."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._read: dict[str, Stash] = {}

    def read(self, names: Iterable[str]) -> dict[str, Stash]:
        wanted = list(dict.fromkeys(names))
        if unread := [name for name in wanted if name not in self._read]:
            self._load(unread)
        return {name: self._read[name] for name in wanted}

    def deltas(self, names: Iterable[str], path: str) -> list[Delta]:
        """Return what each of the stashes does to the path."""
        return [stash.work[path] for stash in self.read(names).values() if path in stash.work]

    def any_holds(self, names: Iterable[str], path: str, entry: Blob | None) -> bool:
        return any(_id_of(delta.after) == _id_of(entry) for delta in self.deltas(names, path))

    def _load(self, names: list[str]) -> None:
        """Read the stashes. A stash's parents are its base, its index and, if it has any, its untracked files."""
        self._read |= {name: Stash({}, {}) for name in names}
        pairs = []
        targets = []
        for line in self._git.text("rev-list", "--no-walk", "--parents", "--ignore-missing", *names).splitlines():
            name, base, index, *untracked = line.split()
            stash = self._read[name]
            pairs += [(name, base), (index, base), *((root, "") for root in untracked)]
            targets += [stash.work, stash.staged, *(stash.work for _ in untracked)]
        for target, changes in zip(targets, trees.diff_commits(self._git, pairs), strict=True):
            target.update(changes)


def _id_of(blob: Blob | None) -> str:
    return blob.id if blob else ""


def chain_of_stashed(log: EditLog, path: str, delta: Delta) -> list[Edit]:
    """Return the edits that made what a stash holds of a file."""
    return log.chain_to(path, FileVersion.from_git(delta.after), delta.before)


def list_stashes(git: Git) -> dict[str, str]:
    """Return the message of each stash, by its id."""
    lines = (git.maybe("stash", "list", "--format=%H %gs") or "").splitlines()
    return {name: message for name, _, message in (line.partition(" ") for line in lines)}


def copy_stashes(store: ContentStore, names: list[str]) -> dict[str, DroppedStash]:
    """Store what the stashes hold, since git prunes a dropped one in the end."""
    git = store.tree.git
    messages = list_stashes(git) if names else {}
    found = {}
    for name, stash in StashReader(git).read(names).items():
        held = {path: after for path, (_, after) in stash.work.items() if not (after and after.is_submodule)}
        store.copy_from_git(entry.id for entry in held.values() if entry)
        message = messages.get(name) or git.text("log", "-1", "--no-show-signature", "--format=%s", name)
        found[name] = DroppedStash(message, {path: FileVersion.from_git(held[path]) for path in held})
    return found


def put_back(store: ContentStore, name: str, stash: DroppedStash) -> None:
    """Restore a dropped stash: the same commit if git still has it, or else a new one of its files on HEAD."""
    git = store.tree.git
    is_whole = git.run("rev-list", "--objects", "--quiet", name, f"^{name}^").code == 0
    commit = name if is_whole else _rebuild_stash(store, stash)
    git.output("stash", "store", "--quiet", "--message", stash.message, commit)


def _rebuild_stash(store: ContentStore, stash: DroppedStash) -> str:
    git = store.tree.git
    head = git.commit_id("HEAD")
    if head is None:
        raise GuardsError("a stash needs a commit to stand on")
    for version in filter(None, stash.files.values()):
        store.copy_to_git(version)
    with tempfile.TemporaryDirectory(dir=store.tree.invocation.temporary_folder) as folder:
        env: Variables = {"GIT_INDEX_FILE": folder + "/index"}
        no_split_index = ("-c", "core.splitIndex=false")
        git.output(*no_split_index, "read-tree", head, env=env)
        rows = [store.index_row(path, git_entry(version)) for path, version in stash.files.items()]
        git.output(*no_split_index, "update-index", "-z", "--index-info", stdin=join_fields(rows), env=env)
        tree = git.text("write-tree", env=env)
    index = trees.scratch_commit(git, head + "^{tree}", [head])
    return trees.scratch_commit(git, tree, [head, index])
