"""What `git status` says, plus the edits that it hides in files marked `skip-worktree` or `assume-unchanged`."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from guards.system import files
from guards.system.git import Git
from guards.system.trees import Blob
from guards.tracking.disk.contents import MAX_FILE_BYTES

MAX_PATHSPECS = 300
MAX_FLAGGED_FILES = 300  # `core.ignoreStat` marks every file
_OPTIONS = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules=all")
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10}
_BRANCH = "# branch.head "


@dataclass
class GitStatus:
    branch: str = ""  # "" if HEAD is detached
    tracked: list[str] = field(default_factory=list)  # those that differ from HEAD, on disk or in the index
    untracked: list[str] = field(default_factory=list)
    staged: dict[str, Blob] = field(default_factory=dict)  # the index's entries that differ from HEAD
    fully_staged: set[str] = field(default_factory=set)  # the index holds just what is on disk
    conflicts: dict[str, list[str]] = field(default_factory=dict)  # with the blobs of the base and both sides
    ignored: list[str] = field(default_factory=list)  # a folder ends in a slash
    nested: list[str] = field(default_factory=list)  # untracked repositories, likewise

    @property
    def uncommitted(self) -> list[str]:
        return [*self.tracked, *self.untracked]


def read_status(git: Git, below: Sequence[str] = (), flagged: dict[str, str] | None = None) -> GitStatus:
    """Ask git. `below` only saves time: the answer may hold other paths too. `flagged` is as from `flagged_files`."""
    pathspecs = below if len(below) <= MAX_PATHSPECS else ()
    command = ("--literal-pathspecs", "status", *_OPTIONS, "--untracked-files=all", "--ignored=matching")
    status = GitStatus()
    for row in git.names(*command, "--", *pathspecs):
        if row[0] == "?":
            if not files.is_temporary(row[2:]):
                (status.nested if row[-1] == "/" else status.untracked).append(row[2:])
        elif row[0] == "!":
            status.ignored.append(row[2:])
        elif row[0] in _FIELDS_BEFORE_PATH:
            _add_tracked(status, row.split(" ", _FIELDS_BEFORE_PATH[row[0]]))
        elif row.startswith(_BRANCH) and row != _BRANCH + "(detached)":
            status.branch = row.removeprefix(_BRANCH)
    hidden = _edited(git, flagged_files(git, pathspecs) if flagged is None else flagged)
    status.tracked += [path for path in hidden if path not in status.tracked]
    status.fully_staged.difference_update(hidden)
    return status


def flagged_files(git: Git, pathspecs: Sequence[str] = ()) -> dict[str, str]:
    """Return the index's blob for each file that is marked `skip-worktree` or `assume-unchanged`, and is on disk."""
    found: dict[str, str] = {}
    for row in git.names("--literal-pathspecs", "ls-files", "-z", "-v", "--stage", "--", *pathspecs):
        if row[0] in "Ssh" and len(found) < MAX_FLAGGED_FILES:
            facts, _, path = row.partition("\t")
            _, mode, blob, _ = facts.split()
            if mode.startswith("100") and os.path.isfile(f"{git.root}/{path}"):
                found[path] = blob
    return found


def _edited(git: Git, blobs: dict[str, str]) -> list[str]:
    """Return the files whose content is not the given blob."""
    paths = [path for path in blobs if (stamp := files.stamp(f"{git.root}/{path}")) and stamp.size <= MAX_FILE_BYTES]
    on_disk = (git.maybe("hash-object", "--", *paths) or "").split() if paths else []
    return [path for path, blob in zip(paths, on_disk, strict=False) if blob != blobs[path]]


def _add_tracked(status: GitStatus, fields: list[str]) -> None:
    kind, codes, *_, path = fields  # the codes are the index's and the disk's
    status.tracked.append(path)
    if kind == "u":
        status.conflicts[path] = fields[7:10]
        return
    if codes[1] == ".":
        status.fully_staged.add(path)
    if codes[0] != "." and (entry := Blob.parse(f"{fields[4]} {fields[7]}")) and not entry.is_submodule:
        status.staged[path] = entry


def is_under(path: str, tops: Collection[str]) -> bool:
    """Whether the path is one of `tops`, or lies in one. There a folder ends in a slash."""
    return path in tops or any(folder + "/" in tops for folder in files.parents(path))
