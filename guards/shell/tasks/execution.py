"""Simulates a task's shell code on behalf of the runner that started it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from guards.core.text import decode
from guards.shell.effects import UNKNOWN, Command, Spelling
from guards.shell.programs.delegation import add_spellings, is_file_tool
from guards.shell.state import EMPTY_ENVIRONMENT, Shell

MAX_TASK_DEPTH = 8
MAX_FILE_BYTES = 300_000


def read_task_file(shell: Shell, path: str) -> str | None:
    """Read a task file. Return None if it is missing, too large or unknown."""
    if path in shell.disk.pending:
        text = shell.disk.read_text(path)
        return None if UNKNOWN in text else text
    data = shell.disk.read_bytes(path)
    return decode(data) if data is not None and len(data) <= MAX_FILE_BYTES else None


def folders_upward(folder: str | None) -> Iterator[str]:
    while folder and folder != "/":
        yield folder
        folder = os.path.dirname(folder)


def may_enter(shell: Shell, task: str) -> bool:
    return task not in shell.task_stack and len(shell.task_stack) < MAX_TASK_DEPTH and shell.steps_left > 0


@contextmanager
def running_task(shell: Shell, task: str, spellings: list[Spelling]) -> Iterator[None]:
    """Run the block as a task. Its commands also get `spellings` and the runner's own spellings."""
    runner = shell.current_command
    assert runner is not None
    effects = shell.effects
    caller = replace(runner, spellings=(*shell.task_spellings.setdefault(runner, runner.spellings), *spellings))
    first_command = len(effects.commands)
    first_write = len(effects.writes)
    had_hidden_writes = effects.hidden_writes
    saved = shell.save()
    doubts = shell.uncertain_depth
    shell.uncertain_depth = 0
    shell.options &= {EMPTY_ENVIRONMENT}  # a task runs under `sh`
    shell.task_stack.append(task)
    yield
    shell.task_stack.pop()
    shell.restore(saved)
    shell.uncertain_depth = doubts
    shell.status = None
    effects.hidden_writes = had_hidden_writes  # the runner is opaque, which covers them
    _keep_certain_writes(shell, first_write, caller)
    _share_spellings(runner, caller, effects.commands[first_command:])


def run_code(shell: Shell, code: str, cwd: str | None, is_certain: bool = True) -> None:
    shell.cwd = cwd
    doubts = shell.uncertain_depth
    if not is_certain:
        shell.uncertain_depth += 1
    shell.run_script(code, UNKNOWN, ["sh"])
    shell.uncertain_depth = doubts


def _keep_certain_writes(shell: Shell, first: int, caller: Command) -> None:
    """Drop the task's uncertain writes. The agent did not type them, so they are left to the after-check."""
    writes = shell.effects.writes
    kept = []
    for at in range(first, len(writes)):
        write = writes[at]
        is_guess = at in shell.uncertain_writes or (
            write.by is not None and write.by.opaque and not is_file_tool(write.by)
        )
        shell.uncertain_writes.discard(at)
        if not is_guess:
            write.by = write.by or replace(caller, opaque=False)
            add_spellings(write.by, caller.spellings)
            kept.append(write)
    writes[first:] = kept


def _share_spellings(runner: Command, caller: Command, started: list[Command]) -> None:
    add_spellings(runner, caller.spellings)
    for command in started:
        if command.opaque and not command.writes_nothing:
            add_spellings(runner, command.spellings)
    for command in started:
        add_spellings(command, caller.spellings)


def propagate_dry_run(shell: Shell, first_command: int, first_write: int) -> None:
    """Mark the runner as a dry run if all its programs are, such as `prettier --check .`."""
    workers = [command for command in shell.effects.commands[first_command:] if command.opaque]
    if shell.current_command and workers and len(shell.effects.writes) == first_write:
        shell.current_command.writes_nothing = all(command.writes_nothing for command in workers)
