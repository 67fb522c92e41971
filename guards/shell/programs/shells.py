"""Programs that run shell code."""

from __future__ import annotations

from guards.parsing.options import Options, split_at, word_at
from guards.shell import script_files
from guards.shell.effects import UNKNOWN
from guards.shell.state import EMPTY_ENVIRONMENT, Shell, Stream, default_options, read

_DETACHING = ("tmux", "screen", "at", "daemonize", "pm2")


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name.endswith("sh"):
        return _shell(shell, name, arguments, stdin)
    shell.mark_opaque()
    shell.effects.background |= name in _DETACHING
    if name == "script":
        _script_command(shell, arguments, stdin)
    else:
        shell.run_script(_code(name, arguments), stdin, [])
    return None


def _script_command(shell: Shell, arguments: list[str], stdin: Stream) -> None:
    options = Options(arguments, "-c --command -O --log-out")
    for target in [*options.operands[:1], *options.values("-O --log-out")]:
        shell.write(target, "script")
    if options.has("-c --command"):
        shell.run_script(options.value("-c --command"), stdin, [])
    else:  # BSD's takes the command after the file
        shell.run_program(Options(arguments, "-t", stop_at_operand=True).operands[1:], stdin)


def _code(name: str, arguments: list[str]) -> str:
    if name == "watch":
        return " ".join(Options(arguments, "-n --interval", stop_at_operand=True).operands)
    if name == "sg":
        return word_at(arguments[1:], -1)
    if name == "tmux":
        return _tmux_command(arguments)
    if name in _DETACHING or not {"-", "-l", "--login"}.isdisjoint(arguments):
        return ""
    return Options(arguments, "-c --command -s -u").value("-c --command")


def _tmux_command(arguments: list[str]) -> str:
    verb, *words = Options(arguments, "-L -S -f", stop_at_operand=True).operands or [""]
    options = Options(words, "-s -n -t -x -y -e -c", stop_at_operand=True)
    is_here = verb in ("new", "new-session") and not options.has("-c")
    return options.operands[0] if is_here and len(options.operands) == 1 else ""


def _shell(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    options = Options(arguments, "-o -O --rcfile --init-file", stop_at_operand=True)
    if options.has("-n --version"):
        return None
    shell.effects.needs_after_check |= options.has("-i -l --login --rcfile --init-file")  # a profile runs too
    before = shell.options
    named = {each.lower().replace("_", "") for each in options.values("-O -o")}
    shell.options = default_options(name) | named | (before & {EMPTY_ENVIRONMENT})
    output = _run_code(shell, options, stdin)
    shell.options = before
    return output


def _run_code(shell: Shell, options: Options, stdin: Stream) -> Stream | None:
    first = options.operand(0)
    if options.has("-c"):
        return shell.run_script(first, stdin, options.operands[1:])
    if options.has("-s"):
        return shell.run_script(read(stdin), UNKNOWN, ["sh", *options.operands])
    if first in ("", "-", "/dev/stdin"):
        return shell.run_script(read(stdin), UNKNOWN, ["sh", *options.operands[1:]])
    if (text := script_files.text_to_run(shell, first)) is not None:
        return shell.run_script(text, stdin, options.operands)
    shell.mark_opaque()
    return None


def run_powershell(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    """Handle `pwsh -Command CODE`, which takes all remaining words as code, and code on stdin or in a new file."""
    shell.mark_opaque()
    marks = [word for word in arguments if len(word) > 1 and "-command".startswith(word.lower())]
    words = split_at(arguments, *marks)[1]
    scripts = [word for word in arguments if word.endswith(".ps1")]
    if words and words != ["-"]:
        shell.run_powershell(" ".join(words))
    elif not scripts:
        shell.run_powershell(read(stdin))
    elif shell.was_written(scripts[0]):
        shell.run_powershell(shell.read_text(scripts[0]))
