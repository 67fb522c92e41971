"""Programs that run another program on a list of files."""

from __future__ import annotations

import os

from guards.core.text import quoted
from guards.core.wildcards import fits
from guards.shell.effects import UNKNOWN
from guards.shell.machine import Unordered, read
from guards.shell.options import Options
from guards.shell.words import unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_XARGS = "-I -n -P -L -d -a -s -E -i? -l? -e? --max-args --max-procs --delimiter --arg-file --max-lines --max-chars"
# Handing files to these changes nothing, so the list need not be worked out.
ONLY_READ = frozenset(
    "grep egrep fgrep rg cat wc head tail ls stat file du basename dirname echo md5sum sha256sum".split()
)


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    if name == "find":
        from guards.shell.programs import find

        return find.run(shell, arguments)
    if name == "fd":
        return _fd(shell, arguments)
    return (_xargs if name == "xargs" else _parallel)(shell, arguments, stdin)


def sweep(shell: Machine, commands: list[list[str]], cwd: str | None = "") -> Stream:
    was_sweeping, shell.is_sweeping = shell.is_sweeping, True
    outputs = [shell.program(argv, "", cwd) for argv in commands]
    shell.is_sweeping, shell.status = was_sweeping, None
    return lambda: "".join(map(read, outputs))


def _xargs(shell: Machine, arguments: list[str], stdin: Stream) -> Stream:
    options = Options(arguments, _XARGS, stops=True)
    argv, source = options.operands or ["echo"], options.value("-a --arg-file")
    shell.effects.is_doubtful |= argv[0] not in ONLY_READ
    mark = options.value("-I -i --replace") or "{}" * options.has("-i --replace")

    def commands() -> list[list[str]]:
        text = (shell.text(source) if source else read(stdin)).replace(
            unescaped(options.value("-d --delimiter") or "\n"), "\n"
        )
        by_line = mark or options.has("-0 --null -d --delimiter")
        items = [line.strip() for line in text.split("\n") if line.strip()] if by_line else _words(text)
        if mark:
            return [[word.replace(mark, item) for word in argv] for item in items]
        size = options.value("-n --max-args -L")
        step = int(size[:9]) if size.isdecimal() and int(size[:9]) else len(items) or 1
        return [argv + items[start : start + step] for start in range(0, len(items), step)]

    if argv[0] in ONLY_READ and not any(word.startswith("--pre") for word in argv):
        cwd = shell.cwd
        return lambda: read(sweep(shell, commands(), cwd))
    return sweep(shell, commands() or ([] if mark or options.has("-r --no-run-if-empty") else [argv]))


def _words(text: str) -> list[str]:
    if not any(char in text for char in "'\"\\") or len(text) > 100_000:
        return text.split()
    import shlex

    try:
        return shlex.split(text)
    except ValueError:
        return [UNKNOWN]


def _filled(word: str, item: str) -> str:
    stem, name = os.path.splitext(item)[0], os.path.basename(item)
    for mark, value in (
        ("{}", item),
        ("{.}", stem),
        ("{/}", name),
        ("{//}", os.path.dirname(item)),
        ("{/.}", os.path.splitext(name)[0]),
    ):
        word = word.replace(mark, value)
    return word


def _parallel(shell: Machine, arguments: list[str], stdin: Stream) -> None:
    shell.hide()
    options = Options(arguments, "-j --jobs -n -N -a -S -I -d --colsep --timeout --joblog", stops=True)
    words = options.operands
    cut = words.index(":::") if ":::" in words else len(words)
    if options.has("--dry-run -S -I -a --colsep") or words.count(":::") > 1 or "::::" in words:
        return
    template = " ".join(words[:cut])
    for item in words[cut + 1 :] or read(stdin).splitlines():
        script = (
            _filled(template, quoted(item)) if "{" in template else f"{template} {quoted(item)}" if template else item
        )
        shell.script(script, "", [])


def _fd(shell: Machine, arguments: list[str]) -> Stream:
    cut = next(
        (at for at, word in enumerate(arguments) if word in ("-x", "-X", "--exec", "--exec-batch")), len(arguments)
    )
    options, argv, cwd = Options(arguments[:cut], "-e -t -d -E --extension --type"), arguments[cut + 1 :], shell.cwd

    def found() -> list[str]:
        from guards.shell.programs.regexes import compiled

        pattern, *folders = options.operands or ["."]
        search = compiled(pattern, extended=True, ignore_case=pattern.islower())
        known = ("-e", "--extension", "-H", "-g", "--glob", "-0", "-t", "--type")
        if (
            not cwd
            or UNKNOWN in "".join(folders)
            or any(name not in known for name, _ in options.given)
            or options.value("-t --type", "f")[:1] != "f"
        ):
            return [UNKNOWN]
        paths = [
            os.path.join(top, each)
            for top in folders or [""]
            for each in shell.disk.files_below(os.path.normpath(os.path.join(cwd, top)), options.has("-H"))
        ]
        suffixes = tuple("." + each.lstrip(".") for each in options.values("-e --extension")) or ("",)
        return [
            path
            for path in paths
            if path.endswith(suffixes)
            and (
                fits(pattern, os.path.basename(path))
                if options.has("-g --glob")
                else search and search.search(os.path.basename(path))
            )
        ]

    if not argv:
        return lambda: Unordered("".join(path + "\n" for path in found()))
    argv = [word for word in argv if word != ";"] + ["{}"] * (not any("{" in word for word in argv))
    shell.hide()
    return sweep(shell, [[_filled(word, path) for word in argv] for path in found()])
