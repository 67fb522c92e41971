"""Shell builtins: the commands that change the shell's own state."""

from __future__ import annotations

import os
from collections.abc import Callable

from guards.parsing.options import Options, word_at
from guards.shell import conditions, script_files
from guards.shell.effects import UNKNOWN, Command
from guards.shell.state import MAX_PATH_LENGTH, MAX_VARIABLES, Shell, Stream, read
from guards.shell.syntax import assigned_name

_ZSH_OPTIONS = {
    "globdots": "dotglob",
    "cshnullglob": "nullglob",
    **{name: name for name in "dotglob nullglob extendedglob kshglob shwordsplit globsubst noglob nonomatch".split()},
}
_PREFIXES = ("command", "builtin", "exec", "noglob", "-")


def run(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    """Run a builtin, or a program if `argv[0]` is not one."""
    handler = _HANDLERS.get(argv[0])
    if handler is None:
        return shell.run_program(argv, stdin)
    shell.effects.commands.append(Command(argv, shell.cwd, opaque=False, spellings=(tuple(argv),), is_builtin=True))
    return handler(shell, argv, stdin) or ""


def _cd(shell: Shell, argv: list[str], stdin: Stream) -> None:
    target = _resolve_directory(shell, _destination(shell, Options(argv[1:]).operands))
    if target and "-P" in argv:
        target = os.path.realpath(target)
    is_there = target is not None and shell.disk.is_directory(target)
    if target and not is_there and not shell.has_unknown_files:
        shell.status = False
        return
    if argv[0] == "pushd":
        push_directory(shell)
    shell.variables["OLDPWD"] = shell.cwd or UNKNOWN
    shell.cwd = target
    shell.status = is_there or None


def _destination(shell: Shell, operands: list[str]) -> str:
    if not operands:
        return shell.value("HOME") or UNKNOWN
    if len(operands) == 2 and shell.is_zsh:  # `cd old new` replaces a part of the present path
        return (shell.cwd or UNKNOWN).replace(operands[0], operands[1], 1)
    if operands[0] == "-":
        return shell.value("OLDPWD") or UNKNOWN
    return operands[0] or "."


def _resolve_directory(shell: Shell, name: str) -> str | None:
    if UNKNOWN in name or len(name) >= MAX_PATH_LENGTH:
        return None
    if name.startswith("/"):
        return os.path.normpath(name)
    if shell.cwd is None or (shell.value("CDPATH") and not name.startswith(".")):
        return None
    return os.path.normpath(os.path.join(shell.cwd, name))


def push_directory(shell: Shell) -> None:
    stack = shell.values("dirs[@]") or []
    shell.assign("dirs", [shell.cwd or UNKNOWN, *stack[:50]])


def _popd(shell: Shell, argv: list[str], stdin: Stream) -> None:
    pop_directory(shell)


def pop_directory(shell: Shell) -> None:
    if stack := shell.values("dirs[@]"):
        shell.cwd = shell.path(stack[0])
        shell.variables["dirs"] = stack[1:]


def _declare(shell: Shell, argv: list[str], stdin: Stream) -> str:
    options = Options(["-n" if word == "+x" else word for word in argv[1:]])
    for word in options.operands:
        name, equals, value = word.partition("=")
        if equals:
            shell.assign(name, value)
        elif argv[0] == "unset":
            _unset(shell, name)
        elif options.has("-n"):
            shell.record_unset(name)
    is_listing = len(argv) > 1 and not options.operands
    return UNKNOWN if is_listing else ""


def _unset(shell: Shell, name: str) -> None:
    shell.record_unset(name)
    shell.effects.needs_after_check = True  # we keep it as empty, which `${name-word}` tells apart
    if len(shell.variables) < MAX_VARIABLES:
        shell.variables[name] = ""


def _set(shell: Shell, argv: list[str], stdin: Stream) -> None:
    options = Options(argv[1:], "-o", stop_at_operand=True)
    if options.has("-A") and options.operands:  # zsh's and ksh's way to fill an array
        shell.assign(options.operands[0], options.operands[1:])
    else:
        _set_options(shell, argv, options)


def _set_options(shell: Shell, argv: list[str], options: Options) -> None:
    if "noglob" in argv or (options.has("-f") and not shell.is_zsh):
        shell.options.add("noglob")
    if shell.is_zsh and options.has("-o"):
        _setopt(shell, ["setopt", *options.values("-o")], "")
    if options.separator is not None or (options.operands and not options.operands[0].startswith("+")):
        shell.variables["@"] = options.operands


def _shopt(shell: Shell, argv: list[str], stdin: Stream) -> None:
    names = set(argv[2:]) & {"globstar", "dotglob", "nullglob", "extglob"}
    if "-s" in argv:
        shell.options |= names
    elif "-u" in argv:
        shell.options -= names


def _setopt(shell: Shell, argv: list[str], stdin: Stream) -> None:
    """Apply zsh's `setopt` or `unsetopt`. Names ignore case and underscores, and a `no` prefix negates."""
    for word in argv[1:]:
        name = word.lower().replace("_", "")
        is_on = argv[0] == "setopt"
        if name not in _ZSH_OPTIONS:
            name = "no" + name if "no" + name in _ZSH_OPTIONS else name.removeprefix("no")
            is_on = not is_on
        if name not in _ZSH_OPTIONS:
            shell.effects.needs_after_check = True
        elif is_on:
            shell.options.add(_ZSH_OPTIONS[name])
        else:
            shell.options.discard(_ZSH_OPTIONS[name])


def _shift(shell: Shell, argv: list[str], stdin: Stream) -> None:
    count = word_at(argv, 1) or "1"
    now = shell.values("@") or []
    shell.variables["@"] = now[int(count[:9]) :] if count.isdecimal() and UNKNOWN not in now else [UNKNOWN]


def _read(shell: Shell, argv: list[str], stdin: Stream) -> None:
    options = Options(argv[1:], "-a -d -n -N -p -t -u -i")
    text = UNKNOWN if options.has("-u -n -N") else read(stdin)
    if argv[0] == "read":
        _read_line(shell, options, text.partition("\n")[0])
    else:
        shell.effects.needs_after_check |= options.has("-C")  # a callback
        shell.assign(argv[-1] if len(argv) > 1 else "MAPFILE", text.splitlines())


def _read_line(shell: Shell, options: Options, line: str) -> None:
    names = options.operands or ["REPLY"]
    separator = shell.value("IFS")
    cut = separator[0] if separator and not separator.isspace() else None
    values = [line] if separator == "" else line.strip().split(cut, len(names) - 1)
    for at, name in enumerate(names):
        shell.assign(name, UNKNOWN if UNKNOWN in line else word_at(values, at))
    for name in options.values("-a"):
        shell.assign(name, line.split(cut))


def _eval(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    shell.has_unknown_variables |= UNKNOWN in "".join(argv)
    return shell.run_script(" ".join(argv[1:]), stdin)


def _source(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    """Apply a sourced file of plain assignments. Treat any other file as an unknown program."""
    text = read(stdin) if argv[1:] == ["/dev/stdin"] else shell.read_text(word_at(argv, 1))
    lines = [line.strip().removeprefix("export ") for line in text.split("\n")]
    is_plain = all(not line or line[0] == "#" or (assigned_name(line) and "(" not in line) for line in lines)
    if UNKNOWN not in text and (is_plain or argv[1].startswith("/dev/")):
        return shell.run_script(text, UNKNOWN)
    if not shell.was_written(word_at(argv, 1)) and script_files.text_to_run(shell, word_at(argv, 1)):
        return shell.run_script(text, stdin)
    shell.has_unknown_variables = True
    return shell.run_program(argv, stdin)


def _trap(shell: Shell, argv: list[str], stdin: Stream) -> None:
    words = Options(argv[1:], stop_at_operand=True).operands
    if len(words) > 1 and words[0] != "-":
        shell.effects.needs_after_check = True  # it runs at a time that we cannot tell
        shell.traps.append(words[0])


def _jump(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.pending_jump = argv[0]


def _wait(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.background_jobs = max(0, shell.background_jobs - len(argv) + 1) if len(argv) > 1 else 0


def _constant(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.status = argv[0] != "false"


def _test(shell: Shell, argv: list[str], stdin: Stream) -> None:
    shell.status = conditions.evaluate(shell, argv[1:-1] if argv[0] == "[" else argv[1:])


def _run_prefixed(shell: Shell, argv: list[str], stdin: Stream) -> Stream:
    options = Options(argv[1:], "-a", stop_at_operand=True)
    if options.has("-v"):
        return "".join(f"/usr/bin/{each}\n" for each in options.operands)
    if options.has("-V"):
        return UNKNOWN
    if not options.operands:
        shell.effects.needs_after_check |= argv[0] == "-"
        return ""
    if options.operands[0] in _PREFIXES:
        return shell.run_program(options.operands, stdin)
    return run(shell, options.operands, stdin)


_HANDLERS: dict[str, Callable[[Shell, list[str], Stream], Stream | None]] = {
    name: handler
    for names, handler in (
        ("cd pushd chdir", _cd),
        ("popd", _popd),
        ("export declare local readonly typeset unset", _declare),
        ("set", _set),
        ("shopt", _shopt),
        ("setopt unsetopt", _setopt),
        ("autoload zmodload rehash disown", _constant),
        ("shift", _shift),
        ("read mapfile readarray", _read),
        ("eval", _eval),
        ("source .", _source),
        ("trap", _trap),
        ("exit return break continue", _jump),
        ("wait", _wait),
        ("true false :", _constant),
        ("test [", _test),
        ("command builtin exec noglob -", _run_prefixed),
    )
    for name in names.split()
}
