"""sed, and editing in place."""

from __future__ import annotations

import re
from collections.abc import Iterator

from guards.parsing.options import Options, word_at
from guards.shell.effects import REPLACE, UNKNOWN, WRITE, WriteKind
from guards.shell.programs import line_scripts
from guards.shell.programs.filters import input_of
from guards.shell.programs.regexes import search_patterns
from guards.shell.state import Shell, Stream

_IN_PLACE = r"-[Enrsuaz]*[iI]"
_BACKUP_SUFFIX = r"(?:[._~][\w.~-]{0,20})?"
_FLAGS = re.compile(r"[gpiImM0-9]*")


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(_in_gnu_spelling(shell, arguments), "-e -f -l -i? -I? --expression --file --line-length")
    script, operands = script_and_operands(shell, options, "-e --expression")
    for command, argument in _side_effects(script):
        if command == "w":
            shell.write(argument, "sed's w command")
        else:
            shell.mark_opaque()
            shell.run_script(argument, UNKNOWN, [])
    if UNKNOWN in script or UNKNOWN in operands:
        shell.mark_opaque()
    if not options.has("-i -I --in-place"):
        return _as_filter(shell, options, script, operands, stdin)
    if options.has("-n -z --quiet"):  # it changes even a file in which it finds nothing
        script = ""
    kind = WRITE if options.has("--follow-symlinks") else REPLACE
    suffix = options.value("-i -I --in-place")
    edit_in_place(shell, operands, "sed -i", suffix, script, kind, options.has("-E -r --regexp-extended"))
    return ""


def _in_gnu_spelling(shell: Shell, arguments: list[str]) -> list[str]:
    """Attach BSD's separate backup suffix to `-i`. Neither '' nor `.bak` could be a script."""
    for at, word in enumerate(arguments[:-1]):
        suffix = word_at(arguments, at + 1)
        if re.fullmatch(_IN_PLACE, word) and re.fullmatch(_BACKUP_SUFFIX, suffix) and not shell.exists(suffix):
            is_last = at + 2 == len(arguments)
            return arguments if is_last and suffix else [*arguments[:at], word + suffix, *arguments[at + 2 :]]
    return arguments


def _as_filter(shell: Shell, options: Options, script: str, operands: list[str], stdin: Stream) -> Stream:
    source = input_of(shell, operands, stdin)
    return lambda: line_scripts.sed(script, options, source)


def script_and_operands(shell: Shell, options: Options, inline: str) -> tuple[str, list[str]]:
    """Split off the script of sed or awk, which is the first operand unless an option gives it."""
    if not options.has(f"{inline} -f --file"):
        return "".join(options.operands[:1]), options.operands[1:]
    return "\n".join([*options.values(inline), *map(shell.read_text, options.values("-f --file"))]), options.operands


def edit_in_place(
    shell: Shell, operands: list[str], why: str, suffix: str, script: str, kind: WriteKind, extended: bool = True
) -> None:
    """Record an in-place edit. In a bulk edit, files in which `script` matches nothing are skipped."""
    shell.effects.needs_after_check = True
    for operand in operands:
        if operand in shell.unmatched_globs or shell.is_directory(operand):
            continue
        if not suffix and _is_unchanged(shell, operand, script, extended):
            continue
        shell.write(operand, why, kind)
        if suffix:
            shell.write(suffix.replace("*", operand) if "*" in suffix else operand + suffix, why, REPLACE)


def _is_unchanged(shell: Shell, name: str, script: str, extended: bool) -> bool:
    if not script or not (shell.in_bulk_edit or name in shell.bulk_files):
        return False
    searches = search_patterns(script, extended)
    text = shell.read_text(name)
    return searches is not None and UNKNOWN not in text and not any(each.search(text) for each in searches)


def _side_effects(script: str) -> Iterator[tuple[str, str]]:
    """Yield the script's commands with side effects: ("w", file) and ("e", command)."""
    at = 0
    while at < len(script):
        char = script[at]
        at += 1
        if char == "/":
            at = _after(script, at, "/")
        elif char == "\\":
            at = _after(script, at + 1, script[at : at + 1])
        elif char in "sy":
            at = _after_substitution(script, at)
            if script.startswith("e", at):  # as a flag it takes no command
                at += 1
                yield "e", ""
        elif char in "wWeaicrR#:btT":
            start = at
            at = _after(script, at, ";\n" if char in ":btT" else "\n") - 1
            if char in "wWe":
                yield char.lower(), script[start:at].strip()


def _after_substitution(script: str, at: int) -> int:
    mark = script[at : at + 1]
    end = _after(script, _after(script, at + 1, mark), mark)
    flags = _FLAGS.match(script, end)
    return max(end, flags.end()) if flags else end


def _after(script: str, at: int, marks: str) -> int:
    while at < len(script) and script[at] not in marks:
        at += 2 if script[at] == "\\" else 1
    return at + 1
