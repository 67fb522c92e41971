"""Programs that edit a file by commands of their own: line editors, dd and sqlite3."""

from __future__ import annotations

from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import CHANGING_SQL
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_SAVES = ("w", "W", "wq", "x", "wa", "wqa", "xa", "write", "up", "update", "saveas", "exit")
_CHANGING_VERBS = (*CHANGING_SQL, ".import")


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> None:
    if name == "dd":
        for word in arguments:
            if word.startswith("of="):
                shell.write(word[3:], "dd of=")
    elif name == "sqlite3":
        _sqlite(shell, arguments, stdin)
    else:
        _line_editor(shell, name, arguments, stdin)


def _line_editor(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> None:
    shell.hide()
    options = Options(arguments, "-p" if name == "ed" else "-c --cmd -u -S -i -T")
    files = [word for word in options.operands if word[:1] not in "+-"]
    script = [*options.values("-c --cmd"), *(word[1:] for word in options.operands if word[:1] == "+")]
    is_text, is_for_all = False, any(each.startswith(("argdo", "bufdo")) for each in script)
    for line in [*(each for given in script for each in given.split("|")), *read(stdin).split("\n")]:
        command, _, argument = line.strip().lstrip(":%,0123456789$").partition(" ")
        command, argument = command.rstrip("!"), argument.strip()
        if is_text or command in ("a", "i", "c"):
            is_text = line != "."
        elif command in ("e", "E", "edit", "f") and argument:
            files = [argument]
        elif command.startswith("norm") and argument.endswith("ZZ"):
            _save(shell, name, files[:1])
        elif command in _SAVES:
            _save(
                shell,
                name,
                [argument.lstrip("> ")] if argument else files[: None if is_for_all or "a" in command else 1],
            )


def _save(shell: Machine, name: str, targets: list[str]) -> None:
    for target in targets:
        if not target.startswith("!"):
            shell.write(target, name)


def _sqlite(shell: Machine, arguments: list[str], stdin: Stream) -> None:
    shell.hide()
    options = Options(arguments, "-cmd -separator -init -nullvalue -newline", single_dash=True)
    database, *statements = options.operands or [""]
    lines = [line for text in statements or [read(stdin)] for line in text.replace(";", "\n").split("\n")]
    for line in filter(str.strip, lines):
        verb, *words = line.split()
        if verb in (".output", ".once", ".backup", ".save", ".clone") and words and words[-1] != "stdout":
            shell.write(words[-1].strip("'\""), f"sqlite3 {verb}")
        elif verb in (".shell", ".system"):
            shell.script(" ".join(words), UNKNOWN, [])
        elif verb == ".open" and words:
            database = words[-1].strip("'\"")
        elif verb.lower() in _CHANGING_VERBS and database not in ("", ":memory:") and not options.has("-readonly"):
            shell.write(database, "sqlite3")
        for start in ("vacuum into '", "writefile('"):
            if (at := line.lower().find(start)) >= 0:
                shell.write(line[at + len(start) :].partition("'")[0], "sqlite3")
