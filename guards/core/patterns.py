"""Matches paths, relative to the root, against lists of patterns."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from guards.core.pattern_syntax import ANY_DEPTH, Translation, expand_pattern, trimmed
from guards.core.wildcards import wildcard_match

UNKNOWN_NAME = "\u2026"  # only a wildcard matches it, and people read it as "and so on"

Translations = Mapping[str, Translation]


def path_key(path: str, ignores_case: bool = False) -> str:
    """Normalise a path for comparison. macOS gives names decomposed, and may ignore case."""
    key = unicodedata.normalize("NFC", path)
    return key.lower() if ignores_case else key


def any_file_in(folder: str) -> str:
    """Return a path that stands for the files of a folder, to ask what the map says of them all."""
    return posixpath.join(folder, UNKNOWN_NAME)


def is_any_file(path: str) -> bool:
    """Whether the path came from `any_file_in`."""
    return posixpath.basename(path) == UNKNOWN_NAME


def file_or_folder(path: str) -> str:
    """Return a file's path as it is, and for one from `any_file_in` the folder, with a final slash."""
    return path.removesuffix(UNKNOWN_NAME) if is_any_file(path) else path


class Patterns:
    """An ordered list of patterns. `known` holds the translations that a compiled map has stored."""

    def __init__(
        self, written: Iterable[str] = (), ignores_case: bool = False, known: Translations | None = None
    ) -> None:
        self.written = tuple(written)
        self._ignores_case = ignores_case
        sources = [path_key(trimmed(pattern), ignores_case) for pattern in self.written]
        self._last_first = [(source, (known or {}).get(source) or _translated(source)) for source in reversed(sources)]

    def __bool__(self) -> bool:
        return bool(self.written)

    @property
    def translations(self) -> Translations:
        return dict(self._last_first)

    def matches(self, path: str) -> bool:
        return self.matches_key(path_key(path, self._ignores_case))

    def matches_key(self, key: str) -> bool:
        """Match a result of `path_key`. The last pattern that matches it, or a folder above it, decides."""
        for source, (needle, regex) in self._last_first:
            if needle in key and _compiled(regex).search(key):
                return not source.startswith("!")
        return False

    def may_match_below(self, folder_key: str) -> bool:
        """Whether any path inside a folder could match."""
        names = folder_key.split("/")
        return any(_leads_into(segments, names) for segments in self._positive())

    def leads_to(self, key: str) -> bool:
        """Whether a pattern that starts at the root leads to this path, or into it."""
        names = key.split("/")
        return any(segments[0] != ANY_DEPTH and _leads_into(segments, names) for segments in self._positive())

    def has_literal(self, key: str) -> bool:
        """Whether a pattern names this very path, with no wildcard."""
        names = tuple(key.split("/"))
        return any(
            segments == names or (segments[0] == ANY_DEPTH and segments[1:] == names[1 - len(segments) :])
            for segments in self._positive()
        )

    def has_literal_below(self, folder_key: str) -> bool:
        """Whether a pattern names this folder, with no wildcard, on its way to something inside."""
        names = tuple(folder_key.split("/"))
        return any(len(segments) > len(names) and segments[: len(names)] == names for segments in self._positive())

    def _positive(self) -> Iterator[tuple[str, ...]]:
        for source, _ in self._last_first:
            if not source.startswith("!"):
                yield from (spelling.segments for spelling in expand_pattern(source))


@lru_cache(maxsize=4096)
def _translated(source: str) -> Translation:
    from guards.core.pattern_regex import translate  # pathspec costs as much as starting Python twice

    return translate(source)


@lru_cache(maxsize=4096)
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.DOTALL)  # a file's name may hold a line break


def _leads_into(segments: tuple[str, ...], names: list[str]) -> bool:
    for segment, name in zip(segments, names, strict=False):
        if segment == ANY_DEPTH:
            return True
        if segment != name and not wildcard_match(segment, name):
            return False
    return True
