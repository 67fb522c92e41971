"""The actions that checkpoints collect and `decide` judges: what somebody does, or is about to do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from guards.core import roles
from guards.core.command_match import matches_whole
from guards.core.entries import MapLocation

Argv = tuple[str, ...]


class Program(NamedTuple):
    """A program that a shell command runs. With no spelling, it is one that could not be worked out."""

    spellings: tuple[Argv, ...] = ()  # as it was typed, then without its wrappers
    writes_nothing: bool = False  # for its version, its help or a dry run

    def is_one_of(self, patterns: Sequence[str]) -> bool:
        return any(matches_whole(pattern, argv) for pattern in patterns for argv in self.spellings)


class Texts(NamedTuple):
    """A file's content before and after a change."""

    before: str
    after: str


class LargeTexts(NamedTuple):
    """The versions of a file that is too large to hold. Each function yields the lines, or raises FileTooLargeError."""

    before: Callable[[], Iterator[str]]
    after: Callable[[], Iterator[str]]


class WriterStep(NamedTuple):
    """One writer's part of a file that several have changed in turn."""

    writers: tuple[str, ...]
    texts: Texts


@dataclass(frozen=True)
class Change:
    """A file is written or deleted."""

    path: str
    writers: tuple[str, ...]
    is_new: bool = False  # not yet on the default branch
    is_granted: bool = False  # a person has opened the path
    written_by: tuple[Program, ...] = ()  # a command shows that each of these writes it
    suspects: tuple[Program, ...] = ()  # no command shows the write, and any of these may have made it
    is_rewrite: bool = False  # the file was there, and still is
    is_formatting_only: bool = False  # only its layout has changed
    discards_own_work: bool = False  # it only throws away what its writer had not committed
    texts: Texts | LargeTexts | None = None  # where they are known, and a rule reads them

    # Only at commit:
    is_recorded: bool = False  # the edit log knew its writers before the commit began
    breach_by: str = ""  # the role of an open breach
    steps: tuple[WriterStep, ...] = ()

    @property
    def agents(self) -> list[str]:
        return [writer for writer in self.writers if writer not in roles.RESERVED]


class FileRead(NamedTuple):
    """A tool or a command would show a file's content to the model."""

    role: str
    path: str
    is_granted: bool = False  # a person has opened the path
    key_names: tuple[str, ...] = ()  # of an env file
    next_step: str = ""  # how to get the rest of the output without this file


class ToolUse(NamedTuple):
    """A tool call as a whole."""

    role: str
    tool: str
    is_mcp: bool = False
    programs: tuple[Program, ...] = ()
    paths: tuple[str, ...] = ()


class OutsideWrite(NamedTuple):
    """A write outside every guarded repository."""

    role: str
    path: str
    is_scratch_location: bool = False  # another repository, a temporary folder or the host's own notes
    instead: str = ""  # a folder that the role has been given to write in


class Evasion(NamedTuple):
    """A visible attempt to bypass Guards."""

    role: str
    what: str
    raises_role: bool = False


class Disaster(NamedTuple):
    """A command recursively deletes a folder that no agent may delete, under any map."""

    role: str
    folder: str
    description: str  # "the home folder"


class UncheckedOperation(NamedTuple):
    """A commit or a push that neither git's hooks nor the hook before the call can judge."""

    role: str
    why: str
    next_step: str


class Delegation(NamedTuple):
    """An agent starts a subagent."""

    role: str
    agent: str  # as the caller spelled it


class PersonOnlyCommand(NamedTuple):
    """An agent runs a command that needs a person's approval, such as `guards allow`."""

    role: str
    argv: Argv


class Acceptance(NamedTuple):
    """Somebody runs `guards accept`."""

    role: str
    path: str


class Uninstall(NamedTuple):
    """Somebody runs `guards uninstall`."""

    role: str


class DroppedCommit(NamedTuple):
    label: str
    role: str
    is_by_pusher: bool  # by its author's address
    is_kept: bool = False  # the commits that take its place hold what it changed


class HistoryRewrite(NamedTuple):
    """A push removes commits from the remote. `commits` is None if they could not be fetched."""

    pushers: tuple[str, ...]
    branch: str
    commits: tuple[DroppedCommit, ...] | None
    is_default_branch: bool = False


class BranchUse(NamedTuple):
    """A commit or a push to a branch."""

    role: str
    branch: str
    verb: str  # commit or push
    is_approved: bool = False  # the person was asked before the call


class Discard(NamedTuple):
    """A command throws away uncommitted work that is not its session's own."""

    role: str
    paths: tuple[str, ...]
    why: str  # "git reset --hard"


class SweepingCommit(NamedTuple):
    """A commit takes another running session's uncommitted files without naming them."""

    role: str
    paths: tuple[str, ...]
    own_paths: tuple[str, ...]  # as the agent would type them
    paths_to_add: tuple[str, ...]  # those of them that exist; `git add` fails on one that `git rm` has removed
    options: tuple[str, ...]  # those of `git commit` that still apply


class SpecState(Enum):
    MISSING = auto()
    NEVER_RUN = auto()
    STALE = auto()
    UNKNOWN_REVISION = auto()  # it ran on a stand with no `revision`
    RED = auto()
    DISPUTED = auto()  # a rig fails only where its oracle and its published answers disagree
    UNVERIFIED = auto()


class UnmetSpec(NamedTuple):
    """A required spec or rig is not green."""

    role: str
    name: str
    state: SpecState
    location: MapLocation  # where it is required
    reason: str = ""  # of its result
    stand: str = ""  # the stand that it needs
    left_out: tuple[str, ...] = ()  # its files that differ between the work tree and what is committed or pushed
    kind: str = "spec"  # or "rig"


AgentAction = (
    Change
    | FileRead
    | BranchUse
    | Discard
    | SweepingCommit
    | UnmetSpec
    | ToolUse
    | OutsideWrite
    | Evasion
    | Disaster
    | UncheckedOperation
    | Delegation
    | PersonOnlyCommand
    | Acceptance
    | Uninstall
    | HistoryRewrite
)
