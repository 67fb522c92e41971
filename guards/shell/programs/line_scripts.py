"""Predicts the output of simple sed and awk scripts, for pipelines that produce a list of files."""

from __future__ import annotations

import re
from collections.abc import Callable

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.programs.regexes import Substitution, compile_posix
from guards.shell.state import Stream, Unordered, as_lines, read

LineTest = Callable[[int, str], bool]  # of a line's number and its text

_SED = r"(?:(\d{1,9})(?:,(\d{1,9}|\$))?|/((?:\\.|[^/\\])+)/)([pd])"
_AWK = r"\s*([^{}]*?)\s*(?:\{\s*print\b([^{};>|]*);?\s*\})?\s*"
_AWK_TERM = r"""\s*(?:\$(\d{1,3}|NF)|"([^"\\]*)"|(,))\s*"""
_COMPARISONS = {
    "==": int.__eq__,
    "!=": int.__ne__,
    ">": int.__gt__,
    ">=": int.__ge__,
    "<": int.__lt__,
    "<=": int.__le__,
}


def _lines(text: str, script: str, counts: bool) -> list[str] | None:
    """Split the input, or return None if it is unknown. With `counts`, the order of the lines must be known too."""
    if UNKNOWN in text + script or len(text) >= 100_000 or len(script) >= 300:
        return None
    return None if counts and isinstance(text, Unordered) else text.splitlines()


def _matching(source: str, extended: bool) -> LineTest | None:
    search = compile_posix(source.replace("\\/", "/"), extended)
    return search and (lambda number, line: bool(search.search(line[:1000])))


def sed(script: str, options: Options, source: Stream) -> str:
    text = read(source)
    lines = _lines(text, script, counts=bool(re.search(r"(?:^|[;\n])\s*\d", script)))
    if lines is None or options.has("-z -s"):
        return UNKNOWN
    if address := re.fullmatch(_SED, script.strip()):
        lines = _addressed(address, options, lines)
    else:
        lines = _substituted(script, options, lines)
    return UNKNOWN if lines is None else as_lines(lines, like=text)


def _addressed(address: re.Match[str], options: Options, lines: list[str]) -> list[str] | None:
    first, last, pattern, command = address.groups()
    is_quiet = options.has("-n --quiet")
    end = len(lines) if last == "$" else int(last or first or 0)
    test = _matching(pattern, options.has("-E -r")) if pattern else lambda number, line: int(first) <= number <= end
    if test is None or is_quiet != (command == "p"):
        return None
    return [line for at, line in enumerate(lines, 1) if test(at, line) == is_quiet]


def _substituted(script: str, options: Options, lines: list[str]) -> list[str] | None:
    is_quiet = options.has("-n --quiet")
    for step in re.split(r"\s*[;\n]\s*(?=s\W)", script.strip())[:10]:
        change = Substitution.read(step.removesuffix("p"), options.has("-E -r"))
        if change is None or is_quiet != step.endswith("p"):
            return None
        lines = [change.apply(line) for line in lines if not is_quiet or change.search.search(line[:1000])]
    return lines


def awk(script: str, separator: str, source: Stream) -> str:
    text = read(source)
    lines = _lines(text, script, counts="NR" in script)
    if lines is None or len(separator) > 1 or not (parts := re.fullmatch(_AWK, script)):
        return UNKNOWN
    chosen = _selected_lines(parts[1], separator, lines)
    printed = (parts[2] or "").strip() or "$0"
    if chosen is None or re.sub(_AWK_TERM, "", printed):
        return UNKNOWN
    return as_lines((_printed(printed, line, separator) for line in chosen), like=text)


def _selected_lines(conditions: str, separator: str, lines: list[str]) -> list[str] | None:
    if not conditions:
        return lines
    numbered = list(enumerate(lines, 1))
    for condition in conditions.split("&&"):
        test = _condition(condition.strip(), separator)
        if test is None:
            return None
        numbered = [(at, line) for at, line in numbered if test(at, line)]
    return [line for _, line in numbered]


def _printed(terms: str, line: str, separator: str) -> str:
    return re.sub(
        _AWK_TERM,
        lambda term: _field(line, separator, term[1]) if term[1] else term[2] or (term[3] or "").replace(",", " "),
        terms,
    )


def _field(line: str, separator: str, name: str) -> str:
    fields = [line, *line.split(separator.strip() or None)]
    return fields[-1] if name == "NF" else "".join(fields[int(name) : int(name) + 1])


def _condition(text: str, separator: str) -> LineTest | None:
    if found := re.fullmatch(r"(!?)/((?:\\.|[^/\\])+)/", text):
        test = _matching(found[2], extended=True)
        wanted = not found[1]
        return test and (lambda number, line: test(number, line) == wanted)
    if found := re.fullmatch(r"NR\s*([<>=!]=|[<>])\s*(\d{1,9})", text):
        compare = _COMPARISONS[found[1]]
        limit = int(found[2])
        return lambda number, line: compare(number, limit)
    if found := re.fullmatch(r"""\$(\d{1,3}|NF)\s*([=!])=\s*"([^"\\]*)\"""", text):
        name, sign, value = found.groups()
        return lambda number, line: (_field(line, separator, name) == value) == (sign == "=")
    return None
