"""awk: its options, in-place editing, and output."""

from __future__ import annotations

from guards.parsing.options import Options
from guards.shell.effects import REPLACE, UNKNOWN
from guards.shell.programs import filters, line_scripts, sed
from guards.shell.state import Shell, Stream

_VALUE_OPTIONS = "-f -v -F -i -e --file --assign --include --source --field-separator"
_REPORTS = "-o? -p? -d?"  # gawk's listing, profile and variables


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, f"{_VALUE_OPTIONS} {_REPORTS}", stop_at_operand=True)
    script, operands = sed.script_and_operands(shell, options, "-e --source")
    settings = _settings(options.values("-v --assign") + operands)
    files = [word for word in operands if "=" not in word]
    _load_extensions(shell, options, script, settings, files)
    for target in filter(None, options.values("-o -p -d --pretty-print --profile --dump-variables")):
        shell.write(target, "awk's report")
    if any(sign in script for sign in (">", "|", "system", UNKNOWN)):
        from guards.shell.inline import awk  # the readers of inline scripts are costly, and few commands need them

        awk.analyse(shell, script[:200_000], settings, files)
    source = filters.input_of(shell, files, stdin)
    return lambda: line_scripts.awk(script, options.value("-F --field-separator"), source)


def _settings(words: list[str]) -> dict[str, str]:
    settings = {}
    for word in words:
        name, equals, value = word.partition("=")
        if equals:
            settings[name] = value
    return settings


def _load_extensions(shell: Shell, options: Options, script: str, settings: dict[str, str], files: list[str]) -> None:
    if any(key.startswith("inplace::enable") for key in settings):
        shell.mark_opaque()
    elif "inplace" in " ".join(options.values("-i --include")) or '@include "inplace"' in script:
        sed.edit_in_place(shell, files, "awk -i inplace", "", "", REPLACE)
    elif "@" in script or options.has("-i --include") or not options.has_only(_VALUE_OPTIONS):
        shell.mark_opaque()
