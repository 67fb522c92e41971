"""What the simplest sed and awk scripts print, for pipelines that make a list of files."""

from __future__ import annotations

import re
from collections.abc import Callable

from guards.shell.effects import UNKNOWN
from guards.shell.machine import Unordered, read
from guards.shell.options import Options
from guards.shell.programs.regexes import Substitution, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Stream

Test = Callable[[int, str], bool]  # of a line's number and its text

_SED = re.compile(r"(?:(\d{1,9})(?:,(\d{1,9}|\$))?|/((?:\\.|[^/\\])+)/)([pd])")
_AWK = re.compile(r"\s*([^{}]*?)\s*(?:\{\s*print\b([^{};>|]*);?\s*\})?\s*")
_AWK_TERM = re.compile(r"""\s*(?:\$(\d{1,3}|NF)|"([^"\\]*)"|(,))\s*""")
_COMPARISONS = {
    "==": int.__eq__,
    "!=": int.__ne__,
    ">": int.__gt__,
    ">=": int.__ge__,
    "<": int.__lt__,
    "<=": int.__le__,
}


def _lines(source: Stream, script: str, counts: bool) -> tuple[list[str] | None, type[str]]:
    text = read(source)
    is_known = UNKNOWN not in text + script and len(text) < 100_000 and not (counts and isinstance(text, Unordered))
    return text.splitlines() if is_known else None, type(text)


def _matching(source: str, extended: bool) -> Test | None:
    search = compiled(source.replace("\\/", "/"), extended)
    return search and (lambda number, line: bool(search.search(line[:1000])))


def sed(script: str, options: Options, source: Stream) -> str:
    is_quiet, is_extended = options.has("-n --quiet"), options.has("-E -r")
    lines, kind = _lines(source, script, counts=bool(re.search(r"(?:^|[;\n])\s*\d", script)))
    if lines is None or len(script) > 300 or options.has("-z -s"):
        return UNKNOWN
    if picked := _SED.fullmatch(script.strip()):
        first, last, pattern, command = picked.groups()
        end = len(lines) if last == "$" else int(last or first or 0)
        test = _matching(pattern, is_extended) if pattern else lambda number, line: int(first) <= number <= end
        if test is None or is_quiet != (command == "p"):
            return UNKNOWN
        return kind("".join(line + "\n" for at, line in enumerate(lines, 1) if test(at, line) == is_quiet))
    for step in re.split(r"\s*[;\n]\s*(?=s\W)", script.strip())[:10]:
        change = Substitution.read(step.removesuffix("p") if is_quiet else step, is_extended)
        if change is None or is_quiet != step.endswith("p"):
            return UNKNOWN
        lines = [change.apply(line) for line in lines if not is_quiet or change.search.search(line[:1000])]
    return kind("".join(line + "\n" for line in lines))


def awk(script: str, separator: str, source: Stream) -> str:
    lines, kind = _lines(source, script, counts="NR" in script)
    parts = _AWK.fullmatch(script) if len(script) < 300 and len(separator) < 2 else None
    tests = [_condition(each.strip(), separator) for each in parts[1].split("&&")] if parts and parts[1] else []
    printed = (parts[2] or "").strip() or "$0" if parts else ""
    if lines is None or not printed or not all(tests) or _AWK_TERM.sub("", printed):
        return UNKNOWN
    chosen = [line for at, line in enumerate(lines, 1) if all(test and test(at, line) for test in tests)]
    return kind("".join(_printed(printed, line, separator) + "\n" for line in chosen))


def _printed(terms: str, line: str, separator: str) -> str:
    return _AWK_TERM.sub(
        lambda term: _field(line, separator, term[1]) if term[1] else term[2] or " " * bool(term[3]), terms
    )


def _field(line: str, separator: str, name: str) -> str:
    fields = [line, *line.split(separator.strip() or None)]
    return fields[-1] if name == "NF" else "".join(fields[int(name) : int(name) + 1])


def _condition(text: str, separator: str) -> Test | None:
    if found := re.fullmatch(r"(!?)/((?:\\.|[^/\\])+)/", text):
        test, wanted = _matching(found[2], extended=True), not found[1]
        return test and (lambda number, line: test(number, line) == wanted)
    if found := re.fullmatch(r"NR\s*([<>=!]=|[<>])\s*(\d{1,9})", text):
        compare, limit = _COMPARISONS[found[1]], int(found[2])
        return lambda number, line: compare(number, limit)
    if found := re.fullmatch(r"""\$(\d{1,3}|NF)\s*([=!])=\s*"([^"\\]*)\"""", text):
        name, sign, value = found.groups()
        return lambda number, line: (_field(line, separator, name) == value) == (sign == "=")
    return None
