"""What a test is about: the words that set it apart from the tests round it, which share its fixtures and clients."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from guards.weakening.excerpt import untouched
from guards.weakening.model import Unit
from guards.weakening.pairing import content_of, words_in


class Topics:
    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._texts = texts

    @cached_property
    def _common(self) -> set[str]:
        return words_in(untouched(before, after) for before, after in self._texts)

    def given_up(self, unit: Unit, heir: Unit | None) -> set[str]:
        """The words that only this test had, and that it has no longer."""
        own = _words_of(unit) - self._common
        if heir is None:
            return own
        return own - _words_of(heir)


def _words_of(unit: Unit) -> set[str]:
    return words_in({unit.name} | content_of(unit))
