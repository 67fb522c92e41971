"""Programs that run shell code."""

from __future__ import annotations

from guards.shell.effects import UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_DETACHING = ("tmux", "screen", "at", "daemonize", "pm2")


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name.endswith("sh"):
        return _shell(shell, arguments, stdin)
    shell.hide()
    shell.effects.background |= name in _DETACHING
    shell.script(_code(shell, name, arguments), stdin, [])
    return None


def _code(shell: Machine, name: str, arguments: list[str]) -> str:
    if name == "watch":
        return " ".join(Options(arguments, "-n --interval", stops=True).operands)
    if name == "sg":
        return "".join(arguments[1:][-1:])
    if name == "tmux":
        verb, *words = Options(arguments, "-L -S -f", stops=True).operands or [""]
        options = Options(words, "-s -n -t -x -y -e -c", stops=True)
        is_here = verb in ("new", "new-session") and not options.has("-c")
        return "".join(options.operands[:1]) if is_here and len(options.operands) == 1 else ""
    options = Options(arguments, "-c --command -s -u -O --log-out")
    for target in [*options.operands[:1], *options.values("-O --log-out")] if name == "script" else ():
        shell.write(target, name)
    return "" if name in _DETACHING or {"-", "-l", "--login"} & set(arguments) else options.value("-c --command")


def _shell(shell: Machine, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(arguments, "-o -O --rcfile --init-file", stops=True)
    first = "".join(options.operands[:1])
    if options.has("-n --version"):
        return None
    if options.has("-c"):
        before, shell.options = shell.options, shell.options | set(options.values("-O"))
        output = shell.script(first, stdin, options.operands[1:])
        shell.options = before
        return output
    if options.has("-s") or first in ("", "-", "/dev/stdin"):
        return shell.script(read(stdin), UNKNOWN, ["sh", *options.operands[not options.has("-s") :]])
    if (path := shell.path(first)) and path in shell.disk.planned:  # this very command wrote it
        return shell.script(shell.text(first), stdin, options.operands)
    shell.hide()
    return None
