"""The entry point: compares the files of a change and reports what got weaker."""

from __future__ import annotations

import re
from collections.abc import Iterator

from guards.parsing.languages import language_of
from guards.weakening import findings
from guards.weakening.config_files import is_config_file, is_snapshot_file
from guards.weakening.discovery import find_units
from guards.weakening.excerpt import excerpts
from guards.weakening.model import TestUnit
from guards.weakening.parsing import parse
from guards.weakening.results import Finding, TextPairs, Weakenings
from guards.weakening.runners.compare import find_narrowed_runs
from guards.weakening.settings.compare import find_loosened_settings
from guards.weakening.suite_change import SuiteChange
from guards.weakening.suites import find_suite_changes
from guards.weakening.syntax_tree import NodeKind, walk
from guards.weakening.topics import TopicIndex

MAX_PARSED_CHARACTERS = 500_000  # of one file, without the functions that have not changed
# The files that a language's runners collect unless they are told otherwise.
_COLLECTED = {"python": r"(?:^|/)(?:test[^/]*|[^/]*_test)\.py$", "php": r"Test\.php$", "go": r"_test\.go$"}


def compare_files(texts: TextPairs) -> Weakenings:
    """Find all that got weaker in the test files and the configuration of one change."""
    texts = {path: pair for path, pair in texts.items() if pair[0] != pair[1]}
    sources = {path: pair for path, pair in texts.items() if language_of(path) and not _only_configures(path)}
    found, unchecked = _compare_sources(sources)
    found += find_suite_changes(texts)
    large = [path for path in texts if is_config_file(path) and not is_snapshot_file(path) and _is_large(texts[path])]
    texts = {path: pair for path, pair in texts.items() if path not in large}
    found += find_narrowed_runs(texts) + find_loosened_settings(texts)
    return Weakenings(list(dict.fromkeys(found)), sorted({*unchecked, *large}))


def _only_configures(path: str) -> bool:
    return is_config_file(path) and not path.endswith("conftest.py")


def _is_large(pair: tuple[str, str]) -> bool:
    return max(map(len, pair)) > MAX_PARSED_CHARACTERS


def _compare_sources(texts: TextPairs) -> Weakenings:
    """Compare excerpts first, and confirm a finding on the whole file unless that is too large."""
    topics = TopicIndex(texts.values())
    shortened = {path: excerpts(*pair) for path, pair in texts.items()}
    while True:
        result = _compare(shortened, topics)
        suspects = {
            path for path, _ in result.findings if shortened[path] != texts[path] and not _is_large(texts[path])
        }
        if not suspects:
            return result
        shortened |= {path: texts[path] for path in suspects}


def _compare(texts: TextPairs, topics: TopicIndex) -> Weakenings:
    old: list[TestUnit] = []
    new: list[TestUnit] = []
    unchecked = []
    for path, pair in texts.items():
        if units := _read_both_sides(path, pair):
            old += units[0]
            new += units[1]
        elif pair[0]:  # a new file has lost nothing
            unchecked.append(path)
    _drop_uncollected(old, new)
    change = SuiteChange(old, new, topics)
    found = [(unit, finding) for unit in old for finding in _findings_for(unit, change)]
    return Weakenings(_outside_broken_code(found, texts) + _newly_focused(old, new), unchecked)


def _read_both_sides(path: str, pair: tuple[str, str]) -> tuple[list[TestUnit], list[TestUnit]] | None:
    if _is_large(pair):
        return None
    try:
        return _read(path, pair[0]), _read(path, pair[1])
    except RecursionError:  # code that is nested some hundreds of levels deep
        return None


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
