"""Finds the tests in a file, and the assertions and skips in each."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from guards.core.weakening import strength
from guards.core.weakening.languages import Language, language_of, masked

WHOLE_FILE = "the file"


@dataclass(eq=False)
class Unit:
    """A test, a helper function, or what a file holds outside both."""

    path: str
    name: str
    is_test: bool
    words: list[str] = field(default_factory=list)
    assertions: list[strength.Assertion] = field(default_factory=list)
    skips: int = 0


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
    unit.words = [word for word in re.findall(r"\w+", _code(text, mask)) if word != unit.name]
    unit.skips = len(re.findall(language.skip, mask))
    dead_from, at = _dead_from(mask, language) if unit.is_test else len(mask), 0
    for found in re.finditer(language.assertion, mask[:dead_from]):
        if found.start() >= at:
            start, at = _statement(mask, found)
            unit.assertions.append(strength.read(_code(text[start:at], mask[start:at]), mask[start:at]))
    return unit


def _code(text: str, mask: str) -> str:
    return "".join(" " if hidden == " " else char for char, hidden in zip(text, mask, strict=True))


def _dead_from(mask: str, language: Language) -> int:
    """Where an unconditional `return` ends the test."""
    if language.indented:
        first = re.search(r":[ \t]*\n\s*?([ \t]+)\S", mask)
        found = first and re.search(rf"(?m)^{first[1]}return\b[ \t]*(?:None)?[ \t]*$", mask)
        return found.start() if found else len(mask)
    for found in re.finditer(r"([{;}]|[^)\se][ \t]*\n)\s*return[ \t]*(?:;|\n)", mask):
        if mask.count("{", 0, found.end(1)) - mask.count("}", 0, found.end(1)) == 1:
            return found.end(1)
    return len(mask)


def _statement(mask: str, found: re.Match[str]) -> tuple[int, int]:
    start = found.start()
    if found[0].startswith((".", "should")):
        start = mask.rfind("\n", 0, start) + 1
    if found[0] == "if":  # Go: the condition and the t.Error below it are one assertion
        return start, _closing(mask, mask.rindex("{", start, (mask + "\n").index("\n", start)))
    at = found.start()
    while at < len(mask) and mask[at] not in ";)]}":
        if mask[at] == "\n" and mask[at - 1] != "\\" and not mask[at : at + 200].lstrip().startswith((".", "->")):
            break
        at = _closing(mask, at) if mask[at] in "([{" else at + 1
    return start, max(at, found.end())


def _closing(mask: str, start: int) -> int:
    depth = 0
    for found in _BRACKET.finditer(mask, start):
        depth += 1 if found[0] in "([{" else -1
        if depth <= 0:
            return found.end()
    return len(mask)


_BRACKET = re.compile(r"[(\[{}\])]")


def _functions(text: str, mask: str, language: Language) -> list[tuple[int, int, str, bool]]:
    spans = []
    for found in re.finditer(language.function, mask):
        start = _annotated_from(mask, found.start())
        end = _indented_end(mask, found) if language.indented else _braced_end(mask, found.end())
        name = text[found.start("name") : found.end("name")].strip("`")
        spans.append((start, end, name, bool(re.search(language.is_test, mask[start : found.end()]))))
    return spans


def _cases(text: str, mask: str, language: Language) -> list[tuple[int, int, str, bool]]:
    spans = []
    for found in re.finditer(language.case, mask):
        end = _closing(mask, found.start("open"))
        while chained := re.compile(r"\s*->\w+(?=\()").match(mask, end):
            end = _closing(mask, chained.end())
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


def _indented_end(mask: str, found: re.Match[str]) -> int:
    indent, at = len(found[0]) - len(found[0].lstrip()), found.end()
    while at < len(mask):
        if mask[at] == "\n" and (line := _NEXT_LINE.match(mask, at)) and len(line[1]) <= indent:
            return at
        at = _closing(mask, at) if mask[at] in "([{" else at + 1
    return at


_NEXT_LINE = re.compile(r"\n([ \t]*)\S")


def _braced_end(mask: str, at: int) -> int:
    while at < len(mask) and mask[at] not in ";}":
        if mask[at] == "{":
            return _closing(mask, at)
        if mask.startswith("\n\n", at):  # an expression body
            break
        at = _closing(mask, at) if mask[at] in "([" else at + 1
    return at
