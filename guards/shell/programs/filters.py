"""Programs that pick or rearrange lines. Their output matters where it becomes a list of files."""

from __future__ import annotations

import os

from guards.shell.effects import UNKNOWN
from guards.shell.machine import Unordered, read
from guards.shell.options import Options
from guards.shell.words import unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from guards.shell.machine import Machine, Stream

    Lines = list[str] | None  # None: it cannot be worked out

_VALUED = {"head": "-n -c --lines --bytes", "tail": "-n -c --lines --bytes", "cut": "-d -f -c -b", "paste": "-d"}
_CLASSES = {"[:upper:]": "A-Z", "[:lower:]": "a-z", "[:space:]": " \t\r\n"}


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> Stream:
    if name in ("head", "tail"):
        arguments = [
            "-n" + word[1:] if word[:1] == "-" and word[1:].isdecimal() and before != "-n" else word
            for before, word in zip(["", *arguments], arguments, strict=False)
        ]
    options = Options(arguments, _VALUED.get(name, ""))
    source = source_of(shell, [] if name == "tr" else options.operands, stdin)
    if name == "cat":
        return UNKNOWN if options.given else source
    if name == "tr":
        return lambda: _translated(options, read(source))
    if name in ("head", "tail"):
        return UNKNOWN if options.operands[1:] else lambda: _some(name, options, read(source))
    return by_line(source, lambda lines: _FILTERS[name](options, lines))


def source_of(shell: Machine, operands: list[str], stdin: Stream) -> Stream:
    """What a filter reads: its files, or else its input."""
    for operand in operands:
        shell.note_read(operand)
    if operands in ([], ["-"]):
        return stdin
    paths = ["-" if each == "-" else shell.path(each) for each in operands]
    return lambda: "".join(read(stdin) if each == "-" else shell.disk.text(each) if each else UNKNOWN for each in paths)


def by_line(source: Stream, change: Callable[[list[str]], Lines]) -> Stream:
    def output() -> str:
        text = read(source)
        lines = None if UNKNOWN in text or len(text) > 1 << 20 else change(text.splitlines())
        return UNKNOWN if lines is None else type(text)("".join(line + "\n" for line in lines))

    return output


def reordered(name: str, options: Options, text: str) -> str:
    """sort, uniq and shuf."""
    lines, given = text.splitlines(), {name for name, _ in options.given}
    if given - {"sort": {*"-u -r -z -n -V -f".split()}, "uniq": set(), "shuf": set()}[name]:
        return UNKNOWN
    if name == "uniq":
        lines = [line for line, before in zip(lines, [None, *lines], strict=False) if line != before]
        return type(text)("".join(line + "\n" for line in lines))
    lines = sorted(set(lines) if "-u" in given else lines, reverse="-r" in given)
    # Most locales pass over case and punctuation.
    by_letters = sorted(lines, key=lambda line: "".join(filter(str.isalnum, line.lower())), reverse="-r" in given)
    is_sure = name == "sort" and lines == by_letters and not given - {"-u", "-r", "-z"}
    return (str if is_sure else Unordered)("".join(line + "\n" for line in lines))


def _some(name: str, options: Options, text: str) -> str:
    lines, count = text.splitlines(), options.value("-n --lines", "10")
    if UNKNOWN in text or not count.lstrip("+-").isdecimal() or options.has("-c -f -F --bytes"):
        return UNKNOWN
    number = int(count.lstrip("+-")[:9])
    if name == "head":
        kept = lines[: max(0, len(lines) - number) if count[0] == "-" else number]
    else:
        kept = lines[max(0, number - 1 if count[0] == "+" else len(lines) - number) :]
    if isinstance(text, Unordered) and 0 < len(kept) < len(lines):
        return os.path.commonprefix(lines) + UNKNOWN + "\n"
    return type(text)("".join(line + "\n" for line in kept))


def _cut(options: Options, lines: list[str]) -> Lines:
    spans, mark = options.value("-f -c -b").split(","), options.value("-d", "\t")
    bounds = [span.split("-") for span in spans]
    if not mark or any(name not in ("-d", "-f", "-c", "-b") for name, _ in options.given):
        return None
    if not all(len(each) < 3 and "".join(each).isdecimal() and len("".join(each)) < 9 for each in bounds):
        return None

    def chosen(items: list[str]) -> list[str]:
        numbered = enumerate(items, 1)
        return [item for at, item in numbered if any(int(one[0] or 1) <= at <= int(one[-1] or at) for one in bounds)]

    if not options.has("-f"):
        return ["".join(chosen(list(line))) for line in lines]
    return [mark.join(chosen(line.split(mark))) if mark in line else line for line in lines]


def _paste(options: Options, lines: list[str]) -> Lines:
    mark = unescaped(options.value("-d", "\t"))
    return [mark.join(lines)] if options.has("-s") and len(mark) == 1 and not options.operands[1:] else None


def _translated(options: Options, text: str) -> str:
    sets = [_characters(_CLASSES.get(each) or unescaped(each)) for each in options.operands]
    if UNKNOWN in text + "".join(sets) or not all(sets) or any("[" in each for each in sets):
        return UNKNOWN
    if options.given == [("-d", "")] and len(sets) == 1:
        return type(text)(text.translate(dict.fromkeys(map(ord, sets[0]))))
    if options.given or len(sets) != 2:
        return UNKNOWN
    return type(text)(text.translate(str.maketrans(sets[0], sets[1].ljust(len(sets[0]), sets[1][-1])[: len(sets[0])])))


def _characters(given: str) -> str:
    """With ranges written out."""
    for at in reversed(range(1, min(len(given), 20) - 1)):
        if given[at] == "-" and given.isascii():
            given = given[:at] + "".join(map(chr, range(ord(given[at - 1]) + 1, ord(given[at + 1])))) + given[at + 1 :]
    return given


_FILTERS: dict[str, Callable[[Options, list[str]], Lines]] = {
    "cut": _cut,
    "paste": _paste,
    "tac": lambda options, lines: None if options.given or options.operands[1:] else lines[::-1],
    "rev": lambda options, lines: [line[::-1] for line in lines],
}
