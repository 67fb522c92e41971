"""awk: `>` redirects only in a print statement and outside brackets; elsewhere it compares."""

from __future__ import annotations

from guards.shell.effects import UNKNOWN
from guards.shell.inline.scripts import ScriptScanner
from guards.shell.state import Shell
from guards.shell.words import nesting


def analyse(shell: Shell, script: str, settings: dict[str, str], files: list[str]) -> None:
    reader = ScriptScanner(shell, "awk", script, files)
    reader.values["FILENAME"] = tuple(files) or (UNKNOWN,)
    for name, value in settings.items():
        reader.values[name] = (value,)
    reader.read()
    if "system" in script or UNKNOWN in script or "|" in reader.tokens:
        shell.mark_opaque()
    _follow_redirections(reader)


def _follow_redirections(reader: ScriptScanner) -> None:
    is_printing = False
    depth = 0
    for at, token in enumerate(reader.tokens):
        depth += nesting(token, "(", ")")
        if token in ("print", "printf"):
            is_printing = True
        elif token in (";", "}", "\n"):
            is_printing = False
        elif token in (">", ">>") and is_printing and depth == 0:
            reader.act("write", [reader.expression(at + 1)[0]])
        elif token == "|":
            _follow_pipe(reader, at, is_printing)


def _follow_pipe(reader: ScriptScanner, at: int, is_printing: bool) -> None:
    if is_printing:
        reader.act("run", [reader.expression(at + 1)[0]])
    elif reader.tokens[at + 1] == "getline" and reader.tokens[at - 2] in ("{", ";", "(", "\n"):
        reader.act("run", [reader.term(at - 1)[0]])
