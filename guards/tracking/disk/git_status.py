"""What `git status` says, from one process."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from guards.system import files
from guards.system.git import Git
from guards.system.trees import Blob

MAX_PATHSPECS = 300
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
    ignored: list[str] = field(default_factory=list)  # a folder ends in a slash
    nested: list[str] = field(default_factory=list)  # untracked repositories, likewise

    @property
    def uncommitted(self) -> list[str]:
        return [*self.tracked, *self.untracked]


def read_status(git: Git, below: Sequence[str] = ()) -> GitStatus:
    """`below` only saves time: the answer may hold other paths too."""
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
    return status


def _add_tracked(status: GitStatus, fields: list[str]) -> None:
    kind, codes, *_, path = fields  # the codes are the index's and the disk's
    status.tracked.append(path)
    if kind != "1":
        return
    if codes[1] == ".":
        status.fully_staged.add(path)
    if codes[0] != "." and (entry := Blob.parse(f"{fields[4]} {fields[7]}")) and not entry.is_submodule:
        status.staged[path] = entry


def lies_in(path: str, tops: Collection[str]) -> bool:
    """Whether the path is one of `tops`, or lies in one. There a folder ends in a slash."""
    return path in tops or any(folder + "/" in tops for folder in files.parents(path))
