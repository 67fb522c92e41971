"""The entry point: compares the files of a change and reports what got weaker."""

from __future__ import annotations

import re
from collections.abc import Iterator

from guards.parsing.languages import language_of
from guards.weakening import findings
from guards.weakening.config_files import is_config_file
from guards.weakening.discovery import find_units
from guards.weakening.excerpt import excerpts
from guards.weakening.model import Finding, TestUnit, TextPairs
from guards.weakening.parsing import parse
from guards.weakening.runners.compare import find_narrowed_runs
from guards.weakening.settings.compare import find_loosened_settings
from guards.weakening.suite_change import SuiteChange
from guards.weakening.suites import find_suite_changes
from guards.weakening.syntax_tree import NodeKind, walk
from guards.weakening.topics import TopicIndex

LARGEST_FILE = 500_000  # characters
# The files that a language's runners collect unless they are told otherwise.
_COLLECTED = {"python": r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$", "php": r"Test\.php$", "go": r"_test\.go$"}


def weakened(texts: TextPairs) -> list[Finding]:
    """Return (path, description) for all that got weaker, given each file's old and new text ("" if absent)."""
    texts = {path: pair for path, pair in texts.items() if pair[0] != pair[1] and max(map(len, pair)) <= LARGEST_FILE}
    sources = {path: pair for path, pair in texts.items() if language_of(path) and not _only_configures(path)}
    found = _in_tests(sources) + find_suite_changes(texts) + find_narrowed_runs(texts) + find_loosened_settings(texts)
    return list(dict.fromkeys(found))


def _only_configures(path: str) -> bool:
    return is_config_file(path) and not path.endswith("conftest.py")


def _in_tests(texts: TextPairs) -> list[Finding]:
    topics = TopicIndex(texts.values())
    shortened = {path: excerpts(*pair) for path, pair in texts.items()}
    found = _compare(shortened, topics)
    while suspects := {path: texts[path] for path, _ in found if shortened[path] != texts[path]}:
        shortened.update(suspects)
        found = _compare(shortened, topics)
    return found


def _compare(texts: TextPairs, topics: TopicIndex) -> list[Finding]:
    old, new = _read_both_sides(texts)
    _drop_uncollected(old, new)
    change = SuiteChange(old, new, topics)
    found = [(unit, finding) for unit in old for finding in _findings_for(unit, change)]
    return _outside_broken_code(found, texts) + _newly_focused(old, new)


def _read_both_sides(texts: TextPairs) -> tuple[list[TestUnit], list[TestUnit]]:
    old: list[TestUnit] = []
    new: list[TestUnit] = []
    for path, (before, after) in texts.items():
        try:
            old_units = _read(path, before)
            new_units = _read(path, after)
        except RecursionError:  # code that is nested some hundreds of levels deep
            continue
        old += old_units
        new += new_units
    return old, new


def _outside_broken_code(found: list[tuple[TestUnit, Finding]], texts: TextPairs) -> list[Finding]:
    paths = {unit.path for unit, _ in found}
    broken = {path for path in paths if _is_newly_broken(path, *texts[path])}
    return [finding for unit, finding in found if unit.path not in broken or unit.name not in texts[unit.path][1]]


def _read(path: str, text: str) -> list[TestUnit]:
    language = language_of(path)
    if language is None or not text:
        return []
    return find_units(path, language, parse(text, language))


def _findings_for(unit: TestUnit, change: SuiteChange) -> Iterator[Finding]:
    successor = change.successors.get(unit)
    if successor is None:
        if what := findings.describe_removal(unit, change):
            yield unit.path, what
    elif what := findings.UnitComparison(unit, successor, change).describe():
        yield successor.path, what


def _is_newly_broken(path: str, before: str, after: str) -> bool:
    """Return whether a file gained a syntax error. Its tree then says little, and no runner lets it pass."""
    language = language_of(path) or ""
    errors = [sum(node.kind is NodeKind.ERROR for node in walk(parse(text, language))) for text in (before, after)]
    return errors[1] > errors[0]


def _drop_uncollected(old: list[TestUnit], new: list[TestUnit]) -> None:
    """Stop counting tests in files that the runner does not find by name, unless old tests were in such files too."""
    if all(_is_collected(unit.path) for unit in old if unit.is_test):
        for unit in new:
            unit.is_test &= _is_collected(unit.path)


def _is_collected(path: str) -> bool:
    return bool(re.search(_COLLECTED.get(language_of(path) or "", ""), path))


def _newly_focused(old: list[TestUnit], new: list[TestUnit]) -> list[Finding]:
    """Report a new `.only`, which turns the other tests off even if it is on a new test."""
    if any(unit.is_focused for unit in old):
        return []
    first_in_file = {unit.path: unit for unit in reversed(new) if unit.is_focused}
    return [(path, f"{unit.label} {findings.NEW_SKIP}") for path, unit in first_in_file.items()]
