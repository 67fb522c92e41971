"""What a shell command would do, as far as its text, the files and git's state tell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Staging = tuple[bool, Callable[[], list[str]]]  # does it add to the commit, or take out? and which paths

UNKNOWN = "\0"  # stands in a value for what cannot be worked out; no real argument holds it

WRITE = "write"  # creates the file or changes its content or mode, through a final symlink
REPLACE = "replace"  # puts something new at the name, without following a final symlink
DELETE = "delete"  # removes the name, without following a final symlink


class Command:
    """One program run, with wrappers removed."""

    def __init__(self, argv: list[str], cwd: str | None, opaque: bool) -> None:
        self.argv = argv  # argv[0] is "guards" for every way to start Guards
        self.cwd = cwd  # for git, after -C
        self.opaque = opaque  # it may write files that `Effects.writes` does not list


class Write:
    """One target. `path` is absolute; symlinks that exist on disk are left for the caller to resolve."""

    def __init__(
        self,
        path: str,
        kind: str,
        why: str,
        by: Command | None = None,
        *,
        tree: str | None = None,
        text: str | None = None,
        appends: bool = False,
    ) -> None:
        self.path = path
        self.kind = kind
        self.why = why  # for people: "redirection >", "sed -i"
        self.by = by  # None when the shell itself writes, as for a redirection
        # An existing directory: the write stands for each file in it, placed under `path`.
        # It equals `path` for `rm -r`, and is the source for `cp -r`.
        self.tree = tree
        self.text = text  # what is written, where that is literal
        self.appends = appends
        self.discards = False  # it puts back what HEAD has
        self.remedy = ""  # for `git clean`, joined by UNKNOWN: its start, how an `-e` pattern begins, its end


class Commit:
    """A git command that makes a commit, for hosts that switch git's hooks off."""

    def __init__(self, cwd: str, verb: str, steps: list[Staging]) -> None:
        self.cwd = cwd
        self.verb = verb  # commit, merge, revert, cherry-pick, rebase, pull, am
        self._steps = steps

    def contents(self) -> dict[str, bool]:
        """For absolute paths: True if it takes one from the work tree, False if it leaves a staged one out."""
        return {path: is_taken for is_taken, paths in self._steps for path in paths()}


class Evasion:
    """A visible attempt to step round the guard."""

    def __init__(self, what: str, cwd: str | None, raises_role: bool = False) -> None:
        self.what = what  # "git commit --no-verify skips the commit gate"
        self.cwd = cwd
        self.raises_role = raises_role  # refused even for an admin


class Effects:
    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.reads: list[str] = []  # absolute paths of the files that it names and shows or loads
        self.commands: list[Command] = []
        self.commits: list[Commit] = []
        self.evasions: list[Evasion] = []
        self.directories: list[str] = []  # where programs run, and the paths that an opaque one is given
        self.background = False  # something may outlive the call: `&` with no `wait`, setsid, a daemon flag
        self.hidden_writes = False  # a target could not be worked out, as in `> "$UNSET"`
        # What it leaves alone rests on a forecast: a branch not taken, a file not there, a changed environment.
        self.is_doubtful = False
        self.pushes = False
        self.moves_history = False  # git switch, pull, stash and their like: git changes files itself

    @property
    def opaque(self) -> bool:
        return self.hidden_writes or any(command.opaque for command in self.commands)

    @property
    def read_only(self) -> bool:
        """Only such a command is spared the after-check."""
        return not (self.writes or self.commits or self.pushes or self.moves_history or self.opaque or self.is_doubtful)
