"""Stream and line editors."""

from __future__ import annotations

from guards.shell.effects import REPLACE, UNKNOWN, WRITE
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

    from guards.shell.machine import Machine, Stream


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name.endswith("sed"):
        _sed(shell, arguments)
        return (lambda: _substituted(arguments[0], read(stdin))) if len(arguments) == 1 else None
    if name.endswith("awk"):
        _awk(shell, arguments)
    elif name == "dd":
        for word in arguments:
            if word.startswith("of="):
                shell.write(word[3:], "dd of=")
    elif name == "sqlite3":
        _sqlite(shell, arguments, stdin)
    else:
        _line_editor(shell, name, arguments, stdin)
    return None


def _substituted(script: str, text: str) -> str:
    """What one plain `s` command makes of a short list of names."""
    search = substitution(script, extended=False) if len(text) < 20_000 and UNKNOWN not in text + script else None
    *_, new, flags = script.rstrip(";").split(script[1]) if search else ("", "")
    if not search or "\\" + script[1] in script or "&" in new or "\\" in new:
        return UNKNOWN
    return "".join(search.sub(new, line, count=int("g" not in flags)) + "\n" for line in text.splitlines())


def _script_and_operands(shell: Machine, options: Options, inline: str) -> tuple[str, list[str]]:
    """sed and awk take their first operand for the script, unless an option gives one."""
    if not options.has(f"{inline} -f --file"):
        return "".join(options.operands[:1]), options.operands[1:]
    return "\n".join([*options.values(inline), *map(shell.text, options.values("-f --file"))]), options.operands


def _sed(shell: Machine, arguments: list[str]) -> None:
    if "-i" in arguments[:-1] and arguments[arguments.index("-i") + 1] == "":  # as macOS spells it
        arguments = [word for word in arguments if word]
    options = Options(arguments, "-e -f -l -i? --expression --file --line-length")
    script, operands = _script_and_operands(shell, options, "-e --expression")
    for command, argument in _sed_commands(script):
        if command == "w":
            shell.write(argument, "sed's w command")
        elif command == "e":
            shell.hide()
    if UNKNOWN in script or UNKNOWN in operands:
        shell.hide()
    if not options.has("-i --in-place"):
        for operand in operands:
            shell.note_read(operand)
        return
    search = substitution(script, options.has("-E -r")) if shell.is_sweeping and not options.has("-n") else None
    kind = WRITE if options.has("--follow-symlinks") else REPLACE
    in_place(shell, operands, "sed -i", options.value("-i --in-place"), search, kind)


def in_place(
    shell: Machine, operands: list[str], why: str, suffix: str, search: re.Pattern[str] | None, kind: str
) -> None:
    """In a sweep over many files, one in which `search` finds nothing stays as it is."""
    for operand in operands:
        if operand in shell.unmatched or shell.is_directory(operand):
            continue
        if search and not suffix and UNKNOWN not in (text := shell.text(operand)) and not search.search(text):
            shell.hide()
            continue
        shell.write(operand, why, kind)
        if suffix and "*" not in suffix:
            shell.write(operand + suffix, why, REPLACE)


def substitution(script: str, extended: bool) -> re.Pattern[str] | None:
    """What a script of one plain `s` command looks for."""
    from guards.shell.programs.regexes import compiled

    mark = script[1:2]
    if script[:1] != "s" or not mark or mark.isalnum():
        return None
    parts = script.rstrip(";").replace("\\" + mark, "\1").split(mark)
    if len(parts) != 4 or parts[3].strip("gIi") or not parts[1] or "\\n" in parts[1]:
        return None
    return compiled(parts[1].replace("\1", f"[{mark}]"), extended, ignore_case="i" in parts[3].lower())


def _sed_commands(script: str) -> list[tuple[str, str]]:
    """The commands that reach outside: (w, file) and (e, "")."""
    found, at = [], 0
    while at < len(script):
        char, at = script[at], at + 1
        if char in "/\\":
            at = _after(script, at, "/") if char == "/" else _after(script, at + 1, script[at : at + 1])
        elif char in "sy":
            at = _after(script, _after(script, at + 1, script[at : at + 1]), script[at : at + 1])
            while script[at : at + 1] in tuple("gpiImM0123456789"):
                at += 1
        elif char in "wWeaicrR#:btT":
            start = at
            while at < len(script) and script[at] not in (";\n" if char in ":btT" else "\n"):
                at += 2 if script[at] == "\\" else 1
            found += [(char.lower(), script[start:at].strip())] if char in "wWe" else []
    return found


def _after(script: str, at: int, mark: str) -> int:
    while at < len(script) and script[at] != mark:
        at += 2 if script[at] == "\\" else 1
    return at + 1


def _awk(shell: Machine, arguments: list[str]) -> None:
    options = Options(arguments, "-f -v -F -i -e --file --assign --include --source --field-separator", stops=True)
    script, operands = _script_and_operands(shell, options, "-e --source")
    settings = dict(word.partition("=")[::2] for word in options.values("-v --assign") + operands if "=" in word)
    operands = [word for word in operands if "=" not in word]
    if any("inplace" in value for value in options.values("-i --include")) or '@include "inplace"' in script:
        in_place(shell, operands, "awk -i inplace", "", None, REPLACE)
    for operand in operands:
        shell.note_read(operand)
    if any(sign in script for sign in (">", "|", "system", UNKNOWN)):
        from guards.shell.inline import scripts

        scripts.awk(shell, script, settings)


def _line_editor(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> None:
    shell.hide()
    options = Options(arguments, "-p" if name == "ed" else "-c --cmd -u -S -i -T")
    operands = [word for word in options.operands if word[:1] not in "+-"]
    script = [*options.values("-c --cmd"), *(word[1:] for word in options.operands if word[:1] == "+")]
    is_text = False
    for line in [*(each for given in script for each in given.split("|")), *read(stdin).split("\n")]:
        command, _, argument = line.strip().lstrip(":%,0123456789$").partition(" ")
        if is_text or command in ("a", "i", "c"):
            is_text = line != "."
        elif command.rstrip("!") in ("w", "W", "wq", "x", "wa", "wqa", "xa", "write", "update", "saveas"):
            for target in [argument.strip().lstrip("> ")] if argument.strip() else operands:
                if not target.startswith("!"):
                    shell.write(target, name)


def _sqlite(shell: Machine, arguments: list[str], stdin: Stream) -> None:
    shell.hide()
    options = Options(arguments, "-cmd -separator -init -nullvalue -newline", single_dash=True)
    database, *statements = options.operands or [""]
    lines = [line.split() for text in statements or [read(stdin)] for line in text.replace(";", "\n").split("\n")]
    for words in filter(None, lines):
        if words[0] in (".output", ".once", ".backup", ".save") and words[1:] and words[-1] != "stdout":
            shell.write(words[-1].strip("'\""), f"sqlite3 {words[0]}")
        changes = words[0].lower() in ("insert", "update", "delete", "create", "drop", "alter", "replace", ".import")
        if changes and database not in ("", ":memory:") and not options.has("-readonly"):
            shell.write(database, "sqlite3")
