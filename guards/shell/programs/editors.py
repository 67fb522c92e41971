"""Programs that edit a file by commands of their own: line editors, dd and sqlite3."""

from __future__ import annotations

from collections.abc import Iterator

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import CHANGING_SQL
from guards.shell.state import Shell, Stream, read

_SAVE_COMMANDS = ("w", "W", "wq", "x", "wa", "wqa", "xa", "write", "up", "update", "saveas", "exit")
_CHANGING_VERBS = (*CHANGING_SQL, ".import")


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    if name == "dd":
        for word in arguments:
            if word.startswith("of="):
                shell.write(word[3:], "dd of=")
    elif name == "sqlite3":
        _sqlite(shell, arguments, stdin)
    else:
        _line_editor(shell, name, arguments, stdin)


def _line_editor(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    shell.mark_opaque()
    options = Options(arguments, "-p" if name == "ed" else "-c --cmd -u -S -i -T")
    files = [word for word in options.operands if word[:1] not in "+-"]
    script = options.values("-c --cmd") + [word[1:] for word in options.operands if word.startswith("+")]
    is_for_all = any(each.startswith(("argdo", "bufdo")) for each in script)
    lines = "|".join(script).split("|") + read(stdin).split("\n")
    _save(shell, name, _saved_files(lines, files, is_for_all))


def _saved_files(lines: list[str], files: list[str], is_for_all: bool) -> list[str]:
    saved = []
    for command, argument in _editor_commands(lines):
        if command in ("e", "E", "edit", "f") and argument:
            files = [argument]
        elif command.startswith("norm") and argument.endswith("ZZ"):
            saved += files[:1]
        elif command not in _SAVE_COMMANDS:
            continue
        elif argument:
            saved.append(argument.lstrip("> "))
        else:
            saved += files if is_for_all or "a" in command else files[:1]
    return saved


def _editor_commands(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each editor command and its argument, skipping inserted text."""
    is_text = False
    for line in lines:
        command, _, argument = line.strip().lstrip(":%,0123456789$").partition(" ")
        command = command.rstrip("!")
        if is_text or command in ("a", "i", "c"):
            is_text = line != "."
        else:
            yield command, argument.strip()


def _save(shell: Shell, name: str, targets: list[str]) -> None:
    for target in targets:
        if not target.startswith("!"):
            shell.write(target, name)


def _sqlite(shell: Shell, arguments: list[str], stdin: Stream) -> None:
    shell.mark_opaque()
    options = Options(arguments, "-cmd -separator -init -nullvalue -newline", single_dash=True)
    database, *statements = options.operands or [""]
    text = "\n".join(statements) if statements else read(stdin)
    for line in filter(str.strip, text.replace(";", "\n").split("\n")):
        verb, *words = line.split()
        if verb == ".open" and words:
            database = words[-1].strip("'\"")
        elif verb.lower() in _CHANGING_VERBS and database not in ("", ":memory:") and not options.has("-readonly"):
            shell.write(database, "sqlite3")
        _sqlite_side_effects(shell, line)


def _sqlite_side_effects(shell: Shell, line: str) -> None:
    verb, *words = line.split()
    if verb in (".output", ".once", ".backup", ".save", ".clone") and words and words[-1] != "stdout":
        shell.write(words[-1].strip("'\""), f"sqlite3 {verb}")
    elif verb in (".shell", ".system"):
        shell.run_script(" ".join(words), UNKNOWN, [])
    for start in ("vacuum into '", "writefile('"):
        if (at := line.lower().find(start)) >= 0:
            shell.write(line[at + len(start) :].partition("'")[0], "sqlite3")
