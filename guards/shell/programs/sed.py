"""sed, and editing in place."""

from __future__ import annotations

from guards.shell.effects import REPLACE, UNKNOWN, WRITE
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if "-i" in arguments[:-1] and arguments[arguments.index("-i") + 1] == "":  # as macOS spells it
        arguments = [word for word in arguments if word]
    options = Options(arguments, "-e -f -l -i? --expression --file --line-length")
    script, operands = script_and_operands(shell, options, "-e --expression")
    for command, argument in _reaching_out(script):
        if command == "w":
            shell.write(argument, "sed's w command")
        else:
            shell.hide()
            shell.script(argument, UNKNOWN, [])
    if UNKNOWN in script or UNKNOWN in operands:
        shell.hide()
    is_extended = options.has("-E -r --regexp-extended")
    if not options.has("-i --in-place"):
        return _as_filter(shell, options, script, operands, stdin)
    script = "" if options.has("-n -z --quiet") else script
    kind = WRITE if options.has("--follow-symlinks") else REPLACE
    in_place(shell, operands, "sed -i", options.value("-i --in-place"), script, kind, is_extended)
    return ""


def _as_filter(shell: Machine, options: Options, script: str, operands: list[str], stdin: Stream) -> Stream:
    from guards.shell.programs.filters import source_of

    source = source_of(shell, operands, stdin)

    def output() -> str:
        from guards.shell.programs import line_scripts

        return line_scripts.sed(script, options, source)

    return output


def script_and_operands(shell: Machine, options: Options, inline: str) -> tuple[str, list[str]]:
    """sed and awk take their first operand for the script, unless an option gives one."""
    if not options.has(f"{inline} -f --file"):
        return "".join(options.operands[:1]), options.operands[1:]
    return "\n".join([*options.values(inline), *map(shell.text, options.values("-f --file"))]), options.operands


def in_place(
    shell: Machine, operands: list[str], why: str, suffix: str, script: str, kind: str, extended: bool = True
) -> None:
    """A file that a sweep has met, and in which `script` finds nothing, stays as it is."""
    shell.effects.is_doubtful = True
    for operand in operands:
        is_met = shell.is_sweeping or operand in shell.swept
        if operand in shell.unmatched or shell.is_directory(operand):
            continue
        if is_met and script and not suffix and _finds_nothing(script, extended, shell.text(operand)):
            continue
        shell.write(operand, why, kind)
        if suffix:
            shell.write(suffix.replace("*", operand) if "*" in suffix else operand + suffix, why, REPLACE)


def _finds_nothing(script: str, extended: bool, text: str) -> bool:
    from guards.shell.programs.regexes import searches_of

    searches = searches_of(script, extended)
    return searches is not None and UNKNOWN not in text and not any(each.search(text) for each in searches)


def _reaching_out(script: str) -> list[tuple[str, str]]:
    """The commands that reach outside: (w, file) and (e, command)."""
    found, at = list[tuple[str, str]](), 0
    while at < len(script):
        char, at = script[at], at + 1
        if char in "/\\":
            at = _after(script, at, "/") if char == "/" else _after(script, at + 1, script[at : at + 1])
        elif char in "sy":
            at = _after(script, _after(script, at + 1, script[at : at + 1]), script[at : at + 1])
            while script[at : at + 1] in tuple("gpiImM0123456789"):
                at += 1
            if script[at : at + 1] == "e":  # as a flag it takes no command
                found, at = [*found, ("e", "")], at + 1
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
