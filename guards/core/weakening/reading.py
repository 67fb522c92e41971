"""Finds the tests in a file, and the assertions and skips in each."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from guards.core.weakening import dead_code, strength
from guards.core.weakening.blocks import closing, indented_end
from guards.core.weakening.languages import Language, language_of, masked

WHOLE_FILE = "the file"
Span = tuple[int, int, str, bool]  # start, end, name, is it a test?


@dataclass(eq=False)
class Unit:
    """A test, a helper function, or what a file holds outside both."""

    path: str
    name: str
    is_test: bool
    words: list[str] = field(default_factory=list)
    assertions: list[strength.Assertion] = field(default_factory=list)
    skips: int = 0
    atoms: list[str] = field(default_factory=list)
    rows: int | None = None  # of a test that is run once for each row of a table


def units(path: str, text: str) -> list[Unit]:
    language = language_of(path)
    if language is None:
        return []
    mask = masked(text, language)
    spans = sorted([*_functions(text, mask, language), *_cases(text, mask, language)])
    found, rest, at = [], [], 0
    for start, end, name, is_test in spans:
        if start >= at:  # what is nested belongs to the unit around it
            rest.append((at, start))
            found.append(_unit(Unit(path, name, is_test), text[start:end], mask[start:end], language))
            at = end
    rest.append((at, len(text)))
    outside = ("\n".join(source[start:end] for start, end in rest) for source in (text, mask))
    return [*found, _unit(Unit(path, WHOLE_FILE, False), next(outside), next(outside), language)]


def _unit(unit: Unit, text: str, mask: str, language: Language) -> Unit:
    code = strength.unmasked(text, mask)
    unit.atoms = strength.atoms_of(code)
    unit.words = [word for word in unit.atoms if word != unit.name]
    unit.skips = len(re.findall(language.skip, mask))
    unit.rows, at = _rows(mask), 0
    for found in re.finditer(language.assertion, dead_code.blanked(mask, language) if unit.is_test else mask):
        if found.start() >= at:
            start, at = _statement(mask, found)
            unit.assertions.append(strength.read(code[start:at], mask[start:at]))
    return unit


def _rows(mask: str) -> int | None:
    table = re.search(r"""(?:parametrize\(\s*["']_*["']\s*,|\.each\()\s*(?=\[)""", mask)
    if not table:
        return len(re.findall(r"\[\s*(?:InlineData|TestCase|DataRow|case|test_case)\s*\(", mask)) or None
    inside = strength.flattened(mask[table.end() + 1 : closing(mask, table.end()) - 1])
    return None if re.search(r"\bfor\b|\*|\.\.\.", inside) else sum(bool(each.strip()) for each in inside.split(","))


def _statement(mask: str, found: re.Match[str]) -> tuple[int, int]:
    start = found.start()
    is_chained = mask.endswith("->", 0, start) and not mask.endswith("$this->", 0, start) and found[0] != "expects("
    if found[0].startswith((".", "should")) or is_chained:
        start = mask.rfind("\n", 0, start) + 1
    if found[0] == "if":  # Go: the condition and the t.Error below it are one assertion
        return start, closing(mask, mask.rindex("{", start, (mask + "\n").index("\n", start)))
    at = found.start()
    while at < len(mask) and mask[at] not in ";)]}":
        if mask[at] == "\n" and mask[at - 1] != "\\" and not mask[at : at + 200].lstrip().startswith((".", "->")):
            break
        at = closing(mask, at) if mask[at] in "([{" else at + 1
    return start, max(at, found.end())


def _functions(text: str, mask: str, language: Language) -> list[Span]:
    spans = []
    for found in re.finditer(language.function, mask):
        start = _annotated_from(mask, found.start())
        end = indented_end(mask, found) if language.indented else _braced_end(mask, found.end())
        name = text[found.start("name") : found.end("name")].strip("`")
        head = mask[start : found.end()]
        spans.append(
            (start, end, name, bool(re.search(language.is_test, head)) and not re.search(r"\bprivate\s", head))
        )
    return _collected(spans, mask) if language.indented else spans


def _collected(spans: list[Span], mask: str) -> list[Span]:
    """In Python a second `def` of a name replaces the first, and a plain class is not searched for tests."""
    classes = [(each.start(), indented_end(mask, each), each) for each in re.finditer(r"(?m)^[ \t]*class (\w+)", mask)]
    seen, found = set(), []
    for start, end, name, is_test in reversed(spans):
        around = next((each for first, last, each in reversed(classes) if first <= start < last), None)
        is_plain = around and mask[around.end()] == ":" and not re.search("Test|Mixin|Base", around[1])
        is_plain = is_plain and around and len(re.findall(rf"\b{around[1]}\b", mask)) == 1
        found.append((start, end, name, is_test and not is_plain and (around, name) not in seen))
        seen.add((around, name))
    return found


def _cases(text: str, mask: str, language: Language) -> list[Span]:
    spans = []
    for found in re.finditer(language.case, mask):
        end = closing(mask, found.start("open"))
        while chained := re.compile(r"\s*->\w+(?=\()").match(mask, end):
            end = closing(mask, chained.end())
        spans.append((found.start(), end, text[found.start("name") : found.end("name")], True))
    return spans


def _annotated_from(mask: str, head: int) -> int:
    """Where the decorators or attributes above a function begin."""
    start = at = mask.rfind("\n", 0, head + 1) + 1
    start = at + max(mask.rfind(char, at, head) - at + 1 if char in mask[at:head] else 0 for char in ";{}")
    if start > at:
        return start
    depth = 0
    while at > 0:
        above = mask.rfind("\n", 0, at - 1) + 1
        line, at = mask[above:at].strip(), above
        depth += line.count(")") - line.count("(")
        if depth <= 0 and line.startswith(("@", "#[", "[", "/*", "*")):
            start = at
        elif depth <= 0 and line:
            break
    return start


def _braced_end(mask: str, at: int) -> int:
    while at < len(mask) and mask[at] not in ";}":
        if mask[at] == "{":
            return closing(mask, at)
        if mask.startswith("\n\n", at):  # an expression body
            break
        at = closing(mask, at) if mask[at] in "([" else at + 1
    return at
