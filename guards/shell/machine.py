"""The state of a shell that is only imagined: variables, directory, files, and the effects so far."""

from __future__ import annotations

import os

from guards.shell import disk as disks
from guards.shell.effects import DELETE, REPLACE, UNKNOWN, WRITE, Command, Effects, Evasion, Write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from guards.shell.effects import Staging
    from guards.shell.syntax import Node

    Stream = str | Callable[[], str]  # worked out only if something reads it
    Variables = dict[str, str | list[str]]
    Saved = tuple[Variables, str | None, set[str]]

_MOST_VARIABLES = 200
_ANY_NAME = "…"


class Unordered(str):
    """Lines whose order is not known, such as find's: which of them come first cannot be told."""

    __slots__ = ()


def read(stream: Stream) -> str:
    return stream if isinstance(stream, str) else stream()


class Machine:
    def __init__(self, cwd: str, environ: Mapping[str, str]) -> None:
        self.cwd: str | None = cwd
        self.environ = environ
        self.variables: Variables = {"@": []}
        self.options: set[str] = set()
        self.functions: dict[str, Node] = {}
        self.disk, self.effects = disks.Disk(), Effects()
        self.unmatched: set[str] = set()  # globs that found nothing
        self.status: bool | None = None  # of the last command, where it is certain
        self.has_lost_track = False  # code that we cannot see may have set variables
        self.has_run_unknown = False  # a program may have made files that we do not know of
        self.is_sweeping = False  # the arguments were found by `find` or its like
        self.swept: set[str] = set()  # names from a glob or a listing that ranges over several folders
        self.traps: list[str] = []
        self.locals: list[Variables] = []  # for each function that runs, the values that it hides
        self.by: Command | None = None
        self.borrower: Command | None = None  # `uv run`, `npx`: what runs inside is theirs
        self.staged: list[Staging] = []
        self.budget = 20_000  # steps, so that loops and recursion end
        self.queries = 100  # how often git may still be asked

    def output_of(self, node: Node) -> str:
        raise NotImplementedError

    def process_file(self, node: Node) -> str:
        raise NotImplementedError

    def script(self, text: str, stdin: Stream = UNKNOWN, arguments: list[str] | None = None) -> Stream:
        """Run shell code: in this shell, or with `arguments` ($0 first) in a new one."""
        raise NotImplementedError

    def program(self, argv: list[str], stdin: Stream = UNKNOWN, cwd: str | None = "") -> Stream:
        raise NotImplementedError

    def borrowing(self, argv: list[str], stdin: Stream) -> Stream:
        """Run a program whose writes count as those of the one that is running."""
        outer, self.borrower = self.borrower, self.by
        output = self.program(argv, stdin)
        self.borrower = outer
        return output

    def save(self) -> Saved:
        return dict(self.variables), self.cwd, set(self.options)

    def restore(self, saved: Saved) -> None:
        self.variables, self.cwd, self.options = dict(saved[0]), saved[1], set(saved[2])

    def values(self, name: str) -> list[str] | None:
        """None if the variable is not set, as far as we know."""
        name, _, index = name.removesuffix("]").partition("[")
        index = self._index(index)
        if isinstance(element := self.variables.get(f"{name}[{index}]"), str):
            return [element]
        if name.isdecimal():
            name, index = ("@", str(int(name[:9]) - 1)) if name.strip("0") else ("0", "")
        elif name in ("@", "*"):
            name, index = "@", "@"
        found = (self.cwd or UNKNOWN) if name == "PWD" else self.variables.get(name)
        if found is None and name.isidentifier() and name not in ("OLDPWD", "CLAUDE_PROJECT_DIR"):
            found = self.environ.get(name)
        if found is None:
            return None if name.isidentifier() else [UNKNOWN]
        items = [found] if isinstance(found, str) else found
        if index in ("@", "*"):
            return items
        if (index and not index.removeprefix("-").isdecimal()) or UNKNOWN in items:
            return [UNKNOWN]
        return items[int(index[:9] or 0) :][:1] or [""]

    def _index(self, index: str) -> str:
        index = index.strip("\"'")
        if not index.startswith("$"):
            return index
        value = self.variables.get(index.strip("${}"))
        return value if isinstance(value, str) else UNKNOWN

    def keys(self, name: str) -> list[str]:
        """`${!name[@]}`"""
        named = [key[len(name) + 1 : -1] for key in self.variables if key.startswith(name + "[")]
        items = self.values(name + "[@]") or []
        return named or ([UNKNOWN] if UNKNOWN in items else list(map(str, range(len(items)))))

    def value(self, name: str) -> str | None:
        values = self.values(name)
        return None if values is None else " ".join(values)

    def assign(self, name: str, value: str | list[str]) -> None:
        from guards.shell import evasions

        if name.isupper():
            self.effects.is_doubtful = True  # PATH, PAGER and their like make a reader run other programs
            evasions.on_assignment(self, name, " ".join(value) if isinstance(value, list) else value)
        if name in self.variables or len(self.variables) < _MOST_VARIABLES:
            self.variables[name] = value if len(value) < 100_000 else UNKNOWN
        else:
            self.has_lost_track = True

    def path(self, name: str) -> str | None:
        """Absolute, or None if it is not known."""
        if UNKNOWN in name or not name or len(name) > 4096 or (self.cwd is None and name[0] != "/"):
            return None
        path = os.path.join(self.cwd or "", name)
        if ".." in path.split("/"):  # the kernel follows a link before it goes up
            above, _, rest = (path + "/").rpartition("/../")
            path = f"{os.path.realpath(self.disk.resolve(above) + '/..')}/{rest}"
        return "/" + os.path.normpath(path).lstrip("/")

    def is_directory(self, name: str) -> bool:
        return bool((path := self.path(name)) and self.disk.is_directory(path))

    def exists(self, name: str) -> bool:
        return bool((path := self.path(name)) and self.disk.exists(path))

    def text(self, name: str) -> str:
        return self.disk.text(path) if (path := self.path(name)) else UNKNOWN

    def note_read(self, name: str) -> None:
        if len(self.effects.reads) < 200 and (path := self.path(name)) and os.path.isfile(path):
            self.effects.reads.append(path)

    def note_listing(self, names: list[str]) -> None:
        tops = {name.removeprefix("./").partition("/")[0] if "/" in name else "" for name in names}
        self.swept |= set(names) if len(tops) > 1 else set()

    def hide(self) -> None:
        """The program that is running may write what we cannot see."""
        self.has_run_unknown = True
        if self.by:
            self.by.opaque = True
        else:
            self.effects.hidden_writes = True

    def evade(self, what: str, raises_role: bool = False) -> None:
        self.effects.evasions.append(Evasion(what, self.cwd, raises_role))

    def write(self, name: str, why: str, kind: str = WRITE, text: str = UNKNOWN, appends: bool = False) -> Write | None:
        path = self.path(name)
        if path is None:
            self.hide()
            # In `hooks/$name` the folder is known, and that may be enough.
            path = (
                self.path(name.replace(UNKNOWN, _ANY_NAME))
                if "/" in name.partition(UNKNOWN)[0] and kind != DELETE
                else None
            )
        if path is None or path.startswith(("/dev/", "/proc/")):
            return None
        path = self.disk.resolve(path, follows=kind == WRITE)
        if kind == WRITE and self.disk.is_directory(path):
            return None
        kind = (
            REPLACE
            if kind == WRITE and path in self.disk.planned and self.disk.planned[path][0] == disks.GONE
            else kind
        )
        write = Write(path, kind, why, self.by, text=None if UNKNOWN in text else text, appends=appends)
        if self.disk.planned.get(path, ("",))[0] != disks.FILE or not os.path.islink(path):
            self.effects.writes.append(write)
        earlier = self.disk.planned.get(path, ("", UNKNOWN))[1] if appends and self.disk.exists(path) else ""
        if kind == DELETE:
            self.disk.plan(path, disks.GONE)
        elif kind == REPLACE or not os.path.islink(path):
            self.disk.plan(path, disks.FILE, earlier + text if len(earlier) < 100_000 else UNKNOWN)
        return write

    def write_tree(self, name: str, why: str, kind: str = WRITE, source: str = "") -> None:
        """Every file in the directory `name`; or, placed there, every file in `source`."""
        path, origin = self.path(name), self.path(source or name)
        if path is None or origin is None:
            self.hide()
            return
        path, origin = self.disk.resolve(path), self.disk.resolve(origin)
        if (real := self.disk.real(origin)) and os.path.isdir(real):
            self.effects.writes.append(Write(path, kind, why, self.by, tree=real))
        for inside in self.disk.planned_below(origin) if source else ():
            if self.disk.planned.get(inside, ("",))[0] in (disks.FILE, disks.LINK):
                self.write(path + inside[len(origin) :], why, REPLACE)
        if kind == DELETE:
            self.disk.plan(path, disks.GONE)
        elif source and not self.disk.exists(path):
            self.disk.plan(path, disks.DIRECTORY, real or "")

    def write_into(self, folder: str, why: str) -> None:
        """Files whose names are not known."""
        self.write(f"{folder}/{UNKNOWN}", why)

    def remove(self, name: str, why: str, recursive: bool = True, even_if_absent: bool = False) -> None:
        path = self.path(name)
        if path and self.disk.is_directory(path, follows=name.endswith(("/", "/."))):
            if recursive:
                self.write_tree(name, why, DELETE)
        elif not path or self.disk.exists(path) or (even_if_absent and name not in self.unmatched):
            self.write(name, why, DELETE)
        elif self.has_run_unknown:
            self.hide()

    def make_directory(self, name: str) -> None:
        if (path := self.path(name)) and not self.disk.is_directory(path):
            self.disk.plan(path, disks.DIRECTORY)
