"""awk: `>` redirects only in a print statement and outside brackets; elsewhere it compares."""

from __future__ import annotations

from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.options import Options
from guards.shell.programs import filters, sed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_VALUED = "-f -v -F -i -e --file --assign --include --source --field-separator"
_REPORTS = "-o? -p? -d?"  # gawk's listing, profile and variables


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, f"{_VALUED} {_REPORTS}", stops=True)
    script, operands = sed.script_and_operands(shell, options, "-e --source")
    settings = dict(word.partition("=")[::2] for word in options.values("-v --assign") + operands if "=" in word)
    operands = [word for word in operands if "=" not in word]
    if any(key.startswith("inplace::enable") for key in settings):
        shell.hide()
    elif any("inplace" in value for value in options.values("-i --include")) or '@include "inplace"' in script:
        sed.in_place(shell, operands, "awk -i inplace", "", "", REPLACE)
    elif "@" in script or any(given not in _VALUED.split() or given == "-i" for given, _ in options.given):
        shell.hide()
    for target in filter(None, options.values("-o -p -d --pretty-print --profile --dump-variables")):
        shell.write(target, "awk's report")
    if any(sign in script for sign in (">", "|", "system", UNKNOWN)):
        _read(shell, script[:200_000], settings, operands)
    source = filters.source_of(shell, operands, stdin)

    def output() -> str:
        from guards.shell.programs import line_scripts

        return line_scripts.awk(script, options.value("-F --field-separator"), source)

    return output


def _read(shell: Machine, script: str, settings: dict[str, str], operands: list[str]) -> None:
    from guards.shell.inline.scripts import Reader

    reader = Reader(shell, "awk", script, operands)
    reader.values |= {"FILENAME": tuple(operands) or (UNKNOWN,)} | {key: (each,) for key, each in settings.items()}
    reader.read()
    if "system" in script or UNKNOWN in script:
        shell.hide()
    tokens, is_printing, depth = reader.tokens, False, 0
    for at, token in enumerate(tokens):
        depth += (token == "(") - (token == ")")
        is_printing = token in ("print", "printf") or (is_printing and token not in (";", "}", "\n"))
        if token in (">", ">>") and is_printing and depth == 0:
            reader.act("write", [reader.expression(at + 1)[0]])
        elif token == "|":
            shell.hide()
            if is_printing or (tokens[at + 1] == "getline" and tokens[at - 2] in ("{", ";", "(", "\n")):
                reader.act("run", [reader.expression(at + 1)[0] if is_printing else reader.term(at - 1)[0]])
