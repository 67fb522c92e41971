"""Whether a test's new assertions say less than its old ones."""

from __future__ import annotations

import re
from collections import Counter

from guards.core.weakening.reading import Unit
from guards.core.weakening.strength import EXACT, LOOSE, ORDINARY, TRIVIAL, Assertion

_HELPER = re.compile(r"_?(?:check|verify|ensure|expect|validate)(?:_\w|[A-Z])")
_SIZE = r"(?:\b|assert)(?:len|length|count|size)\b"
# `assert ok == True`, `len(a) == 0` and `err != nil` have shorter spellings that say as much.
_HAS_A_SHORTHAND = re.compile(rf"(?i)\b(?:true|false|none|null|nil)\b|{_SIZE}.*\b0\b|\b[01],.*{_SIZE}")
# Each value accepts all that its key does, and more.
_LAXER = {"===": "==", "assertSame(": "assertEquals(", "toStrictEqual(": "toEqual("}
_STRING_OR_STRICT = re.compile("|".join([r'"[^"]*"', *map(re.escape, _LAXER)]))
_ANY_PANIC = re.compile(r'#\[should_panic(?:\]|$|.*"assertion)')


def is_a_helper(name: str) -> bool:
    return bool(_HELPER.match(name))


def expects_to_fail(assertions: list[Assertion]) -> bool:
    """In Rust a failed assertion is a panic, so a test that asks for any panic passes when it fails."""
    return any(_ANY_PANIC.match(each.text) for each in assertions)


class Regrouping:
    """Checks that are merged, looped over or put into a table keep their names and values."""

    def __init__(self, old: list[Unit], new: list[Unit]) -> None:
        before, after = (Counter(each for unit in side for each in unit.assertions) for side in (old, new))
        self._come = [each for each in after - before if each.strength != TRIVIAL]
        self._old, self._new = (Counter(atom for unit in side for atom in unit.atoms) for side in (old, new))
        gone = Counter(atom for each in (before - after).elements() for atom in each.atoms)
        self._written = self._new - (self._old - gone)

    def covers(self, assertions: list[Assertion]) -> bool:
        return all(
            each.atoms <= self._written.keys()
            and any(_keeps_strength(each, other) and other.words & each.words for other in self._come)
            for each in assertions
        )

    def keeps(self, unit: Unit, heir: Unit) -> bool:
        """Whether what has left `unit` is now in another test."""
        return all(self._new[atom] >= self._old[atom] for atom in Counter(unit.atoms) - Counter(heir.atoms))


def _keeps_strength(old: Assertion, new: Assertion) -> bool:
    return new.strength >= min(old.strength, ORDINARY)


def weaker(name: str, old: list[Assertion], new: list[Assertion], regrouping: Regrouping) -> str:
    real_old, real_new = ([each for each in side if each.strength != TRIVIAL] for side in (old, new))
    gone, come = (
        list((Counter(one) - Counter(other)).elements()) for one, other in ((real_old, real_new), (real_new, real_old))
    )
    before, after = (sum(each.parts for each in side) for side in (real_old, real_new))
    if after < before and not regrouping.covers(gone):
        if len(new) - len(real_new) > len(old) - len(real_old):
            return f"an assertion in {name} is made trivial"
        if len(real_new) < len(real_old) or any(each.atoms < was.atoms for each in come for was in gone):
            return f"{name} has {after} of its {before} assertions left" if new else f"{name} is emptied"
    for was in gone:
        related = [each for each in come if each.words & was.words or len(gone) == len(come) == 1]
        fewer = sum(each.strength >= was.strength for each in come) < sum(
            each.strength >= was.strength for each in gone
        )
        if any((fewer and _is_looser(was, each)) or _is_laxer_equality(was, each) for each in related):
            return f"an assertion in {name} is made looser"
    return ""


def _is_laxer_equality(old: Assertion, new: Assertion) -> bool:
    return _STRING_OR_STRICT.sub(lambda found: _LAXER.get(found[0], found[0]), old.text) == new.text


def _is_looser(old: Assertion, new: Assertion) -> bool:
    if new.strength >= old.strength:
        return False
    if old.strength == EXACT and new.strength == LOOSE:
        return not re.search(r"(?i)\b(?:true|false)\b", old.text)
    return not old.atoms <= new.atoms and not _HAS_A_SHORTHAND.search(old.text)
