"""What a call in a script can do to files, whatever the language."""

from __future__ import annotations

import os

from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.programs import archives, files
from guards.shell.state import Shell

INLINE_SCRIPT = "an inline script"
CHANGING_SQL = ("insert", "update", "delete", "create", "drop", "alter", "replace")


def is_writing_mode(mode: str) -> bool:
    """Whether an fopen mode writes. After `:` or `|` comes an encoding or a compression."""
    letters = {*mode.replace("|", ":").partition(":")[0]}
    return letters <= {*"rwaxcbts+>"} and bool(letters & {*"waxc+>"})


def is_writing_flag(name: str) -> bool:
    return name.endswith(("WRONLY", "RDWR", "CREAT", "TRUNC"))


def perform(shell: Shell, action: str, values: list[str]) -> None:
    """Apply one of the actions named in `languages.py` to its arguments."""
    first, second = [*values, UNKNOWN, UNKNOWN][:2]
    for name in _written(action, values, first, second):
        shell.write(name, INLINE_SCRIPT)
    match action:
        case "remove" | "remove all":
            files.remove(shell, values if action == "remove all" else [first], INLINE_SCRIPT, recursive=True)
        case "copy" | "move":
            _transfer(shell, first, second, is_move=action == "move")
        case "link":
            shell.write(second, INLINE_SCRIPT, REPLACE)
        case "extract":
            archives.extract(shell, archives.members(shell, first), second, INLINE_SCRIPT)
        case "cd":
            shell.cwd = shell.path(first)
        case "run":
            _run(shell, values)


def _written(action: str, values: list[str], first: str, second: str) -> list[str]:
    if action == "write" or (action == "open" and is_writing_mode(second)):
        return [first]
    return {"write second": [second], "write rest": values[1:]}.get(action, [])


def _transfer(shell: Shell, source: str, destination: str, is_move: bool) -> None:
    target = f"{destination}/{os.path.basename(source)}" if shell.is_directory(destination) else destination
    if shell.is_directory(source):
        shell.write_tree(target if is_move else destination, INLINE_SCRIPT, REPLACE, source)
    else:
        shell.write(target, INLINE_SCRIPT)
    if is_move:
        shell.remove(source, INLINE_SCRIPT)


def _run(shell: Shell, values: list[str]) -> None:
    if len(values) == 1:
        shell.run_script(values[0], UNKNOWN, [])
    else:
        shell.run_program(values)
