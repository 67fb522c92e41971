"""Queries git's trees, index and status."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from guards.system import files
from guards.system.git import Git, GitError, Variables, join_fields, split_nul

RAW = ("--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
_SUBMODULE = 0o160000
_SCRATCH_AUTHOR = {f"GIT_{who}_{what}": "guards" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
_MAX_PATH_ARGUMENTS = 300


class Blob(NamedTuple):
    """A tree entry: a mode and an object id. Callers use None for a path that does not exist."""

    mode: int
    id: str

    @classmethod
    def parse(cls, text: str) -> Blob | None:
        """Parse "MODE ID"."""
        mode, _, name = text.partition(" ")
        return _blob(mode, name)

    def __str__(self) -> str:
        return f"{self.mode:o} {self.id}"

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE

    def with_git_mode(self) -> Blob:
        """Reduce the mode to what git records: the file type and the executable bit."""
        if self.is_link:
            return Blob(0o120000, self.id)
        return Blob(0o100755 if self.mode & stat.S_IXUSR else 0o100644, self.id)


def _blob(mode: str, name: str) -> Blob | None:
    """Return an entry, or None for the all-zero mode by which git marks an absent file."""
    return Blob(int(mode, 8), name) if mode.strip("0") else None


class Delta(NamedTuple):
    before: Blob | None
    after: Blob | None


class MergeResult(NamedTuple):
    tree: str
    conflicts: list[str]


def _path_arguments(paths: Sequence[str] | None) -> list[str]:
    return ["--", *paths] if paths and len(paths) <= _MAX_PATH_ARGUMENTS else []


def entries(git: Git, revision: str, paths: Sequence[str] | None = None) -> dict[str, Blob]:
    """Return a revision's entries for `paths`, or all of them."""
    if not revision or paths == []:
        return {}
    out = git.output("--literal-pathspecs", "ls-tree", "-r", "-z", revision, *_path_arguments(paths))
    return {path: Blob(int(mode, 8), name) for (mode, _, name), path in _rows(out, paths)}


def staged(git: Git, paths: Sequence[str] | None = None, env: Variables | None = None) -> dict[str, Blob]:
    """Return the index's entries for `paths`, or all of them."""
    if paths == []:
        return {}
    out = git.output("--literal-pathspecs", "ls-files", "--stage", "-z", *_path_arguments(paths), env=env)
    return {path: Blob(int(mode, 8), name) for (mode, name, _), path in _rows(out, paths)}


def _rows(out: bytes, paths: Sequence[str] | None) -> Iterator[tuple[list[str], str]]:
    wanted = set(paths or ())
    for row in split_nul(out):
        facts, _, path = row.partition("\t")
        if paths is None or path in wanted:
            yield facts.split(), path


def diff_trees(git: Git, old: str, new: str) -> dict[str, Delta]:
    """Return the changes between two trees. "" stands for the empty tree."""
    return parse_raw_diff(git.names("diff-tree", "-r", *RAW, old or git.empty_tree(), new or git.empty_tree()))


def parse_raw_diff(fields: list[str]) -> dict[str, Delta]:
    """Parse the output of a diff that was given the `RAW` options."""
    return {path: _delta(facts) for facts, path in zip(fields[::2], fields[1::2], strict=True)}


def _delta(facts: str) -> Delta:
    old_mode, new_mode, old, new, _ = facts.removeprefix(":").split()
    return Delta(_blob(old_mode, old), _blob(new_mode, new))


def diff_commits(git: Git, commits: Sequence[tuple[str, str]]) -> list[dict[str, Delta]]:
    """Return the changes of each (commit, base) pair, from one process. A root commit's base is ""."""
    if not commits:
        return []
    lines = join_fields((f"{commit} {base}".rstrip() for commit, base in commits), "\n")
    fields = iter(git.names("diff-tree", "--stdin", "-r", "--root", "--always", *RAW, stdin=lines))
    found: list[dict[str, Delta]] = []
    for field in fields:
        if field.startswith(":"):
            found[-1][next(fields)] = _delta(field)
        else:  # a commit's id heads its changes
            found.append({})
    return found


def object_ids(git: Git, names: Iterable[str]) -> dict[str, str]:
    """Return the id of each revision, or `REVISION:PATH`, that exists."""
    return {name: info.id for name, info in git.object_info(names).items()}


def tracked_among(git: Git, paths: set[str]) -> set[str]:
    """Return the paths that are tracked, or are folders that hold a tracked file."""
    tracked = git.names("--literal-pathspecs", "ls-files", "-z", *_path_arguments(sorted(paths)))
    return paths & {*tracked, *(folder for path in tracked for folder in files.parents(path))}


def deleted(git: Git, head: str) -> list[str]:
    """Return the files of `head` that are missing on disk, except those that a sparse checkout leaves out."""
    if not head:
        return []
    missing = parse_raw_diff(git.names("diff-index", "--diff-filter=D", *RAW, head, "--"))
    return [path for path, delta in missing.items() if delta.before and not delta.before.is_submodule]


def merge_commits(git: Git, ours: str, theirs: str, env: Variables | None = None) -> MergeResult:
    """Merge two commits without touching the work tree."""
    options = ("--write-tree", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories")
    result = git.run("merge-tree", *options, ours, theirs, env=env)
    fields = split_nul(result.out)
    if result.code > 1 or not fields:
        raise GitError(f"git merge-tree (git 2.38 or newer) failed: {os.fsdecode(result.err).strip()[:300]}")
    tree, *conflicts = fields
    return MergeResult(tree, list(dict.fromkeys(filter(None, conflicts))))


def cherry_pick(git: Git, onto: str, commit: str) -> MergeResult:
    """Cherry-pick without touching the work tree. Before git 2.40, merge-tree needs a scratch commit as its base."""
    parent = git.commit_id(commit + "^")
    return merge_commits(git, scratch_commit(git, onto + "^{tree}", [parent] if parent else []), commit)


def scratch_commit(git: Git, tree: str, parents: list[str]) -> str:
    links = [word for parent in parents for word in ("-p", parent)]
    return git.text("commit-tree", "--no-gpg-sign", "-m", "scratch", *links, tree, env=_SCRATCH_AUTHOR)


def uncommitted(git: Git) -> list[str]:
    """Return the staged, changed and untracked paths. A nested repository ends in a slash."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    return list(dict.fromkeys(row[len("XY ") :] for row in git.names("status", *options)))


def list_files(git: Git) -> list[str]:
    """Return every path that is tracked or could be added."""
    return list(dict.fromkeys(git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard")))


def ignored(git: Git) -> list[str]:
    """Return the ignored paths, without entering ignored folders. A folder ends in a slash."""
    return git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def submodules(git: Git) -> list[str]:
    if not os.path.exists(git.root + "/.gitmodules"):
        return []
    return [path for path, entry in staged(git).items() if entry.is_submodule]
