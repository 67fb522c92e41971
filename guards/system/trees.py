"""What git's trees and its index hold."""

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
_MOST_ARGUMENTS = 300


class Blob(NamedTuple):
    """What stands at a path: a mode, and git's id for the content. None stands for a path with nothing at it."""

    mode: int
    id: str

    @classmethod
    def parse(cls, text: str) -> Blob | None:
        """From "MODE ID"."""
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
        """Of a mode, git records only the kind and the executable bit."""
        if self.is_link:
            return Blob(0o120000, self.id)
        return Blob(0o100755 if self.mode & stat.S_IXUSR else 0o100644, self.id)


def _blob(mode: str, name: str) -> Blob | None:
    """Git gives a mode of zeros where there is nothing."""
    return Blob(int(mode, 8), name) if mode.strip("0") else None


class Delta(NamedTuple):
    before: Blob | None
    after: Blob | None


class MergeResult(NamedTuple):
    tree: str
    conflicts: list[str]


def _limited(paths: Sequence[str] | None) -> list[str]:
    return ["--", *paths] if paths and len(paths) <= _MOST_ARGUMENTS else []


def entries(git: Git, revision: str, paths: Sequence[str] | None = None) -> dict[str, Blob]:
    """The entries of `paths`, or of all."""
    if not revision or paths == []:
        return {}
    out = git.output("--literal-pathspecs", "ls-tree", "-r", "-z", revision, *_limited(paths))
    return {path: Blob(int(mode, 8), name) for (mode, _, name), path in _rows(out, paths)}


def staged(git: Git, paths: Sequence[str] | None = None, env: Variables | None = None) -> dict[str, Blob]:
    if paths == []:
        return {}
    out = git.output("--literal-pathspecs", "ls-files", "--stage", "-z", *_limited(paths), env=env)
    return {path: Blob(int(mode, 8), name) for (mode, name, _), path in _rows(out, paths)}


def _rows(out: bytes, paths: Sequence[str] | None) -> Iterator[tuple[list[str], str]]:
    wanted = set(paths or ())
    for row in split_nul(out):
        facts, _, path = row.partition("\t")
        if paths is None or path in wanted:
            yield facts.split(), path


def diff_trees(git: Git, old: str, new: str) -> dict[str, Delta]:
    """Between two trees. "" stands for the empty one."""
    return parse_raw_diff(git.names("diff-tree", "-r", *RAW, old or git.empty_tree(), new or git.empty_tree()))


def parse_raw_diff(fields: list[str]) -> dict[str, Delta]:
    """Reads the output of a diff that was given RAW."""
    return {path: _delta(facts) for facts, path in zip(fields[::2], fields[1::2], strict=True)}


def _delta(facts: str) -> Delta:
    old_mode, new_mode, old, new, _ = facts.removeprefix(":").split()
    return Delta(_blob(old_mode, old), _blob(new_mode, new))


def diff_commits(git: Git, commits: Sequence[tuple[str, str]]) -> list[dict[str, Delta]]:
    """For each pair of a commit and the one to compare it with ("" for a root), from one process."""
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


def small_blobs(git: Git, ids: Iterable[str], largest: int) -> dict[str, bytes]:
    return git.blobs(ids, largest)


def tracked_among(git: Git, paths: set[str]) -> set[str]:
    """Those that are tracked, or are folders that hold a tracked file."""
    tracked = git.names("--literal-pathspecs", "ls-files", "-z", *_limited(sorted(paths)))
    return paths & {*tracked, *(folder for path in tracked for folder in files.parents(path))}


def deleted(git: Git, head: str) -> list[str]:
    """The files of `head` that are missing on disk. Those that a sparse checkout leaves out are not."""
    if not head:
        return []
    missing = parse_raw_diff(git.names("diff-index", "--diff-filter=D", *RAW, head, "--"))
    return [path for path, delta in missing.items() if delta.before and not delta.before.is_submodule]


def merge_commits(git: Git, ours: str, theirs: str, env: Variables | None = None) -> MergeResult:
    """What git itself makes of two commits."""
    options = ("--write-tree", "--name-only", "--no-messages", "-z", "--allow-unrelated-histories")
    result = git.run("merge-tree", *options, ours, theirs, env=env)
    fields = split_nul(result.out)
    if result.code > 1 or not fields:
        raise GitError(f"git merge-tree (git 2.38 or newer) failed: {os.fsdecode(result.err).strip()[:300]}")
    tree, *conflicts = fields
    return MergeResult(tree, list(dict.fromkeys(filter(None, conflicts))))


def cherry_pick(git: Git, onto: str, commit: str) -> MergeResult:
    """Like `merged`, for a cherry-pick. Before git 2.40 merge-tree takes no base, so a scratch commit supplies it."""
    parent = git.commit_id(commit + "^")
    return merge_commits(git, scratch_commit(git, onto + "^{tree}", [parent] if parent else []), commit)


def scratch_commit(git: Git, tree: str, parents: list[str]) -> str:
    links = [word for parent in parents for word in ("-p", parent)]
    return git.text("commit-tree", "--no-gpg-sign", "-m", "scratch", *links, tree, env=_SCRATCH_AUTHOR)


def uncommitted(git: Git) -> list[str]:
    """Staged, changed and untracked paths. A nested repository ends in a slash."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
    return list(dict.fromkeys(row[len("XY ") :] for row in git.names("status", *options)))


def list_files(git: Git) -> list[str]:
    """Every path that is tracked or could be added."""
    return list(dict.fromkeys(git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard")))


def ignored(git: Git) -> list[str]:
    """The top of what is ignored. A folder ends in a slash."""
    return git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def submodules(git: Git) -> list[str]:
    if not os.path.exists(git.root + "/.gitmodules"):
        return []
    return [path for path, entry in staged(git).items() if entry.is_submodule]
