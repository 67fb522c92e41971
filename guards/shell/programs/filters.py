"""Programs that pick or rearrange lines. Their output matters where it becomes a list of files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from itertools import groupby, pairwise

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell, Stream, Unordered, as_lines, read
from guards.shell.words import unescape

Lines = list[str] | None  # None if unknown

_VALUE_OPTIONS = {"head": "-n -c --lines --bytes", "tail": "-n -c --lines --bytes", "cut": "-d -f -c -b", "paste": "-d"}
_CLASSES = {"[:upper:]": "A-Z", "[:lower:]": "a-z", "[:space:]": " \t\r\n"}


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream:
    if name in ("head", "tail"):
        arguments = _with_count_option(arguments)
    options = Options(arguments, _VALUE_OPTIONS.get(name, ""))
    if name == "tr":
        return lambda: _tr(options, read(stdin))
    source = input_of(shell, options.operands, stdin)
    if name == "cat":
        return UNKNOWN if options.given else source
    if name in ("head", "tail"):
        return UNKNOWN if len(options.operands) > 1 else lambda: _head_or_tail(name, options, read(source))
    return by_line(source, lambda lines: _FILTERS[name](options, lines))


def _with_count_option(arguments: list[str]) -> list[str]:
    """Rewrite `head -5` as `head -n5`."""
    words = []
    for before, word in pairwise(["", *arguments]):
        is_count = word.startswith("-") and word[1:].isdecimal() and before != "-n"
        words.append("-n" + word[1:] if is_count else word)
    return words


def input_of(shell: Shell, operands: list[str], stdin: Stream) -> Stream:
    """Return a filter's input: its files, or else stdin."""
    for operand in operands:
        shell.record_read(operand)
    if operands in ([], ["-"]):
        return stdin
    paths = ["-" if each == "-" else shell.path(each) for each in operands]

    def text_of(path: str | None) -> str:
        if path is None:
            return UNKNOWN
        return read(stdin) if path == "-" else shell.disk.read_text(path)

    return lambda: "".join(map(text_of, paths))


def by_line(source: Stream, change: Callable[[list[str]], Lines]) -> Stream:
    def output() -> str:
        text = read(source)
        lines = None if UNKNOWN in text or len(text) > 1 << 20 else change(text.splitlines())
        return UNKNOWN if lines is None else as_lines(lines, like=text)

    return output


def sort_lines(name: str, options: Options, text: str) -> str:
    """Return the output of sort, uniq or shuf."""
    lines = text.splitlines()
    if not options.has_only("-u -r -z -n -V -f" if name == "sort" else ""):
        return UNKNOWN
    if name == "uniq":
        return as_lines((line for line, _ in groupby(lines)), like=text)
    lines = sorted(set(lines) if options.has("-u") else lines, reverse=options.has("-r"))
    # Most locales ignore case and punctuation.
    by_letters = sorted(lines, key=lambda line: "".join(filter(str.isalnum, line.lower())), reverse=options.has("-r"))
    if name == "sort" and lines == by_letters and options.has_only("-u -r -z"):
        return as_lines(lines)
    return Unordered(as_lines(lines))


def _head_or_tail(name: str, options: Options, text: str) -> str:
    lines = text.splitlines()
    count = options.value("-n --lines", "10")
    if UNKNOWN in text or not count.lstrip("+-").isdecimal() or options.has("-c -f -F --bytes"):
        return UNKNOWN
    number = int(count.lstrip("+-")[:9])
    if name == "head":
        kept = lines[: max(0, len(lines) - number) if count[0] == "-" else number]
    else:
        kept = lines[max(0, number - 1 if count[0] == "+" else len(lines) - number) :]
    if isinstance(text, Unordered) and 0 < len(kept) < len(lines):
        return os.path.commonprefix(lines) + UNKNOWN + "\n"
    return as_lines(kept, like=text)


def _cut(options: Options, lines: list[str]) -> Lines:
    spans = options.value("-f -c -b").split(",")
    mark = options.value("-d", "\t")
    is_plain = all(re.fullmatch(r"\d{1,4}|\d{1,4}-\d{0,4}|-\d{1,4}", span) for span in spans)
    if not mark or not is_plain or not options.has_only("-d -f -c -b"):
        return None
    if not options.has("-f"):
        return ["".join(_select_fields(spans, list(line))) for line in lines]
    return [mark.join(_select_fields(spans, line.split(mark))) if mark in line else line for line in lines]


def _select_fields(spans: list[str], items: list[str]) -> list[str]:
    wanted: set[int] = set()
    for span in spans:
        bounds = span.split("-")
        wanted.update(range(int(bounds[0] or 1), int(bounds[-1] or len(items)) + 1))
    return [item for number, item in enumerate(items, 1) if number in wanted]


def _paste(options: Options, lines: list[str]) -> Lines:
    mark = unescape(options.value("-d", "\t"))
    return [mark.join(lines)] if options.has("-s") and len(mark) == 1 and not options.operands[1:] else None


def _tr(options: Options, text: str) -> str:
    sets = [_characters(_CLASSES.get(each) or unescape(each)) for each in options.operands]
    letters = "".join(sets)
    if UNKNOWN in text + letters or not all(sets) or "[" in letters:
        return UNKNOWN
    if options.given == [("-d", "")] and len(sets) == 1:
        return type(text)(text.translate(str.maketrans("", "", letters)))
    if options.given or len(sets) != 2:
        return UNKNOWN
    old, new = sets
    return type(text)(text.translate(str.maketrans(old, new.ljust(len(old), new[-1])[: len(old)])))


def _characters(given: str) -> str:
    """Expand the ranges in a character set of `tr`."""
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
