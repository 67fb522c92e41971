"""The state of the simulated shell: variables, directory, files, and the effects collected so far."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from guards.core.patterns import UNKNOWN_NAME
from guards.shell import disk as disks
from guards.shell import evasions, parameters
from guards.shell.effects import (
    DELETE,
    REPLACE,
    UNKNOWN,
    WRITE,
    Command,
    Effects,
    EvasionAttempt,
    Loss,
    LossScope,
    Spelling,
    Staging,
    TreeRemoval,
    Write,
    WriteKind,
)
from guards.shell.syntax import ShellNode

Stream = str | Callable[[], str]  # a function is evaluated only if something reads the stream
Variables = dict[str, str | list[str]]


# Past these limits a value is unknown, which leaves the rest to the after-check.
MAX_STEPS = 20_000
MAX_GIT_QUERIES = 100
MAX_VARIABLES = 200
MAX_READS = 200
MAX_TEXT_LENGTH = 100_000
MAX_PATH_LENGTH = 4096

# Our own entries in `Shell.options`, beside the names of `shopt` and `setopt`:
ZSH = "zsh"
EMPTY_ENVIRONMENT = "env -i"


class SavedState(NamedTuple):
    """The state that is restored after a subshell."""

    variables: Variables
    cwd: str | None
    options: set[str]


class Checkout(NamedTuple):
    """A git command that has replaced files of the work tree."""

    cwd: str
    source: str  # a revision, or "" for the index
    pathspecs: list[str]
    keeps_changes: bool = False  # as a switch of branches does


class NewStash(NamedTuple):
    """A stash that the command itself makes."""

    pathspecs: list[str]
    has_untracked: bool


Stash = str | NewStash | None  # an existing one is its id; None if it is safe to drop


class Unordered(str):
    """Lines in an unknown order, such as the output of `find`."""

    __slots__ = ()


def read(stream: Stream) -> str:
    return stream if isinstance(stream, str) else stream()


def as_lines(lines: Iterable[str], like: str = "") -> str:
    """Join lines into one text, which is `Unordered` if `like` is."""
    return type(like)("".join(line + "\n" for line in lines))


def default_options(program: str) -> set[str]:
    """Return a shell's default options. For an unknown shell, `**/` is assumed to recurse."""
    name = os.path.basename(program)
    if name.startswith("zsh"):
        return {ZSH, "globstar"}
    return set() if name in ("bash", "rbash", "sh", "dash", "ash") else {"globstar"}


class Shell:
    """What a program's handler sees of the simulated shell. `analysis.Interpreter` adds the methods that run code."""

    def __init__(self, cwd: str, environ: Mapping[str, str]) -> None:
        self.cwd: str | None = cwd
        self.environ = environ
        self.variables: Variables = {"@": []}
        self.options = default_options(environ.get("SHELL", ""))
        self.functions: dict[str, ShellNode] = {}
        self.disk = disks.OverlayDisk()
        self.effects = Effects()
        self.reads_scripts = False  # this is the second analysis that `script_files` describes
        self.unmatched_globs: set[str] = set()  # globs that found nothing
        self.has_failed_glob = False  # zsh skips a command when one of its globs finds nothing
        self.status: bool | None = None  # of the last command, where it is certain
        self.has_unknown_variables = False  # code that was not analysed may have set some
        self.has_unknown_files = False  # a program that was not analysed may have created some
        self.in_bulk_edit = False  # the current program was started by `find -exec` or `xargs`
        self.bulk_files: set[str] = set()  # names from a glob or a listing that spans several folders
        self.traps: list[str] = []
        self.locals: list[Variables] = []  # for each running function, the variables that it shadows
        self.current_command: Command | None = None
        self.background_jobs = 0  # those that may write
        self.pending_jump = ""  # exit, return, break or continue
        self.uncertain_depth = 0  # how many enclosing branches may not be taken
        self.task_stack: list[str] = []  # the package scripts and make targets that are being followed
        self.task_spellings: dict[Command, tuple[Spelling, ...]] = {}  # each task runner's own
        self.uncertain_writes: set[int] = set()  # indexes into `effects.writes`
        self.stashes: dict[str, list[Stash]] = {}  # by repository, newest first
        self.has_stashed = False
        self.checkouts: list[Checkout] = []
        self.has_moved_hooks = False  # core.hooksPath has been set
        self.staged: list[Staging] = []
        self.steps_left = MAX_STEPS
        self.git_queries_left = MAX_GIT_QUERIES

    def output_of(self, node: ShellNode) -> str:
        """Run a command substitution, and return its output."""
        raise NotImplementedError

    def process_file(self, node: ShellNode) -> str:
        """Run a process substitution, and return the name of the file that holds its output."""
        raise NotImplementedError

    def run_script(self, text: str, stdin: Stream = UNKNOWN, arguments: list[str] | None = None) -> Stream:
        """Run shell code in this shell or, given `arguments` ($0 first), in a new one."""
        raise NotImplementedError

    def run_program(self, argv: list[str], stdin: Stream = UNKNOWN) -> Stream:
        raise NotImplementedError

    def run_powershell(self, code: str) -> None:
        raise NotImplementedError

    def run_remote(self, argv: list[str], stdin: Stream) -> None:
        """List the commands that `argv` runs on another machine. Their other effects do not apply here."""
        raise NotImplementedError

    @contextmanager
    def in_directory(self, cwd: str | None) -> Iterator[None]:
        before = self.cwd
        self.cwd = cwd
        yield
        self.cwd = before

    def save(self) -> SavedState:
        return SavedState(dict(self.variables), self.cwd, set(self.options))

    def restore(self, saved: SavedState) -> None:
        self.variables = dict(saved.variables)
        self.cwd = saved.cwd
        self.options = set(saved.options)

    @property
    def is_zsh(self) -> bool:
        return ZSH in self.options

    def values(self, name: str) -> list[str] | None:
        """Return a variable's items, or None if it is not known to be set."""
        name, _, index = name.removesuffix("]").partition("[")
        index = self._index(index)
        if isinstance(element := self.variables.get(f"{name}[{index}]"), str):
            return [element]
        if name in ("@", "*"):
            return self._items("@")
        if name.isdecimal() and name.strip("0"):
            return _element(self._items("@") or [], str(int(name[:9]) - 1))
        items = self._items(name)
        if items is None or index in ("@", "*"):
            return items
        return self._zsh_element(name, items, index) if self.is_zsh else _element(items, index or "0")

    def _zsh_element(self, name: str, items: list[str], index: str) -> list[str]:
        """Index a zsh array. Indexes start at 1, and no index means the whole array."""
        if not index:
            return items
        if not isinstance(self.variables.get(name), list):
            return [UNKNOWN]
        return parameters.apply_subscript(items, index)

    def _items(self, name: str) -> list[str] | None:
        found = (self.cwd or UNKNOWN) if name == "PWD" else self.variables.get(name)
        if found is None and not name.isidentifier():
            return [UNKNOWN]
        if found is None and name not in ("OLDPWD", "CLAUDE_PROJECT_DIR"):
            found = self.environ.get(name)
        return [found] if isinstance(found, str) else found

    def _index(self, index: str) -> str:
        index = index.strip("\"'")
        if not index.startswith("$"):
            return index
        value = self.variables.get(index.strip("${}"))
        return value if isinstance(value, str) else UNKNOWN

    def keys(self, name: str) -> list[str]:
        """Return an array's keys, as `${!name[@]}` does."""
        named = [key[len(name) + 1 : -1] for key in self.variables if key.startswith(name + "[")]
        items = self.values(name + "[@]") or []
        return named or ([UNKNOWN] if UNKNOWN in items else list(map(str, range(len(items)))))

    def value(self, name: str) -> str | None:
        values = self.values(name)
        return None if values is None else " ".join(values)

    def assign(self, name: str, value: str | list[str]) -> None:
        if name.isupper() or name in ("path", "fpath", "cdpath"):
            self.effects.needs_after_check = True  # PATH or PAGER can make a read-only program run other programs
            text = " ".join(value) if isinstance(value, list) else value
            self.effects.evasions += evasions.from_assignment(name, text, self.cwd)
        if name in self.variables or len(self.variables) < MAX_VARIABLES:
            self.variables[name] = value if len(value) < MAX_TEXT_LENGTH else UNKNOWN
        else:
            self.has_unknown_variables = True

    def record_unset(self, name: str) -> None:
        self.effects.evasions += evasions.from_unset(name, self.cwd)

    def record_hooks_run(self) -> None:
        self.effects.evasions += evasions.from_hook_environment(
            self.variables, EMPTY_ENVIRONMENT in self.options, self.cwd
        )

    def was_written(self, name: str) -> bool:
        """Whether an earlier part of the command has written this file."""
        return self.path(name) in self.disk.pending

    def path(self, name: str) -> str | None:
        """Return the absolute path for a name, or None if it is not known."""
        if UNKNOWN in name or not name or len(name) > MAX_PATH_LENGTH or (self.cwd is None and name[0] != "/"):
            return None
        path = os.path.join(self.cwd or "", name)
        if ".." in path.split("/"):  # the kernel follows a link before it goes up
            above, _, rest = (path + "/").rpartition("/../")
            path = f"{os.path.realpath(self.disk.resolve(above) + '/..')}/{rest}"
        return "/" + os.path.normpath(path).lstrip("/")

    def expand_home(self, name: str) -> str:
        """Replace a leading `~`, for the programs that do so themselves."""
        if name == "~" or name.startswith("~/"):
            return (self.value("HOME") or UNKNOWN) + name.removeprefix("~")
        return UNKNOWN if name.startswith("~") else str(name)

    def is_directory(self, name: str) -> bool:
        return bool((path := self.path(name)) and self.disk.is_directory(path))

    def exists(self, name: str) -> bool:
        return bool((path := self.path(name)) and self.disk.exists(path))

    def read_text(self, name: str, limit: int = disks.MAX_READ_BYTES) -> str:
        return self.disk.read_text(path, limit) if (path := self.path(name)) else UNKNOWN

    def record_read(self, name: str) -> None:
        if len(self.effects.reads) < MAX_READS and (path := self.path(name)) and os.path.isfile(path):
            self.effects.reads.append(path)

    def record_listing(self, names: list[str]) -> None:
        """Remember the names of a glob or a listing if they span several top-level directories."""
        tops = {name.removeprefix("./").partition("/")[0] if "/" in name else "" for name in names}
        if len(tops) > 1:
            self.bulk_files.update(names)

    def record_loss(self, why: str, names: Iterable[str], scope: LossScope = LossScope.FILES) -> None:
        """Record existing files that are about to be destroyed. Call it before removing them."""
        paths = [self.disk.resolve(path, follow_links=False) for name in names if (path := self.path(name))]
        paths = [path for path in paths if self.disk.pending_kind(path) is not disks.GONE]
        paths = list(filter(self.disk.existed_before, paths))
        if paths:
            self.effects.losses.append(Loss(self.cwd or os.path.dirname(paths[0]), why, tuple(paths), scope=scope))

    def record_tree_removal(self, name: str, keeps_folder: bool = False) -> None:
        """Record a recursive deletion. Call it before removing the files."""
        if name in self.unmatched_globs and name.endswith("/*"):
            name, keeps_folder = name.removesuffix("*"), True
        if path := self.path(name):
            follows_link = keeps_folder or name.endswith(("/", "/."))
            path = self.disk.resolve(path, follows_link)
            path = os.path.realpath(path) if follows_link and os.path.islink(path) else path
            self.effects.tree_removals.append(TreeRemoval(path, keeps_folder))

    def mark_opaque(self) -> None:
        """Record that the current program may write files that the analyser cannot predict."""
        self.has_unknown_files = True
        if self.current_command:
            self.current_command.opaque = True
        else:
            self.effects.hidden_writes = True

    def record_evasion(self, what: str, raises_role: bool = False) -> None:
        self.effects.evasions.append(EvasionAttempt(what, self.cwd, raises_role))

    def write(
        self, name: str, why: str, kind: WriteKind = WRITE, text: str = UNKNOWN, appends: bool = False
    ) -> Write | None:
        """Record a write to one file, and return it. Return None if the target is unknown or is no file."""
        path = self._target(name, kind)
        if path is None:
            return None
        pending = self.disk.pending_kind(path)
        if kind is WRITE and pending is disks.GONE:
            kind = REPLACE
        write = Write(path, kind, why, self.current_command, text=None if UNKNOWN in text else text, appends=appends)
        if pending is not disks.FILE or not os.path.islink(path):
            self._record(write, is_certain=UNKNOWN not in name)
        self._update_disk(write, text)
        return write

    def _target(self, name: str, kind: WriteKind) -> str | None:
        path = self.path(name)
        if path is None:
            self.mark_opaque()
            if "/" in name.partition(UNKNOWN)[0] and kind is not DELETE:
                path = self.path(name.replace(UNKNOWN, UNKNOWN_NAME))  # the folder of `hooks/$name` may be enough
        if path is None or disks.is_device(path) or path.startswith("/proc/"):
            return None
        path = self.disk.resolve(path, follow_links=kind is WRITE)
        if kind is WRITE and self.disk.is_directory(path):
            return None
        return path

    def _record(self, write: Write, is_certain: bool = True) -> None:
        if self.uncertain_depth or not is_certain:
            self.uncertain_writes.add(len(self.effects.writes))
        self.effects.writes.append(write)

    def _update_disk(self, write: Write, text: str) -> None:
        if write.kind is DELETE:
            self.disk.set_pending(write.path, disks.GONE)
            return
        if write.appends and self.disk.exists(write.path):
            earlier = self.disk.pending_text(write.path)
            text = earlier + text if len(earlier) < MAX_TEXT_LENGTH else UNKNOWN
        if write.kind is REPLACE or not os.path.islink(write.path):
            self.disk.set_pending(write.path, disks.FILE, text)

    def write_tree(self, name: str, why: str, kind: WriteKind = WRITE, source: str = "") -> None:
        """Record a write to every file in the directory `name`, or a copy of the directory `source` to it."""
        path = self.path(name)
        origin = self.path(source or name)
        if path is None or origin is None:
            self.mark_opaque()
            return
        path = self.disk.resolve(path)
        origin = self.disk.resolve(origin)
        real = self.disk.real_path(origin)
        if real and os.path.isdir(real):
            self._record(Write(path, kind, why, self.current_command, tree=real))
        if kind is DELETE:
            self.disk.set_pending(path, disks.GONE)
        elif source:
            self._copy_pending(origin, path, why)
            if not self.disk.exists(path):
                self.disk.set_pending(path, disks.DIRECTORY, real or "")

    def _copy_pending(self, origin: str, path: str, why: str) -> None:
        for inside in self.disk.pending_below(origin):
            if self.disk.pending_kind(inside) in (disks.FILE, disks.LINK):
                self.write(path + inside.removeprefix(origin), why, REPLACE)

    def write_into(self, folder: str, why: str) -> None:
        """Record a write to files of unknown names in a folder."""
        self.write(f"{folder}/{UNKNOWN}", why)

    def remove(self, name: str, why: str, recursive: bool = True, even_if_absent: bool = False) -> None:
        path = self.path(name)
        if path and self.disk.is_directory(path, follow_links=name.endswith(("/", "/."))):
            if recursive:
                self.write_tree(name, why, DELETE)
        elif not path or self.disk.exists(path) or (even_if_absent and name not in self.unmatched_globs):
            self.write(name, why, DELETE)
        elif self.has_unknown_files:
            self.mark_opaque()

    def make_directory(self, name: str) -> None:
        if (path := self.path(name)) and not self.disk.is_directory(path):
            self.disk.set_pending(path, disks.DIRECTORY)


def _element(items: list[str], index: str) -> list[str]:
    if not index.removeprefix("-").isdecimal() or UNKNOWN in items:
        return [UNKNOWN]
    return items[int(index[:9]) :][:1] or [""]
