"""Redirections: where a command's input comes from, and which files its output goes to."""

from __future__ import annotations

from typing import NamedTuple

from guards.shell import expansion
from guards.shell.disk import is_device
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell, Stream
from guards.shell.syntax import Redirect, ShellNode


class OutputTarget(NamedTuple):
    name: str  # "" for another descriptor
    operator: str
    is_stdout: bool
    cwd: str | None


def resolve(shell: Shell, node: ShellNode, stdin: Stream) -> tuple[Stream, list[OutputTarget]]:
    """Expand a node's redirections, and return its new input and its output targets."""
    targets: list[OutputTarget] = []
    for redirect in node.redirects:
        if redirect.operator.startswith("<") and redirect.operator != "<>":
            source = _input(shell, redirect)
            stdin = source if redirect.number in ("", "0") else stdin
        else:
            targets += _outputs(shell, redirect)
    return stdin, targets


def _name(shell: Shell, redirect: Redirect) -> str:
    names = expansion.expand_word(shell, redirect.target)
    return names[0] if len(names) == 1 else ""


def _input(shell: Shell, redirect: Redirect) -> Stream:
    if redirect.operator == "<<<":
        return expansion.expand_string(shell, redirect.target) + "\n"
    if redirect.operator.startswith("<<"):
        return expansion.expand_string(shell, redirect.body)
    name = _name(shell, redirect)
    if redirect.operator == "<&" or not (path := shell.path(name)):
        return UNKNOWN
    shell.record_read(name)
    return lambda: shell.disk.read_text(path)


def _outputs(shell: Shell, redirect: Redirect) -> list[OutputTarget]:
    names = expansion.expand_word(shell, redirect.target)
    operator = redirect.operator
    is_stdout = redirect.number in ("", "1") and operator != "<>"
    if len(names) != 1 and not shell.is_zsh:  # bash calls it ambiguous; zsh writes to them all
        shell.effects.needs_after_check = True
        return []
    if operator == ">&" and _is_descriptor("".join(names)):
        shell.effects.needs_after_check |= names == [UNKNOWN]  # it may be a file's name
        return [OutputTarget("", operator, is_stdout, shell.cwd)]
    return [OutputTarget(name, operator, is_stdout, shell.cwd) for name in names if name]


def _is_descriptor(name: str) -> bool:
    return name.removesuffix("-").isdigit() or name in ("-", UNKNOWN)


def write_output(shell: Shell, output: Stream, targets: list[OutputTarget]) -> Stream:
    """Write `output` to the targets, and return what is left on stdout."""
    if not targets:
        return output
    cwd = shell.cwd
    caller = shell.current_command
    shell.current_command = None
    for target in targets:
        shell.cwd = target.cwd
        _write(shell, target, output)
    shell.cwd = cwd
    shell.current_command = caller
    return "" if any(target.is_stdout for target in targets) else output


def _write(shell: Shell, target: OutputTarget, output: Stream) -> None:
    if is_device(target.name):
        # `/dev/fd/3` may be a file that was opened for reading, and `/dev/../` is anywhere.
        shell.effects.needs_after_check |= target.name not in ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")
    elif target.name:
        text = output if target.is_stdout and isinstance(output, str) else UNKNOWN
        shell.write(target.name, f"the redirection {target.operator}", text=text, appends=">>" in target.operator)
