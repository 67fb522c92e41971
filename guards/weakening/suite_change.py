"""Looks across a whole change for what a test has lost: it may have moved to another test, a table or a helper."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

from guards.weakening.model import CALL_RELATIONS, WHOLE_FILE, CaseRow, Check, DisabledReason, Relation, TestUnit
from guards.weakening.pairing import content_terms, find_successors, overlap, title_words, words_in
from guards.weakening.strictness import strength
from guards.weakening.topics import TopicIndex

MAX_HELPER_DEPTH = 3
MAX_SPLIT_PARTS = 200
MIN_PART_SIMILARITY = 0.3
MIN_TOPIC_SHARE = 0.3
_CHECKING_NAME = re.compile(r"_?(?:check|verify|ensure|expect|validate|must|compare)(?:_\w|[A-Z]|$)")


def has_a_checking_name(check: Check) -> bool:
    return bool(_CHECKING_NAME.match(check.matcher))


class SuiteChange:
    """The tests and helpers of all changed files, before and after."""

    def __init__(self, old: list[TestUnit], new: list[TestUnit], topics: TopicIndex) -> None:
        self._topics = topics
        self.successors = find_successors(old, new)
        self._helpers = {unit.name: unit for unit in old + new if not unit.is_test}
        self._predecessors = {successor: unit for unit, successor in self.successors.items()}
        self._running = _running(new)
        self._edited = list(filter(self._is_edited, self._running))
        self._added_checks = {unit: self._checks_added_to(unit) for unit in self._edited}
        self._units_by_added_check: dict[Check, list[TestUnit]] = {}
        for unit, checks in self._added_checks.items():
            for check in checks:
                self._units_by_added_check.setdefault(check, []).append(unit)
        self._added_terms = {unit: self._terms_added_to(unit) for unit in self._edited}

    def _is_edited(self, unit: TestUnit) -> bool:
        predecessor = self._predecessors.get(unit)
        return predecessor is None or (predecessor.text, predecessor.tables) != (unit.text, unit.tables)

    def _checks_added_to(self, unit: TestUnit) -> list[Check]:
        before = self.checks_of(self._predecessors[unit]) if unit in self._predecessors else []
        added = Counter(self.active_checks_of(unit)) - Counter(before)
        return self.inline_helpers(list(added.elements()))

    def _terms_added_to(self, unit: TestUnit) -> set[str]:
        """Return the names and values that a unit has gained, or has kept from checks that it no longer makes."""
        terms = unit.names + unit.values
        terms.update(value for table in unit.tables for row in table for value in row.values - unit.values.keys())
        if predecessor := self._predecessors.get(unit):
            for check in (Counter(predecessor.checks) - Counter(unit.checks)).elements():
                terms.update((check.names | check.values) & terms.keys())
            terms -= predecessor.names + predecessor.values
        return set(terms).union(*(check.names | check.values for check in self._added_checks[unit]))

    def has_helper(self, helper: str) -> bool:
        return helper in self._helpers

    def checks_of(self, unit: TestUnit) -> list[Check]:
        """Return a unit's assertions, and its calls of helpers that contain some."""
        found = []
        for check in unit.checks:
            helper = self._helpers.get(check.matcher)
            if helper and helper.is_async and not check.is_awaited and check.relation in CALL_RELATIONS:
                check = replace(check, disabled_reason=check.disabled_reason or DisabledReason.UNAWAITED)
            if check.relation is not Relation.CALL or self._helper_checks(check.matcher, MAX_HELPER_DEPTH):
                found.append(check)
        return found

    def active_checks_of(self, unit: TestUnit) -> list[Check]:
        return [check for check in self.checks_of(unit) if check.can_fail]

    def inline_helpers(self, checks: list[Check]) -> list[Check]:
        """Replace each call of a helper with the helper's assertions."""
        found = []
        for check in checks:
            inside = self._helper_checks(check.matcher, MAX_HELPER_DEPTH) if check.relation in CALL_RELATIONS else []
            found += [replace(each, origins=each.origins | check.names) for each in inside] or [check]
        return found

    def checks_of_new_fixtures(self, unit: TestUnit, successor: TestUnit) -> list[Check]:
        """Return the assertions of helpers that the successor newly uses for their values, such as fixtures."""
        called = {check.matcher for check in successor.checks}
        names = (successor.names.keys() | successor.variables) - unit.names.keys() - unit.variables - called
        return [check for name in sorted(names) for check in self._helper_checks(name, MAX_HELPER_DEPTH)]

    def _helper_checks(self, name: str, depth: int) -> list[Check]:
        if name not in self._helpers or depth == 0:
            return []
        found = []
        for check in self._helpers[name].checks:
            if check.relation is Relation.CALL:
                found += self._helper_checks(check.matcher, depth - 1)[:50]
            elif check.can_fail:
                found.append(check)
        return found

    def has_moved(self, check: Check, successor: TestUnit | None, *, unskipped: bool = False) -> bool:
        """Return whether another test has gained this exact check."""
        return any(
            unit is not successor and not (unskipped and unit.skips)
            for unit in self._units_by_added_check.get(check, ())
        )

    def has_regrouped(self, check: Check, origin: TestUnit) -> bool:
        """Return whether a check was merged, looped over or put in a table, judging by its names and values."""
        needed = (check.names - origin.variables) | check.values
        for unit, added in self._added_checks.items():
            if not needed <= self._added_terms[unit]:
                continue
            related = [other for other in added if _are_related(check, other) or self._has_a_new_table(unit)]
            if any(strength(other) >= strength(check) for other in related):
                return True
        return False

    def _has_a_new_table(self, unit: TestUnit) -> bool:
        return unit in self._predecessors and len(unit.tables) > len(self._predecessors[unit].tables)

    def has_absorbed(self, removed: TestUnit) -> bool:
        """Return whether a test has become a row or a part of another."""
        values = removed.values.keys()
        names = removed.names.keys() - removed.variables
        for unit in self._edited:
            has_values = bool(values) and len(values & self._added_terms[unit]) >= 0.75 * len(values)
            has_names = len(names & (unit.names.keys() | self._added_terms[unit])) >= 0.6 * len(names)
            if unit.is_test and has_values and has_names and self.checks_of(unit):
                return True
        return False

    def has_duplicate(self, removed: TestUnit) -> bool:
        """Return whether a test that still runs does all that `removed` did, or did so until this change."""
        versions = self._running + [self._predecessors[unit] for unit in self._edited if unit in self._predecessors]
        return any(_duplicates(unit, removed) for unit in versions)

    def has_merged(self, removed: TestUnit) -> bool:
        """Return whether a similar test has gained enough rows to cover `removed`."""
        return any(
            growth >= self._check_count(removed) and self._could_have_a_row_for(unit, removed)
            for unit, (growth, _) in self._gains.items()
        )

    def _could_have_a_row_for(self, unit: TestUnit, removed: TestUnit) -> bool:
        """Return whether new rows could stand for `removed`. An older table must feed exactly the same steps."""
        predecessor = self._predecessors.get(unit)
        if predecessor is None or unit.rows <= predecessor.rows:
            return False
        if predecessor.tables:
            return unit.names.keys() - unit.variables == removed.names.keys() - removed.variables
        return _could_be_a_part(unit, removed)

    def has_replaced(self, unit: TestUnit, missing: int) -> bool:
        """Return whether other tests took over this one's topic, and gained at least half of its `missing` checks."""
        successor = self.successors.get(unit)
        topic = self._topics.lost_words(unit, successor)
        taken_up: set[str] = set()
        capacity = 0
        for other, (growth, words) in self._gains.items():
            if other is not successor and (topic & words or (not topic and _could_be_a_part(other, unit))):
                taken_up |= topic & words
                capacity += growth
        return 2 * capacity >= max(1, missing) and len(taken_up) >= MIN_TOPIC_SHARE * len(topic)

    @cached_property
    def _gains(self) -> dict[TestUnit, tuple[int, set[str]]]:
        """Map each test that has grown to the number of checks and the words that it gained."""
        gains = {}
        for unit in self._edited:
            growth = self._check_count(unit)
            title = title_words(unit)
            if predecessor := self._predecessors.get(unit):
                growth -= self._check_count(predecessor)
                title -= title_words(predecessor)
            if unit.is_test and growth > 0:
                gains[unit] = (growth, title | words_in(self._added_terms[unit]))
        return gains

    def has_a_row_for(self, check: Check) -> bool:
        """Return whether a new table holds a check's operands, and its test compares them in the same way."""
        for unit, added in self._added_checks.items():
            is_new = unit not in self._predecessors or self._has_a_new_table(unit)
            compares_alike = any(other.relation is check.relation for other in added)
            if is_new and compares_alike and _has_in_a_row(unit, check.operands):
                return True
        return False

    def _check_count(self, unit: TestUnit) -> int:
        return len(self.active_checks_of(unit)) * unit.runs

    def has_split(self, unit: TestUnit, missing: int) -> bool:
        """Return whether a test was rewritten as several tests or as a table, enough to cover its `missing` checks."""
        successor = self.successors.get(unit)
        parts = self._possible_parts(unit)
        capacity = sum(len(self._added_checks[part]) * part.runs for part in parts)
        if successor in self._added_checks and self._has_a_new_table(successor):
            return capacity + len(self._added_checks[successor]) * (successor.rows - unit.rows - 1) >= missing
        is_several = sum(part.runs for part in parts) > 1
        return is_several and capacity >= missing and (successor is None or missing > 1)

    def _possible_parts(self, whole: TestUnit) -> list[TestUnit]:
        fresh = [unit for unit in self._edited if unit not in self._predecessors]
        return [unit for unit in fresh[:MAX_SPLIT_PARTS] if _could_be_a_part(unit, whole)]

    def has_row(self, row: CaseRow, successor: TestUnit) -> bool:
        """Return whether a row that left a table is now in another test, or written out in the same one."""
        return bool(row.values) and any(
            row.values <= terms and (unit is not successor or self._added_checks[unit])
            for unit, terms in self._added_terms.items()
        )


def _running(find_units: list[TestUnit]) -> list[TestUnit]:
    """Return the tests that are not always skipped, and the helpers that are referenced."""
    mentioned = {WHOLE_FILE}
    for unit in find_units:
        mentioned |= unit.names.keys() - {unit.name}
    return [unit for unit in find_units if not unit.never_runs and (unit.is_test or unit.name in mentioned)]


def _has_in_a_row(unit: TestUnit, operands: tuple[str, ...]) -> bool:
    rows = [row.text for table in unit.tables for row in table]
    return len(operands) > 1 and any(all(operand in row for operand in operands) for row in rows)


def _duplicates(twin: TestUnit, unit: TestUnit) -> bool:
    """Return whether `twin` does all that `unit` does. In another file or group, equal code may mean something else."""
    if not twin.is_test or (twin.path, twin.group) != (unit.path, unit.group):
        return False
    begins_alike = twin.text.startswith(unit.text.removesuffix(")"))
    has_the_same_input = unit.values <= twin.values and unit.variables <= twin.variables
    return begins_alike and has_the_same_input and set(twin.skips) <= set(unit.skips)


def _could_be_a_part(part: TestUnit, whole: TestUnit) -> bool:
    content = overlap(content_terms(part), content_terms(whole))
    title = overlap(title_words(part), title_words(whole))
    return part.is_test and max(content, (content + title) / 2) >= MIN_PART_SIMILARITY


def _are_related(old: Check, new: Check) -> bool:
    return bool((old.names | old.origins) & (new.names | new.origins))
