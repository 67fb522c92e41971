"""The commands that change the shell itself."""

from __future__ import annotations

import os

from guards.shell import evasions
from guards.shell.disk import DIRECTORY, FILE, GONE, LINK
from guards.shell.effects import UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from guards.shell.analysis import Shell
    from guards.shell.machine import Machine, Stream


def _cd(shell: Shell, argv: list[str], stdin: Stream) -> None:
    name = next(iter(Options(argv[1:]).operands), shell.value("HOME") or UNKNOWN)
    name = (shell.value("OLDPWD") or UNKNOWN) if name == "-" else name or "."
    is_known = UNKNOWN not in name and len(name) < 4096 and (shell.cwd or name.startswith("/"))
    is_known = is_known and (name.startswith(("/", ".")) or not shell.value("CDPATH"))
    target = os.path.normpath(os.path.join(shell.cwd or "", name)) if is_known else None
    target = os.path.realpath(target) if target and "-P" in argv else target
    if target and not shell.disk.is_directory(target) and not shell.has_run_unknown:
        shell.status = False
        return
    if argv[0] == "pushd":
        shell.assign("dirs", [shell.cwd or UNKNOWN, *(shell.values("dirs[@]") or ())[:50]])
    shell.variables["OLDPWD"], shell.cwd = shell.cwd or UNKNOWN, target
    shell.status = True if target and shell.disk.is_directory(target) else None


def _popd(shell: Shell, argv: list[str], stdin: Stream) -> None:
    if stack := shell.values("dirs[@]"):
        shell.cwd, shell.variables["dirs"] = shell.path(stack[0]), stack[1:]


def _declare(shell: Shell, argv: list[str], stdin: Stream) -> str:
    options = Options([word.replace("+x", "-n") if word == "+x" else word for word in argv[1:]])
    for word in options.operands:
        name, equals, value = word.partition("=")
        if equals:
            shell.assign(name, value)
        elif argv[0] == "unset" or options.has("-n"):
            evasions.on_unset(shell, name)
            shell.variables |= {name: ""} if argv[0] == "unset" and len(shell.variables) < 200 else {}
    return UNKNOWN * (not options.operands and len(argv) > 1)


def _set(shell: Shell, argv: list[str], stdin: Stream) -> None:
    options = Options(argv[1:], "-o", stops=True)
    shell.options |= {"noglob"} if options.has("-f") or "noglob" in argv else set()
    if options.separator is not None or (options.operands and not options.operands[0].startswith("+")):
        shell.variables["@"] = options.operands


def _shopt(shell: Shell, argv: list[str], stdin: Stream) -> None:
    names = set(argv[2:]) & {"globstar", "dotglob", "nullglob", "extglob"}
    shell.options = shell.options | names if "-s" in argv else shell.options - names if "-u" in argv else shell.options


def _shift(shell: Shell, argv: list[str], stdin: Stream) -> None:
    count, now = "".join(argv[1:2]) or "1", shell.values("@") or []
    shell.variables["@"] = now[int(count[:9]) :] if count.isdecimal() and UNKNOWN not in now else [UNKNOWN]


def _read(shell: Shell, argv: list[str], stdin: Stream) -> None:
    options = Options(argv[1:], "-a -d -n -N -p -t -u -i")
    text = UNKNOWN if options.has("-u -n -N") else read(stdin)
    if argv[0] != "read":
        shell.assign(argv[-1] if len(argv) > 1 else "MAPFILE", text.splitlines())
        return
    names, line, separator = options.operands or ["REPLY"], text.partition("\n")[0], shell.value("IFS")
    cut = separator[0] if separator and not separator.isspace() else None
    values = [line] if separator == "" else line.strip().split(cut, len(names) - 1)
    for name, value in zip(names, [*values, *[""] * len(names)], strict=False):
        shell.assign(name, UNKNOWN if UNKNOWN in line else value)
    for name in options.values("-a"):
        shell.assign(name, line.split(cut))


def _eval(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    shell.has_lost_track |= UNKNOWN in "".join(argv)
    return shell.script(" ".join(argv[1:]), stdin)


def _source(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    """A file of plain assignments is read. Anything else is project code, which may do anything."""
    from guards.shell.syntax import assigned_name

    text = read(stdin) if argv[1:] == ["/dev/stdin"] else shell.text("".join(argv[1:2]))
    lines = [line.strip().removeprefix("export ") for line in text.split("\n")]
    is_plain = all(not line or line[0] == "#" or (assigned_name(line) and "(" not in line) for line in lines)
    if UNKNOWN not in text and (is_plain or argv[1].startswith("/dev/")):
        return shell.script(text, UNKNOWN)
    shell.has_lost_track = True
    return shell.program(argv, stdin)


def _trap(shell: Shell, argv: list[str], stdin: Stream) -> None:
    if len(argv) > 2 and not argv[1].startswith("-"):
        shell.traps.append(argv[1])


def _leave(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.leaving = argv[0]


def _wait(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.jobs = max(0, shell.jobs - len(argv) + 1) if len(argv) > 1 else 0


def _constant(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.status = argv[0] != "false"


def _test(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.status = test(shell, argv[1 : -1 if argv[0] == "[" else None])


def test(shell: Machine, words: list[str], has_patterns: bool = False) -> bool | None:
    """The outcome of a simple `test`, where it is certain."""
    if UNKNOWN in "".join(words) or len(words) > 4:
        return None
    if words[:1] == ["!"]:
        return None if (inner := test(shell, words[1:], has_patterns)) is None else not inner
    if len(words) == 3 and words[1] in ("=", "==", "!="):
        from guards.core.wildcards import fits

        return (fits(words[2][:500], words[0][:500]) if has_patterns else words[0] == words[2]) == (words[1] != "!=")
    if len(words) == 2 and words[0] in ("-n", "-z"):
        return bool(words[1]) == (words[0] == "-n")
    path = shell.path(words[1]) if len(words) == 2 else None
    if path and shell.has_run_unknown and not shell.disk.exists(path):
        return None
    if path and words[0] in ("-e", "-f", "-d", "-L", "-h"):
        kind = shell.disk.kind(path, follows=words[0] not in ("-L", "-h"))
        return kind != GONE if words[0] == "-e" else kind == {"-f": FILE, "-d": DIRECTORY}.get(words[0], LINK)
    if path and words[0] in ("-s", "-x") and shell.disk.real(path) == path:
        return os.access(path, os.X_OK) if words[0] == "-x" else os.path.exists(path) and os.path.getsize(path) > 0
    return None


def _as_builtin(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    options = Options(argv[1:], "-a", stops=True)
    if options.has("-v -V") or not options.operands:
        return (
            "".join(f"/usr/bin/{each}\n" for each in options.operands)
            if options.has("-v")
            else UNKNOWN * options.has("-V")
        )
    handler = HANDLERS.get(options.operands[0]) if options.operands[0] not in ("command", "builtin", "exec") else None
    return (handler(shell, options.operands, stdin) or "") if handler else shell.program(options.operands, stdin)


HANDLERS: dict[str, Callable[[Shell, list[str], Stream], Stream | None]] = {
    name: handler
    for names, handler in (
        ("cd pushd", _cd),
        ("popd", _popd),
        ("export declare local readonly typeset unset", _declare),
        ("set", _set),
        ("shopt", _shopt),
        ("shift", _shift),
        ("read mapfile readarray", _read),
        ("eval", _eval),
        ("source .", _source),
        ("trap", _trap),
        ("exit return break continue", _leave),
        ("wait", _wait),
        ("true false :", _constant),
        ("test [", _test),
        ("command builtin exec", _as_builtin),
    )
    for name in names.split()
}
