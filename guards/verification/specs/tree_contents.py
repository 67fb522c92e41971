"""File digests for the work tree, for a commit, or for the commit that is being made."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from guards.system import files, trees, worktree
from guards.system.git import Git, Variables
from guards.system.trees import Blob, Delta
from guards.system.worktree import WorkTree


class GitEntry(NamedTuple):
    """Git's version of a path whose content on disk may differ."""

    git: Git
    path: str  # in that repository
    blob: Blob | None


class TreeContents:
    """The files on disk, overlaid with `entries`. Paths are relative to the root of `git`."""

    def __init__(self, git: Git, entries: Mapping[str, GitEntry] | None = None) -> None:
        self.git = git
        self._entries = entries or {}
        self._digests: dict[str, str | None] = {}

    @cached_property
    def paths(self) -> list[str]:
        """All paths that git does not ignore. Some may not exist."""
        return list(dict.fromkeys([*every_file(self.git), *self._entries]))

    def contents(self, paths: Iterable[str]) -> dict[str, str]:
        """Return a digest of each of the files that exists."""
        return {path: found for path in paths if (found := self._digest(path))}

    def differing_from_disk(self, paths: Iterable[str]) -> list[str]:
        doubted = sorted(self._entries.keys() & paths)
        return [path for path in doubted if self._digest(path) != _on_disk(f"{self.git.root}/{path}")]

    def _digest(self, path: str) -> str | None:
        if path not in self._digests:
            entry = self._entries.get(path)
            self._digests[path] = _as_checked_out(entry) if entry else _on_disk(f"{self.git.root}/{path}")
        return self._digests[path]


def _on_disk(path: str) -> str | None:
    return files.digest(files.read(path) or b"") if os.path.isfile(path) else None


def _as_checked_out(entry: GitEntry) -> str | None:
    """Digest a blob as git would check it out. Line endings and filters such as LFS change the bytes."""
    git, path, blob = entry
    full = f"{git.root}/{path}"
    if blob is None:
        return None
    if blob.is_link:
        target = git.text("cat-file", "blob", blob.id)
        return _on_disk(os.path.join(os.path.dirname(full), target))
    if os.path.isfile(full) and git.maybe("hash-object", "--", path) == blob.id:
        return _on_disk(full)
    return files.digest(git.run("cat-file", "--filters", f"--path={path}", blob.id).out)


def every_file(git: Git) -> list[str]:
    """List the files that git does not ignore, including those of nested repositories."""
    found = trees.list_files(git)
    nested = [path.rstrip("/") for path in found if path.endswith("/")] + trees.submodules(git)
    for top in nested:
        if inner := _inner(git, top):
            found += [f"{top}/{path}" for path in every_file(inner)]
    return found


def changed_files(git: Git) -> list[str]:
    """List the uncommitted files. All files of a submodule count if its pointer has moved."""
    found = trees.uncommitted(git)
    for top in trees.submodules(git):
        if inner := _inner(git, top):
            paths = every_file(inner) if top in found else changed_files(inner)
            found += [f"{top}/{path}" for path in paths]
    return found


def _inner(git: Git, folder: str) -> Git | None:
    root = f"{git.root}/{folder}"
    return Git(root, git.environ) if worktree.git_dir_at(root) else None


def of_commit(git: Git, commit: str) -> dict[str, GitEntry]:
    """Return the entries in which a commit differs from the disk."""
    deltas = trees.parse_raw_diff(git.names("diff-index", *trees.RAW, commit, "--"))
    held = {path: delta.before for path, delta in deltas.items()}
    return _entries(git, {**_untracked(git, {}), **held})


def of_index(tree: WorkTree, staged: Mapping[str, Delta]) -> dict[str, GitEntry]:
    """Return the entries in which the index differs from the disk.

    `staged` may have files that the command adds later.
    """
    given = tree.invocation.environ.get("GIT_INDEX_FILE")  # under `commit -a` and `commit PATH`
    index = {"GIT_INDEX_FILE": tree.invocation.absolute(given)} if given else {}
    deltas = trees.parse_raw_diff(tree.git.names("diff-files", *trees.RAW, env=index))
    held = _untracked(tree.git, index) | {path: delta.before for path, delta in deltas.items()}
    for path, delta in staged.items():
        if path in held:
            held[path] = delta.after
    return _entries(tree.git, held)


def _untracked(git: Git, index: Variables) -> dict[str, Blob | None]:
    """Return the untracked files, without Python's bytecode."""
    paths = git.names("ls-files", "-z", "--others", "--exclude-standard", env=index)
    return {path: None for path in paths if "__pycache__/" not in path}


def _entries(git: Git, held: Mapping[str, Blob | None]) -> dict[str, GitEntry]:
    found = {}
    for path, blob in held.items():
        if blob is None or not blob.is_submodule:
            found[path] = GitEntry(git, path, blob)
        elif inner := _inner(git, path):
            inside = of_commit(inner, inner.commit_id(blob.id) or inner.empty_tree())
            found |= {f"{path}/{name}": entry for name, entry in inside.items()}
    return found
