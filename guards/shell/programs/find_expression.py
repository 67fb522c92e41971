"""Reads find's expression into a tree."""

from __future__ import annotations

from typing import NamedTuple

from guards.parsing.options import word_at

EXEC_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_WITHOUT_ARGUMENT = (
    "-print -print0 -delete -prune -empty -true -false -depth -d -ls -quit -xdev -mount -follow -daystart "
    "-readable -writable -executable -nouser -nogroup -noleaf"
).split()


class FindTerm(NamedTuple):
    name: str  # "and", "or" or "not", which have terms; or a test or an action, which has words
    words: tuple[str, ...] = ()
    terms: tuple[FindTerm, ...] = ()


def parse(words: list[str]) -> FindTerm:
    return _FindParser(words).alternatives()


class _FindParser:
    def __init__(self, words: list[str]) -> None:
        self._words = words
        self._at = 0

    def _accept(self, *words: str) -> bool:
        found = word_at(self._words, self._at) in words
        if found:
            self._at += 1
        return found

    def alternatives(self) -> FindTerm:
        terms = [self._conjunction()]
        while self._accept("-o", "-or"):
            terms.append(self._conjunction())
        return FindTerm("or", terms=tuple(terms))

    def _conjunction(self) -> FindTerm:
        terms = []
        while self._at < len(self._words) and self._words[self._at] not in ("-o", "-or", ")"):
            if not self._accept("-a", "-and", ","):
                terms.append(self._term())
        return FindTerm("and", terms=tuple(terms))

    def _term(self) -> FindTerm:
        if self._accept("!", "-not"):
            return FindTerm("not", terms=(self._term(),))
        if self._accept("("):
            inner = self.alternatives()
            self._accept(")")
            return inner
        name = word_at(self._words, self._at)
        start = self._at + 1
        self._at = start + self._argument_count(name, start)
        return FindTerm(name, tuple(self._words[start : self._at]))

    def _argument_count(self, name: str, start: int) -> int:
        if name in _WITHOUT_ARGUMENT:
            return 0
        if name not in EXEC_ACTIONS:
            return 2 if name == "-fprintf" else 1
        for at in range(start, len(self._words)):
            if self._words[at] == ";" or self._words[at - 1 : at + 1] == ["{}", "+"]:
                return at + 1 - start
        return len(self._words) - start
