"""grep and its like: they write nothing, but `grep -rl old . | xargs sed -i` is how agents rename things."""

from __future__ import annotations

import os

from guards.core.wildcards import fits
from guards.shell.effects import UNKNOWN
from guards.shell.machine import Unordered, read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_VALUED = "-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context"
_RIPGREP = " -g --glob -t --type -T -r --replace -E -j --pre"
_UNDERSTOOD = (
    "-e -l -L -n -c -H -h -r -R -i -v -F -E -w -s -I -Z -z -0 --null --regexp --include --exclude "
    "--exclude-dir --recursive --files-with-matches --fixed-strings --ignore-case --files"
).split()


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, _VALUED + _RIPGREP * (name == "rg"))
    given = options.has("-e --regexp -f --file --files")
    patterns, operands = options.values("-e --regexp") or options.operands[:1], options.operands[0 if given else 1 :]
    if options.has("--pre"):
        shell.hide()
    for operand in operands:
        shell.note_read(operand)
    if options.has("-q --quiet"):
        shell.status = _finds(shell, name, options, patterns, operands, stdin)
        return ""
    cwd = shell.cwd
    return lambda: _output(shell, name, options, patterns, operands, stdin, cwd)


def _finds(
    shell: Machine, name: str, options: Options, patterns: list[str], operands: list[str], stdin: Stream
) -> bool | None:
    if not patterns:
        return None
    options.given = [each for each in options.given if each[0] not in ("-q", "--quiet")]
    is_plain = not options.given and len(operands) == 1 and patterns[0].replace(" ", "_").isidentifier()
    found = shell.text(operands[0]) if is_plain else _output(shell, name, options, patterns, operands, stdin, shell.cwd)
    return None if UNKNOWN in found else patterns[0] in found if is_plain else bool(found)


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
    if UNKNOWN in "".join(operands):
        return UNKNOWN

    def picked(text: str) -> list[tuple[int, str]]:
        lines = enumerate(text.splitlines(), 1)
        return [(at, line) for at, line in lines if any(each(line[:2000]) for each in searches) != options.has("-v")]

    is_recursive = options.has("-r -R --recursive") or (
        name in ("rg", "ag") and (operands or options.has("-l --files"))
    )
    if not operands and not is_recursive:
        text = read(stdin)
        return UNKNOWN if UNKNOWN in text else type(text)(_shown(options, "", picked(text)))
    paths, found = _files(shell, name, options, operands, cwd), []
    is_named = (paths != operands or len(paths) > 1 or options.has("-H")) and not options.has("-h")
    for path in paths:
        text = shell.disk.text(os.path.normpath(os.path.join(cwd, path)))
        if UNKNOWN in text:
            found.append(UNKNOWN + "\n")
        elif options.has("-l -L --files-with-matches --files"):
            is_hit = bool(picked(text)) if options.has("-v") else any(each(text) for each in searches)
            found += [path + "\n"] if options.has("--files") or is_hit != options.has("-L") else []
        else:
            found.append(_shown(options, f"{path}:" * is_named, picked(text)))
    return (str if paths == operands else Unordered)("".join(found))


def _shown(options: Options, prefix: str, lines: list[tuple[int, str]]) -> str:
    if options.has("-c"):
        return f"{prefix}{len(lines)}\n"
    return "".join(f"{prefix}{f'{at}:' * options.has('-n')}{line}\n" for at, line in lines)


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
