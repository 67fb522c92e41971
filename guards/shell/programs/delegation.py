"""Shares spellings between a runner and the program that it starts, so that `npx prettier` matches `prettier`."""

from __future__ import annotations

import os
from collections.abc import Iterable

from guards.shell.effects import Command, Spelling
from guards.shell.state import Shell, Stream

MAX_SPELLINGS = 40
# General file tools. `uv run sed -i` is a plain edit, and must not count as uv's.
_FILE_TOOLS = frozenset(
    "sed gsed awk gawk ed ex vi vim dd cp mv rm ln install unlink rename rimraf shx trash tee sponge touch truncate "
    "shred chmod patch tar unzip rsync find xargs curl wget sort yq sd git".split()
)
# Likewise, a visible write by one of these comes from the code that it is given, not from the runner.
_CODE_RUNNERS = frozenset(
    "python pypy perl ruby node nodejs deno bun tsx php lua sh bash zsh dash env cross-env timeout sudo".split()
)


def add_spellings(command: Command, spellings: Iterable[Spelling]) -> None:
    command.spellings = tuple(dict.fromkeys((*command.spellings, *spellings)))[:MAX_SPELLINGS]


def run_alias(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    """Run `argv` as another name for the current program."""
    outer = shell.current_command
    first = len(shell.effects.commands)
    output = shell.run_program(argv, stdin)
    if outer and shell.effects.commands[first:]:
        inner = shell.effects.commands[first]
        add_spellings(inner, outer.spellings)
        outer.writes_nothing = inner.writes_nothing
    return output


def run_in_environment(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    """Run `argv` in a project's environment on behalf of the current program, as `uv run` does."""
    runner = shell.current_command
    first_command = len(shell.effects.commands)
    first_write = len(shell.effects.writes)
    output = shell.run_program(argv, stdin)
    started = shell.effects.commands[first_command:]
    if runner is None or not started:
        return output
    own = runner.spellings
    runner.writes_nothing = started[0].writes_nothing
    add_spellings(runner, started[0].spellings)
    if is_file_tool(started[0]):
        runner.spellings = started[0].spellings
    elif _name_of(started[0]) not in _CODE_RUNNERS or len(shell.effects.writes) == first_write:
        for command in started:
            add_spellings(command, own)
    return output


def _name_of(command: Command) -> str:
    return os.path.basename(command.argv[0]).rstrip("0123456789.")


def is_file_tool(command: Command) -> bool:
    return _name_of(command) in _FILE_TOOLS
