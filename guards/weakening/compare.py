"""The comparison as a whole."""

from __future__ import annotations

import re
from collections.abc import Iterator

from guards.weakening import losses
from guards.weakening.change import Change
from guards.weakening.excerpt import excerpts
from guards.weakening.languages import language_of
from guards.weakening.model import Unit
from guards.weakening.parsing import parse
from guards.weakening.reading import units
from guards.weakening.runner_files import is_runner_configuration
from guards.weakening.runners.compare import narrowed
from guards.weakening.topics import Topics
from guards.weakening.tree import Kind, walk

Texts = dict[str, tuple[str, str]]
Finding = tuple[str, str]
LARGEST_FILE = 500_000  # characters
# The files that a language's runners collect unless they are told otherwise.
_COLLECTED = {"python": r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$", "php": r"Test\.php$", "go": r"_test\.go$"}


def weakened(texts: Texts) -> list[Finding]:
    """(path, what got weaker), given each file's text before and after. An absent file's text is empty."""
    texts = {path: pair for path, pair in texts.items() if pair[0] != pair[1] and max(map(len, pair)) <= LARGEST_FILE}
    sources = {path: pair for path, pair in texts.items() if language_of(path) and not _only_configures(path)}
    found = _in_tests(sources) + narrowed(texts)
    return list(dict.fromkeys(found))


def _only_configures(path: str) -> bool:
    return is_runner_configuration(path) and not path.endswith("conftest.py")


def _in_tests(texts: Texts) -> list[Finding]:
    topics = Topics(texts.values())
    shortened = {path: excerpts(*pair) for path, pair in texts.items()}
    found = _compare(shortened, topics)
    while suspects := {path: texts[path] for path, _ in found if shortened[path] != texts[path]}:
        shortened.update(suspects)
        found = _compare(shortened, topics)
    return found


def _compare(texts: Texts, topics: Topics) -> list[Finding]:
    old, new = _read_both_sides(texts)
    _drop_uncollected(old, new)
    change = Change(old, new, topics)
    found = [(unit, finding) for unit in old for finding in _losses(unit, change)]
    return _outside_broken_code(found, texts) + _newly_focused(old, new)


def _read_both_sides(texts: Texts) -> tuple[list[Unit], list[Unit]]:
    old: list[Unit] = []
    new: list[Unit] = []
    for path, (before, after) in texts.items():
        try:
            old_units = _read(path, before)
            new_units = _read(path, after)
        except RecursionError:  # code that is nested some hundreds of levels deep
            continue
        old += old_units
        new += new_units
    return old, new


def _outside_broken_code(found: list[tuple[Unit, Finding]], texts: Texts) -> list[Finding]:
    paths = {unit.path for unit, _ in found}
    broken = {path for path in paths if _is_newly_broken(path, *texts[path])}
    return [finding for unit, finding in found if unit.path not in broken or unit.name not in texts[unit.path][1]]


def _read(path: str, text: str) -> list[Unit]:
    language = language_of(path)
    if language is None or not text:
        return []
    return units(path, language, parse(text, language))


def _losses(unit: Unit, change: Change) -> Iterator[Finding]:
    heir = change.heirs.get(unit)
    if heir is None:
        if what := losses.of_removed(unit, change):
            yield unit.path, what
    elif what := losses.Pair(unit, heir, change).loss():
        yield heir.path, what


def _is_newly_broken(path: str, before: str, after: str) -> bool:
    """The tree of a file with a syntax error says little about the tests near it, and no runner lets it pass."""
    language = language_of(path) or ""
    errors = [sum(node.kind is Kind.ERROR for node in walk(parse(text, language))) for text in (before, after)]
    return errors[1] > errors[0]


def _drop_uncollected(old: list[Unit], new: list[Unit]) -> None:
    """Where all tests were in files that a runner finds by name, one in another file no longer runs."""
    if all(_is_collected(unit.path) for unit in old if unit.is_test):
        for unit in new:
            unit.is_test &= _is_collected(unit.path)


def _is_collected(path: str) -> bool:
    return bool(re.search(_COLLECTED.get(language_of(path) or "", ""), path))


def _newly_focused(old: list[Unit], new: list[Unit]) -> list[Finding]:
    """`.only` turns the other tests off, also where it stands on a new one."""
    if any(unit.is_focused for unit in old):
        return []
    first_in_file = {unit.path: unit for unit in reversed(new) if unit.is_focused}
    return [(path, f"{unit.label} {losses.NEW_SKIP}") for path, unit in first_in_file.items()]
