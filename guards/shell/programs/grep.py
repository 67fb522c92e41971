"""grep and its like: they write nothing, but `grep -rl old . | xargs sed -i` is how agents rename things."""

from __future__ import annotations

import os

from guards.core.wildcards import fits
from guards.shell.effects import UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_VALUED = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context"
_RIPGREP = " -g --glob -t --type -T -r --replace -E -j --pre"
_UNDERSTOOD = (
    "-e -l -L -r -R -i -v -F -E -w -s -I -Z -z -0 --null --regexp --include --exclude --exclude-dir --recursive "
    "--files-with-matches --fixed-strings --ignore-case --files"
).split()


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, _VALUED + _RIPGREP * (name == "rg"))
    given = options.has("-e --regexp -f --file --files")
    patterns, operands = options.values("-e --regexp") or options.operands[:1], options.operands[0 if given else 1 :]
    if options.has("--pre"):
        shell.hide()
    for operand in operands:
        shell.note_read(operand)
    cwd = shell.cwd
    return lambda: _output(shell, name, options, patterns, operands, stdin, cwd)


def _output(
    shell: Machine,
    name: str,
    options: Options,
    patterns: list[str],
    operands: list[str],
    stdin: Stream,
    cwd: str | None,
) -> str:
    import re

    from guards.shell.programs.regexes import compiled

    is_fixed = name == "fgrep" or options.has("-F --fixed-strings")
    is_extended = is_fixed or name not in ("grep", "fgrep") or options.has("-E")
    sources = [re.escape(each) if is_fixed else each for each in patterns]
    sources = [rf"\b{each}\b" for each in sources] if options.has("-w") else sources
    searches = [
        each.search for source in sources if (each := compiled(source, is_extended, options.has("-i --ignore-case")))
    ]
    if len(searches) < len(sources) or any(each not in _UNDERSTOOD for each, _ in options.given) or not cwd:
        return UNKNOWN
    if not options.has("-l -L --files-with-matches --files"):
        text = read(stdin) if not operands else shell.disk.text(os.path.join(cwd, operands[0]))
        if UNKNOWN in text + "".join(operands) or operands[1:] or options.has("-r -R"):
            return UNKNOWN
        return "".join(
            line + "\n" for line in text.splitlines() if any(each(line) for each in searches) != options.has("-v")
        )
    if UNKNOWN in "".join(operands) or options.has("-v"):
        return UNKNOWN
    found = []
    for path in _files(shell, name, options, operands, cwd):
        text = shell.disk.text(os.path.normpath(os.path.join(cwd, path)))
        if text == UNKNOWN or options.has("--files") or any(each(text) for each in searches) != options.has("-L"):
            found.append(UNKNOWN if text == UNKNOWN else path)
    return "".join(path + "\n" for path in found)


def _files(shell: Machine, name: str, options: Options, operands: list[str], cwd: str) -> list[str]:
    found, is_grep = [], name.endswith("grep")
    for operand in operands or [""]:
        folder = os.path.normpath(os.path.join(cwd, operand))
        if not shell.disk.is_directory(folder):
            found.append(operand)
        elif not is_grep or options.has("-r -R --recursive"):
            below = shell.disk.files_below(folder, hidden=is_grep)
            found += [os.path.join(operand, each) for each in below if not os.path.islink(f"{folder}/{each}")]
    wanted, unwanted, folders = (options.values(each) for each in ("--include", "--exclude", "--exclude-dir"))
    return [
        path
        for path in found
        if any(fits(each, os.path.basename(path)) for each in wanted or ["*"])
        and not any(fits(each, os.path.basename(path)) for each in unwanted)
        and not any(fits(each.strip("/").removeprefix("./"), part) for each in folders for part in path.split("/")[:-1])
    ]
