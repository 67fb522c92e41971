"""xargs, parallel and fd: programs that run another program on a list of files."""

from __future__ import annotations

import os
import shlex

from guards.core.wildcards import wildcard_match
from guards.parsing.options import Options, split_at
from guards.shell.effects import UNKNOWN
from guards.shell.programs.delegation import add_spellings
from guards.shell.programs.regexes import compile_posix
from guards.shell.spellings import spellings_of
from guards.shell.state import Shell, Stream, Unordered, as_lines, read
from guards.shell.words import unescape

_XARGS_VALUE_OPTIONS = (
    "-I -J -R -S -n -P -L -d -a -s -E -i? -l? -e? --max-args --max-procs --delimiter --arg-file --max-lines --max-chars"
)
# Handing files to these changes nothing, so the list need not be worked out.
READ_ONLY_PROGRAMS = frozenset(
    "grep egrep fgrep rg cat wc head tail ls stat file du basename dirname echo md5sum sha256sum".split()
)


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name == "fd":
        return _fd(shell, arguments)
    if name == "xargs":
        return _xargs(shell, arguments, stdin)
    _parallel(shell, arguments, stdin)
    return None


def is_read_only(argv: list[str]) -> bool:
    if not argv or argv[0] not in READ_ONLY_PROGRAMS:
        return False
    return not Options(argv[1:]).has({"rg": "--pre --hostname-bin", "file": "-C --compile"}.get(argv[0], ""))


def run_bulk(shell: Shell, commands: list[list[str]], cwd: str | None) -> Stream:
    """Run the commands that were generated for a list of files."""
    was_in_bulk_edit = shell.in_bulk_edit
    shell.in_bulk_edit = True
    with shell.in_directory(cwd):
        outputs = [shell.run_program(argv, "") for argv in commands]
    shell.in_bulk_edit = was_in_bulk_edit
    shell.status = None
    return lambda: "".join(map(read, outputs))


def _xargs(shell: Shell, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, _XARGS_VALUE_OPTIONS, stop_at_operand=True)
    argv = options.operands or ["echo"]
    if shell.current_command:  # `commands` applies even if no file is predicted
        add_spellings(shell.current_command, spellings_of(argv, shell.cwd))
    if is_read_only(argv):
        cwd = shell.cwd
        return lambda: read(run_bulk(shell, _xargs_commands(shell, options, argv, stdin), cwd))
    shell.effects.needs_after_check = True
    commands = _xargs_commands(shell, options, argv, stdin)
    if not commands and not options.has("-I -J -i --replace -r --no-run-if-empty"):
        commands = [argv]
    return run_bulk(shell, commands, shell.cwd)


def _xargs_commands(shell: Shell, options: Options, argv: list[str], stdin: Stream) -> list[list[str]]:
    items = _xargs_items(shell, options, stdin)
    if options.has("-I -i --replace"):
        mark = options.value("-I -i --replace") or "{}"
        return [[word.replace(mark, item) for word in argv] for item in items]
    before, after = split_at(argv, *options.values("-J"))  # BSD's puts the items where this word is
    size = options.value("-n --max-args -L")
    step = int(size[:9]) if size.isdecimal() else 0
    step = step or len(items) or 1
    return [before + items[start : start + step] + after for start in range(0, len(items), step)]


def _xargs_items(shell: Shell, options: Options, stdin: Stream) -> list[str]:
    source = options.value("-a --arg-file")
    text = shell.read_text(source) if source else read(stdin)
    text = text.replace(unescape(options.value("-d --delimiter") or "\n"), "\n")
    if options.has("-I -i --replace -0 --null -d --delimiter"):
        return [line.strip() for line in text.split("\n") if line.strip()]
    return _words(text)


def _words(text: str) -> list[str]:
    if not any(char in text for char in "'\"\\") or len(text) > 100_000:
        return text.split()
    try:
        return shlex.split(text)
    except ValueError:
        return [UNKNOWN]


def _fill_placeholders(word: str, item: str) -> str:
    stem = os.path.splitext(item)[0]
    name = os.path.basename(item)
    for mark, value in (
        ("{}", item),
        ("{.}", stem),
        ("{/}", name),
        ("{//}", os.path.dirname(item)),
        ("{/.}", os.path.splitext(name)[0]),
    ):
        word = word.replace(mark, value)
    return word


def _parallel(shell: Shell, arguments: list[str], stdin: Stream) -> None:
    shell.mark_opaque()
    options = Options(arguments, "-j --jobs -n -N -a -S -I -d --colsep --timeout --joblog", stop_at_operand=True)
    words, items = split_at(options.operands, ":::")
    if options.has("--dry-run -S -I -a --colsep") or ":::" in items or "::::" in options.operands:
        return
    template = " ".join(words)
    if template and "{" not in template:
        template += " {}"
    for item in items or read(stdin).splitlines():
        shell.run_script(_fill_placeholders(template, shlex.quote(item)) if template else item, "", [])


def _fd(shell: Shell, arguments: list[str]) -> Stream:
    words, argv = split_at(arguments, "-x", "-X", "--exec", "--exec-batch")
    options = Options(words, "-e -t -d -E --extension --type")
    cwd = shell.cwd
    if options.has("-x -X --exec --exec-batch"):  # in a cluster, or with `=`
        shell.mark_opaque()
    if not argv:
        return lambda: Unordered(as_lines(_fd_matches(shell, options, cwd)))
    argv = [word for word in argv if word != ";"]
    if "{" not in "".join(argv):
        argv.append("{}")
    shell.mark_opaque()
    commands = [[_fill_placeholders(word, path) for word in argv] for path in _fd_matches(shell, options, cwd)]
    return run_bulk(shell, commands, cwd)


def _fd_matches(shell: Shell, options: Options, cwd: str | None) -> list[str]:
    pattern, *folders = options.operands or ["."]
    is_understood = options.has_only("-e --extension -H -g --glob -0 -t --type")
    if not cwd or UNKNOWN in "".join(folders) or not is_understood or options.value("-t --type", "f")[:1] != "f":
        return [UNKNOWN]
    paths = []
    for top in folders or [""]:
        below = shell.disk.files_below(os.path.normpath(os.path.join(cwd, top)), options.has("-H"))
        paths += [os.path.join(top, each) for each in below]
    return _filter_fd_matches(options, pattern, paths)


def _filter_fd_matches(options: Options, pattern: str, paths: list[str]) -> list[str]:
    if suffixes := tuple("." + each.lstrip(".") for each in options.values("-e --extension")):
        paths = [path for path in paths if path.endswith(suffixes)]
    if options.has("-g --glob"):
        return [path for path in paths if wildcard_match(pattern, os.path.basename(path))]
    search = compile_posix(pattern, extended=True, ignore_case=pattern.islower())
    return [path for path in paths if search and search.search(os.path.basename(path))]
