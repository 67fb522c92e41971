"""Pairs each old test with its new version, across all the files of a change."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable

from guards.weakening.model import TestUnit

MIN_SIMILARITY = 0.45
MAX_COMPARISONS = 40_000
_KEYS: tuple[Callable[[TestUnit], Hashable], ...] = (
    lambda unit: (unit.path, unit.group, unit.name, unit.text),
    lambda unit: (unit.name, unit.text),
    lambda unit: unit.text,
    lambda unit: (unit.path, unit.group, unit.name),
    lambda unit: (unit.path, unit.name),
    lambda unit: unit.name,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")
_FRAMEWORK_WORDS = frozenset(
    "test should it self this t assert require expect toBe toEqual Equal assertEqual assertEquals pytest err".split()
)


def find_successors(old: list[TestUnit], new: list[TestUnit]) -> dict[TestUnit, TestUnit]:
    """Map each old unit to its new version: first by name or text, then by similarity."""
    successors: dict[TestUnit, TestUnit] = {}
    for key in _KEYS:
        found = _by_key(key, old, new)
        successors.update(found)
        taken = set(found.values())
        old = [unit for unit in old if unit not in found]
        new = [unit for unit in new if unit not in taken]
    return successors | _by_similarity(_tests(old), _tests(new))


def _tests(find_units: list[TestUnit]) -> list[TestUnit]:
    return [unit for unit in find_units if unit.is_test]


def _by_key(
    key: Callable[[TestUnit], Hashable], unmatched: list[TestUnit], available: list[TestUnit]
) -> dict[TestUnit, TestUnit]:
    waiting: dict[Hashable, list[TestUnit]] = {}
    for unit in available:
        waiting.setdefault((unit.is_test, key(unit)), []).append(unit)
    successors = {}
    for unit in unmatched:
        if same := waiting.get((unit.is_test, key(unit))):
            successors[unit] = _closest(unit, same)
            same.remove(successors[unit])
    return successors


def _closest(unit: TestUnit, candidates: list[TestUnit]) -> TestUnit:
    if len(candidates) == 1 or candidates[0].text == unit.text:
        return candidates[0]
    return max(candidates, key=lambda candidate: overlap(content_terms(unit), content_terms(candidate)))


def _by_similarity(unmatched: list[TestUnit], available: list[TestUnit]) -> dict[TestUnit, TestUnit]:
    """Pair the tests that were renamed and edited at once, most similar first."""
    contents = {unit: content_terms(unit) for unit in unmatched + available}
    titles = {unit: title_words(unit) for unit in unmatched + available}
    reach = max(1, MAX_COMPARISONS // max(1, len(unmatched)))
    scored = []
    for at, unit in enumerate(unmatched):
        for candidate in available[max(0, at - reach) : at + reach]:
            content = overlap(contents[unit], contents[candidate])
            title = overlap(titles[unit], titles[candidate])
            scored.append((max(content, (content + title) / 2, 0.8 * title) + title / 100, unit, candidate))
    successors: dict[TestUnit, TestUnit] = {}
    taken = set()
    for similarity, unit, candidate in sorted(scored, key=lambda each: -each[0]):
        if similarity >= MIN_SIMILARITY and unit not in successors and candidate not in taken:
            successors[unit] = candidate
            taken.add(candidate)
    return successors


def content_terms(unit: TestUnit) -> set[str]:
    return (unit.names.keys() - unit.variables - _FRAMEWORK_WORDS) | unit.values.keys()


def title_words(unit: TestUnit) -> set[str]:
    return words_in([unit.name])


def words_in(texts: Iterable[str]) -> set[str]:
    return {word.lower() for text in texts for word in _WORD.findall(text)} - _FRAMEWORK_WORDS


def overlap(one: set[str], other: set[str]) -> float:
    """Return the Dice coefficient of two sets, from 0 to 1."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)
