"""Programs that write no file, but whose output may name one."""

from __future__ import annotations

import os

from guards.shell.effects import UNKNOWN
from guards.shell.options import Options
from guards.shell.words import unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name in ("echo", "printf"):
        shell.status = True
        return _echo(arguments) if name == "echo" else _printf(shell, arguments)
    options = Options(arguments, "-s -p --tmpdir? --suffix")
    if name == "mktemp":
        return _mktemp(shell, options)
    if name == "ls":
        cwd = shell.cwd
        return lambda: _ls(shell, options, cwd)
    return "".join(line + "\n" for line in _names(shell, name, options))


def _echo(arguments: list[str]) -> str:
    flags = ""
    while (
        arguments
        and arguments[0][:1] == "-"
        and arguments[0][1:]
        and not arguments[0][1:].strip("neE")
        and len(flags) < 9
    ):
        flags, arguments = flags + arguments[0], arguments[1:]
    text = " ".join(arguments)
    return (unescaped(text) if "e" in flags else text) + "\n" * ("n" not in flags)


def _printf(shell: Machine, arguments: list[str]) -> str:
    options = Options(arguments, "-v", stops=True)
    form, *values = options.operands or [""]
    pieces = unescaped(form).replace("%%", "\1").replace("%d", "%s").split("%s")
    text = UNKNOWN
    if not any("%" in piece for piece in pieces) and len(form) * len(values) < 1 << 20:
        step = len(pieces) - 1
        rounds = [values[start : start + step] for start in range(0, len(values) or 1, step)] if step else [[]]
        text = "".join(
            piece + value for each in rounds for piece, value in zip(pieces, each + [""] * len(pieces), strict=False)
        )
    for variable in options.values("-v"):
        shell.assign(variable, text)
    return text.replace("\1", "%") * (not options.has("-v"))


def _names(shell: Machine, name: str, options: Options) -> list[str]:
    operands = options.operands
    if name == "pwd":
        return [shell.cwd or UNKNOWN]
    if UNKNOWN in "".join(operands) or not operands:
        return [UNKNOWN]
    if name == "which":
        return [f"/usr/bin/{each}" for each in operands]
    if name == "basename":
        suffix = options.value("-s --suffix") or "".join(operands[1:2]) * (not options.has("-a"))
        return [
            os.path.basename(each.rstrip("/")).removesuffix(suffix) for each in operands[: None if options.given else 1]
        ]
    if name == "dirname":
        return [os.path.dirname(each.rstrip("/")) or "." for each in operands]
    if name == "seq":
        numbers = [int(each[:9]) for each in operands if each.isdecimal()]
        first, last = [1, *numbers][-2:] if len(numbers) == len(operands) < 3 and not options.given else (0, 99)
        return [str(number) for number in range(first, last + 1)] if last - first < 50 else [UNKNOWN]
    is_plain = options.has("-f -e -m") if name == "readlink" else not options.has("--relative-to --relative-base")
    return [os.path.realpath(path) if (path := shell.path(each)) and is_plain else UNKNOWN for each in operands]


def _mktemp(shell: Machine, options: Options) -> str:
    template, folder = "".join(options.operands[:1]), options.value("-p --tmpdir")
    if not folder and (not template or options.has("-t --tmpdir")):
        folder = shell.value("TMPDIR") or "/tmp"
    name = os.path.join(folder, f"{template or 'tmp.XXXXXX'}{len(shell.disk.planned)}")
    if options.has("-d --directory"):
        shell.make_directory(name)
    elif not options.has("-u --dry-run"):
        shell.write(name, "mktemp", text="")
    return name + "\n"


def _ls(shell: Machine, options: Options, cwd: str | None) -> str:
    if (
        any(name not in ("-1", "-d", "-A") for name, _ in options.given)
        or not cwd
        or UNKNOWN in "".join(options.operands)
    ):
        return UNKNOWN
    paths = {each: os.path.normpath(os.path.join(cwd, each)) for each in options.operands or ["."]}
    folders = [] if options.has("-d") else [path for path in paths.values() if shell.disk.is_directory(path)]
    if folders and len(paths) > 1:
        return UNKNOWN
    names = (
        [name for name in shell.disk.names(folders[0]) if name[0] != "." or options.has("-A")]
        if folders
        else [each for each, path in paths.items() if shell.disk.exists(path)]
    )
    return "".join(name + "\n" for name in names)
