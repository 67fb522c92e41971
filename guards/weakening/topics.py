"""Finds a test's topic: the words that distinguish it from its neighbours, which share its fixtures and clients."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from guards.weakening.excerpt import unchanged_functions
from guards.weakening.model import TestUnit
from guards.weakening.pairing import content_terms, words_in


class TopicIndex:
    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._texts = texts

    @cached_property
    def _common(self) -> set[str]:
        return words_in(unchanged_functions(before, after) for before, after in self._texts)

    def lost_words(self, unit: TestUnit, successor: TestUnit | None) -> set[str]:
        """Return the words that only this test had, and that its successor lacks."""
        own = _words_of(unit) - self._common
        if successor is None:
            return own
        return own - _words_of(successor)


def _words_of(unit: TestUnit) -> set[str]:
    return words_in({unit.name} | content_terms(unit))
