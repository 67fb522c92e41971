"""Where a command's input comes from, and which files its output goes to."""

from __future__ import annotations

from guards.shell import expansion
from guards.shell.effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream
    from guards.shell.syntax import Node, Redirect

    Target = tuple[str, str, bool, str | None]  # the file, the operator, is it stdout?, the directory


def opened(shell: Machine, node: Node, stdin: Stream) -> tuple[Stream, list[Target]]:
    """The new input, and the outputs."""
    targets: list[Target] = []
    for redirect in node.redirects:
        if redirect.operator.startswith("<") and redirect.operator != "<>":
            source = _input(shell, redirect)
            stdin = source if redirect.number in ("", "0") else stdin
        else:
            targets += _outputs(shell, redirect)
    return stdin, targets


def _name(shell: Machine, redirect: Redirect) -> str:
    names = expansion.fields(shell, redirect.target)
    return names[0] if len(names) == 1 else ""


def _input(shell: Machine, redirect: Redirect) -> Stream:
    if redirect.operator == "<<<":
        return expansion.joined(shell, redirect.target) + "\n"
    if redirect.operator.startswith("<<"):
        return expansion.joined(shell, redirect.body)
    name = _name(shell, redirect)
    if redirect.operator == "<&" or not (path := shell.path(name)):
        return UNKNOWN
    shell.note_read(name)
    return lambda: shell.disk.text(path)


def _outputs(shell: Machine, redirect: Redirect) -> list[Target]:
    name, operator, is_stdout = _name(shell, redirect), redirect.operator, redirect.number in ("", "1")
    if operator == ">&" and (name.removesuffix("-").isdigit() or name in ("-", UNKNOWN)):
        shell.effects.is_doubtful |= name == UNKNOWN  # it may be a file's name
        return [("", operator, True, None)] if is_stdout else []
    return [(name, operator, is_stdout and operator != "<>", shell.cwd)] if name else []


def deliver(shell: Machine, output: Stream, targets: list[Target]) -> Stream:
    """Write `output` to the targets, and return what is left on stdout."""
    cwd, by, shell.by = shell.cwd, shell.by, None
    for name, operator, is_stdout, shell.cwd in targets:
        if name and not name.startswith("/dev/"):
            text = output if is_stdout and isinstance(output, str) else UNKNOWN
            shell.write(name, f"the redirection {operator}", text=text, appends=operator.endswith(">>"))
    shell.cwd, shell.by = cwd, by
    return "" if any(is_stdout for _, _, is_stdout, _ in targets) else output
