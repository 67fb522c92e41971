"""The result of the analysis: what a command would do, predicted from its text, the files and git's state."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import NamedTuple

UNKNOWN = "\0"  # marks the part of a string that cannot be predicted; no real argument contains a NUL

Spelling = tuple[str, ...]


class WriteKind(StrEnum):
    WRITE = "write"  # creates the file or changes its content or mode, through a final symlink
    REPLACE = "replace"  # puts something new at the name, without following a final symlink
    DELETE = "delete"  # removes the name, without following a final symlink


WRITE = WriteKind.WRITE
REPLACE = WriteKind.REPLACE
DELETE = WriteKind.DELETE


@dataclass(eq=False)
class Command:
    """One run of a program or a builtin. A wrapper and the program that it starts are one command each."""

    argv: list[str]  # argv[0] is "guards" for every way to start Guards
    cwd: str | None
    opaque: bool  # it may write files that `Effects.writes` does not list
    # What command patterns are matched against: its own argv, and those of the runners and tasks that started it.
    spellings: tuple[Spelling, ...] = ()
    writes_nothing: bool = False  # `--version`, `--check`, a dry run: it cannot be the cause of a change
    is_builtin: bool = False


class CleanCommand(NamedTuple):
    """A `git clean` command line, split where `-e` options can be inserted to keep files."""

    start: str
    end: str
    pattern_prefix: str  # `!` under `-X`, where a pattern selects files instead of keeping them


@dataclass
class Write:
    """A write to one path. The path is absolute, and symlinks that exist on disk are left for the caller to resolve."""

    path: str
    kind: WriteKind
    why: str  # for people: "redirection >", "sed -i"
    by: Command | None = None  # None when the shell itself writes, as for a redirection outside a task
    _: KW_ONLY
    # An existing directory: the write stands for each file in it, placed under `path`.
    # It equals `path` for `rm -r`, and is the source for `cp -r`.
    tree: str | None = None
    text: str | None = None  # what is written, where that is literal
    appends: bool = False
    discards: bool = False  # it puts back what HEAD has
    clean_command: CleanCommand | None = None  # the `git clean` that deletes it


class Staging(NamedTuple):
    """One step that stages or unstages paths. `paths` is a function, so that git is asked only if needed."""

    is_taken: bool
    paths: Callable[[], list[str]]


class GitCommit(NamedTuple):
    """A git command that makes a commit. It is judged beforehand where git's hooks will not run."""

    cwd: str
    verb: str  # commit, merge, revert, cherry-pick, rebase, pull, am, history
    steps: list[Staging]

    def contents(self) -> dict[str, bool]:
        """Map absolute paths to True if the commit takes them from the work tree, or False if they are unstaged."""
        return {path: step.is_taken for step in self.steps for path in step.paths()}


class GitRun(NamedTuple):
    """A git command, with aliases and `-C` resolved. `cwd` is None if its repository is not known."""

    cwd: str | None
    verb: str
    arguments: tuple[str, ...]  # a word may hold UNKNOWN


class GitPush(NamedTuple):
    """A `git push` that is not a dry run."""

    cwd: str | None
    arguments: tuple[str, ...] | None  # those after `push`; None if one of them is not known


class LossScope(StrEnum):
    """What a command destroys at the paths of a `Loss`."""

    FILES = "files"  # a version in the index survives, as with `rm`
    FILES_AND_INDEX = "files and index"
    TRACKED_FILES = "tracked files"  # a submodule is reset, and keeps its untracked files and its commits


class Loss(NamedTuple):
    """Content that a command destroys. These are candidates: git may have a copy of all of them."""

    cwd: str
    why: str  # for people: "git reset --hard"
    paths: tuple[str, ...] = ()  # absolute, of files or folders; a submodule or a nested clone is its folder
    stashes: tuple[str, ...] = ()  # commit ids
    staged: tuple[str, ...] = ()  # absolute paths whose version in the index is in neither HEAD nor the work tree
    unignored: tuple[str, ...] = ()  # like `paths`, but ignored until the command itself drops their ignore rule
    scope: LossScope = LossScope.FILES


class TreeRemoval(NamedTuple):
    """A recursive deletion, whether or not the path exists."""

    path: str  # absolute
    keeps_folder: bool = False  # only its content goes


class EvasionAttempt(NamedTuple):
    """A visible attempt to bypass Guards."""

    what: str  # "git commit --no-verify skips the commit gate"
    cwd: str | None
    raises_role: bool = False  # refused even for an admin


@dataclass
class Effects:
    """Everything that one command line would do."""

    writes: list[Write] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)  # absolute paths of the files that it names and shows or loads
    commands: list[Command] = field(default_factory=list)
    commits: list[GitCommit] = field(default_factory=list)
    git_runs: list[GitRun] = field(default_factory=list)
    git_pushes: list[GitPush] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    tree_removals: list[TreeRemoval] = field(default_factory=list)
    listed_folders: set[str] = field(default_factory=set)  # by a glob, `find`, `ls` and the like
    evasions: list[EvasionAttempt] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)  # where programs run, and the paths given to an opaque one
    background: bool = False  # something may outlive the call: `&` with no `wait`, setsid, a daemon flag
    hidden_writes: bool = False  # a target could not be worked out, as in `> "$UNSET"`
    # The prediction rests on an assumption: a branch not taken, a missing file, or a value from the environment.
    needs_after_check: bool = False
    has_unread_script: bool = False  # it runs a script file that `script_files` would read in a second analysis
    is_powershell: bool = False
    invokes_push: bool = False  # a dry run counts too
    moves_history: bool = False  # git itself changes files, as with switch, pull or stash

    @property
    def opaque(self) -> bool:
        """Whether the command may write files that `writes` does not list."""
        return self.hidden_writes or any(command.opaque for command in self.commands)

    @property
    def read_only(self) -> bool:
        """Whether the command certainly changes nothing, so that the after-check can be skipped."""
        return not (
            self.writes
            or self.commits
            or self.invokes_push
            or self.moves_history
            or self.opaque
            or self.needs_after_check
        )
