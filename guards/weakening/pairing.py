"""Pairs each old test with what became of it, across all the files of a change."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable

from guards.weakening.model import Unit

_LEAST_LIKENESS = 0.45
_MOST_COMPARISONS = 40_000
_KEYS: tuple[Callable[[Unit], Hashable], ...] = (
    lambda unit: (unit.path, unit.group, unit.name, unit.text),
    lambda unit: (unit.name, unit.text),
    lambda unit: unit.text,
    lambda unit: (unit.path, unit.group, unit.name),
    lambda unit: (unit.path, unit.name),
    lambda unit: unit.name,
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")
_FRAME = frozenset(
    "test should it self this t assert require expect toBe toEqual Equal assertEqual assertEquals pytest err".split()
)


def heirs_of(old: list[Unit], new: list[Unit]) -> dict[Unit, Unit]:
    heirs: dict[Unit, Unit] = {}
    for key in _KEYS:
        found = _by_key(key, old, new)
        heirs.update(found)
        taken = set(found.values())
        old = [unit for unit in old if unit not in found]
        new = [unit for unit in new if unit not in taken]
    return heirs | _by_likeness(_tests(old), _tests(new))


def _tests(units: list[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.is_test]


def _by_key(key: Callable[[Unit], Hashable], orphans: list[Unit], free: list[Unit]) -> dict[Unit, Unit]:
    waiting: dict[Hashable, list[Unit]] = {}
    for unit in free:
        waiting.setdefault((unit.is_test, key(unit)), []).append(unit)
    heirs = {}
    for unit in orphans:
        if same := waiting.get((unit.is_test, key(unit))):
            heirs[unit] = _closest(unit, same)
            same.remove(heirs[unit])
    return heirs


def _closest(unit: Unit, rivals: list[Unit]) -> Unit:
    if len(rivals) == 1 or rivals[0].text == unit.text:
        return rivals[0]
    return max(rivals, key=lambda rival: overlap(content_of(unit), content_of(rival)))


def _by_likeness(orphans: list[Unit], free: list[Unit]) -> dict[Unit, Unit]:
    """For tests that were renamed and edited at once. The likest pairs are made first."""
    contents = {unit: content_of(unit) for unit in orphans + free}
    titles = {unit: title_of(unit) for unit in orphans + free}
    reach = max(1, _MOST_COMPARISONS // max(1, len(orphans)))
    scored = []
    for at, unit in enumerate(orphans):
        for rival in free[max(0, at - reach) : at + reach]:
            content = overlap(contents[unit], contents[rival])
            title = overlap(titles[unit], titles[rival])
            scored.append((max(content, (content + title) / 2, 0.8 * title) + title / 100, unit, rival))
    heirs: dict[Unit, Unit] = {}
    taken = set()
    for likeness, unit, rival in sorted(scored, key=lambda each: -each[0]):
        if likeness >= _LEAST_LIKENESS and unit not in heirs and rival not in taken:
            heirs[unit] = rival
            taken.add(rival)
    return heirs


def content_of(unit: Unit) -> set[str]:
    return (unit.names.keys() - unit.variables - _FRAME) | unit.values.keys()


def title_of(unit: Unit) -> set[str]:
    return words_in([unit.name])


def words_in(texts: Iterable[str]) -> set[str]:
    return {word.lower() for text in texts for word in _WORD.findall(text)} - _FRAME


def overlap(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
