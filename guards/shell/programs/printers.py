"""echo, printf, ls and other programs that write no file, but whose output may name one."""

from __future__ import annotations

import os
import re
from itertools import takewhile

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell, Stream, as_lines
from guards.shell.words import unescape


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name in ("echo", "printf", "print"):
        shell.status = True
        return {"echo": _echo, "printf": _printf, "print": _print}[name](shell, arguments)
    options = Options(arguments, "-s -p --tmpdir? --suffix")
    if name == "mktemp":
        return _mktemp(shell, options)
    if name == "ls":
        cwd = shell.cwd
        return lambda: _ls(shell, options, cwd)
    return as_lines(_names(shell, name, options))


def _echo(shell: Shell, arguments: list[str]) -> str:
    options = list(takewhile(lambda word: re.fullmatch(r"-[neE]+", word), arguments))
    flags = "".join(options)
    text = " ".join(arguments[len(options) :])
    if "e" in flags or (shell.is_zsh and "E" not in flags):
        text = unescape(text)
    return text if "n" in flags else text + "\n"


def _print(shell: Shell, arguments: list[str]) -> str:
    """Return the output of zsh's `print`."""
    options = Options(arguments, "-f -u -v -C", stop_at_operand=True)
    shell.effects.needs_after_check |= not shell.is_zsh  # elsewhere it is some program
    if not options.has_only("-l -r -n -N"):
        return UNKNOWN
    text = ("\n" if options.has("-l -N") else " ").join(options.operands)
    if not options.has("-r"):
        text = unescape(text)
    return text if options.has("-n") else text + "\n"


def _printf(shell: Shell, arguments: list[str]) -> str:
    options = Options(arguments, "-v", stop_at_operand=True)
    text = _formatted(options.operand(0), options.operands[1:])
    for variable in options.values("-v"):
        shell.assign(variable, text)
    return "" if options.has("-v") else text


def _formatted(form: str, values: list[str]) -> str:
    pieces = unescape(form).replace("%%", "\1").replace("%d", "%s").split("%s")
    if "%" in "".join(pieces) or len(form) * len(values) >= 1 << 20:
        return UNKNOWN
    waiting = values[::-1]
    output: list[str] = []
    while not output or (waiting and len(pieces) > 1):  # the form is used again while values are left
        output.append(pieces[0])
        for piece in pieces[1:]:
            output += [waiting.pop() if waiting else "", piece]
    return "".join(output).replace("\1", "%")


def _names(shell: Shell, name: str, options: Options) -> list[str]:
    operands = options.operands
    if name == "pwd":
        return [shell.cwd or UNKNOWN]
    if name == "whoami":
        return [shell.value("USER") or UNKNOWN]
    if UNKNOWN in "".join(operands) or not operands:
        return [UNKNOWN]
    if name == "printenv":  # it does not show a variable of the command's own unless that is exported
        return [UNKNOWN if each in shell.variables else shell.environ.get(each, UNKNOWN) for each in operands]
    if name == "basename":
        return _basenames(options)
    if name == "seq":
        return _seq(options)
    return [_name(shell, name, options, operand) for operand in operands]


def _name(shell: Shell, program: str, options: Options, operand: str) -> str:
    if program == "which":
        return f"/usr/bin/{operand}"
    if program == "dirname":
        return os.path.dirname(operand.rstrip("/")) or "."
    is_plain = options.has("-f -e -m") if program == "readlink" else not options.has("--relative-to --relative-base")
    path = shell.path(operand)
    return os.path.realpath(path) if path and is_plain else UNKNOWN


def _basenames(options: Options) -> list[str]:
    names = options.operands
    suffix = options.value("-s --suffix")
    if not options.given:
        names = names[:1]
        suffix = options.operand(1)
    return [os.path.basename(name.rstrip("/")).removesuffix(suffix) for name in names]


def _seq(options: Options) -> list[str]:
    if options.given or len(options.operands) > 2 or not all(map(str.isdecimal, options.operands)):
        return [UNKNOWN]
    first = int(options.operands[0][:9]) if len(options.operands) == 2 else 1
    last = int(options.operands[-1][:9])
    return [str(number) for number in range(first, last + 1)] if last - first < 50 else [UNKNOWN]


def _mktemp(shell: Shell, options: Options) -> str:
    template = "".join(options.operands[:1])
    folder = options.value("-p --tmpdir")
    if not folder and (not template or options.has("-t --tmpdir")):
        folder = shell.value("TMPDIR") or "/tmp"
    name = os.path.join(folder, f"{template or 'tmp.XXXXXX'}{len(shell.disk.pending)}")
    if options.has("-d --directory"):
        shell.make_directory(name)
    elif not options.has("-u --dry-run"):
        shell.write(name, "mktemp", text="")
    return name + "\n"


def _ls(shell: Shell, options: Options, cwd: str | None) -> str:
    if not options.has_only("-1 -d -A -a") or not cwd or UNKNOWN in "".join(options.operands):
        return UNKNOWN
    paths = {each: os.path.normpath(os.path.join(cwd, each)) for each in options.operands or ["."]}
    if options.has("-d") or not any(map(shell.disk.is_directory, paths.values())):
        return as_lines(name for name, path in paths.items() if shell.disk.exists(path))
    return _listing(shell, options, list(paths.values()))


def _listing(shell: Shell, options: Options, paths: list[str]) -> str:
    if len(paths) > 1:  # each folder gets a heading
        return UNKNOWN
    return as_lines(name for name in shell.disk.listdir(paths[0]) if options.has("-A -a") or not name.startswith("."))
