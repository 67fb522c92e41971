"""One change as a whole: what a test has lost may have gone to another test, a table or a helper."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from functools import cached_property

from guards.weakening.loosening import strength
from guards.weakening.model import CALLS, WHOLE_FILE, Check, Relation, Row, Silence, Unit
from guards.weakening.pairing import content_of, heirs_of, overlap, title_of, words_in
from guards.weakening.topics import Topics

_HELPER_DEPTH = 3
_MOST_PARTS = 200
_LIKENESS_OF_A_PART = 0.3
_SHARE_OF_A_TOPIC = 0.3
_CHECKING_NAME = re.compile(r"_?(?:check|verify|ensure|expect|validate|must|compare)(?:_\w|[A-Z]|$)")


def has_a_checking_name(check: Check) -> bool:
    return bool(_CHECKING_NAME.match(check.matcher))


class Change:
    def __init__(self, old: list[Unit], new: list[Unit], topics: Topics) -> None:
        self._topics = topics
        self.heirs = heirs_of(old, new)
        self._helpers = {unit.name: unit for unit in old + new if not unit.is_test}
        self._forebears = {heir: unit for unit, heir in self.heirs.items()}
        self._running = _running(new)
        self._edited = list(filter(self._is_edited, self._running))
        self._arrived = {unit: self._arrived_in(unit) for unit in self._edited}
        self._gainers: dict[Check, list[Unit]] = {}
        for unit, checks in self._arrived.items():
            for check in checks:
                self._gainers.setdefault(check, []).append(unit)
        self._written = {unit: self._written_in(unit) for unit in self._edited}

    def _is_edited(self, unit: Unit) -> bool:
        forebear = self._forebears.get(unit)
        return forebear is None or (forebear.text, forebear.tables) != (unit.text, unit.tables)

    def _arrived_in(self, unit: Unit) -> list[Check]:
        before = self.checks_of(self._forebears[unit]) if unit in self._forebears else []
        arrived = Counter(self.counting_checks_of(unit)) - Counter(before)
        return self.spelled_out(list(arrived.elements()))

    def _written_in(self, unit: Unit) -> set[str]:
        """The names and values that a unit has gained, or has kept from checks that it no longer makes."""
        atoms = unit.names + unit.values
        atoms.update(value for table in unit.tables for row in table for value in row.values - unit.values.keys())
        if forebear := self._forebears.get(unit):
            for check in (Counter(forebear.checks) - Counter(unit.checks)).elements():
                atoms.update((check.names | check.values) & atoms.keys())
            atoms -= forebear.names + forebear.values
        return set(atoms).union(*(check.names | check.values for check in self._arrived[unit]))

    def knows(self, helper: str) -> bool:
        return helper in self._helpers

    def checks_of(self, unit: Unit) -> list[Check]:
        """Its assertions, and its calls of helpers that hold some."""
        found = []
        for check in unit.checks:
            helper = self._helpers.get(check.matcher)
            if helper and helper.is_async and not check.is_awaited and check.relation in CALLS:
                check = replace(check, silence=check.silence or Silence.UNAWAITED)
            if check.relation is not Relation.CALL or self._inside(check.matcher, _HELPER_DEPTH):
                found.append(check)
        return found

    def counting_checks_of(self, unit: Unit) -> list[Check]:
        return [check for check in self.checks_of(unit) if check.counts]

    def spelled_out(self, checks: list[Check]) -> list[Check]:
        """With the assertions of a helper in place of each call of it."""
        found = []
        for check in checks:
            inside = self._inside(check.matcher, _HELPER_DEPTH) if check.relation in CALLS else []
            found += [replace(each, origins=each.origins | check.names) for each in inside] or [check]
        return found

    def brought_by_helpers(self, unit: Unit, heir: Unit) -> list[Check]:
        """The assertions of helpers that the heir newly uses for their values, such as fixtures."""
        called = {check.matcher for check in heir.checks}
        names = (heir.names.keys() | heir.variables) - unit.names.keys() - unit.variables - called
        return [check for name in sorted(names) for check in self._inside(name, _HELPER_DEPTH)]

    def _inside(self, name: str, depth: int) -> list[Check]:
        if name not in self._helpers or depth == 0:
            return []
        found = []
        for check in self._helpers[name].checks:
            if check.relation is Relation.CALL:
                found += self._inside(check.matcher, depth - 1)[:50]
            elif check.counts:
                found.append(check)
        return found

    def has_moved(self, check: Check, heir: Unit | None, *, unskipped: bool = False) -> bool:
        """Whether another test has gained this very check."""
        return any(unit is not heir and not (unskipped and unit.skips) for unit in self._gainers.get(check, ()))

    def has_regrouped(self, check: Check, origin: Unit) -> bool:
        """Checks that are merged, looped over or put into a table keep their names and values."""
        needed = (check.names - origin.variables) | check.values
        for unit, arrived in self._arrived.items():
            if not needed <= self._written[unit]:
                continue
            related = [other for other in arrived if _are_related(check, other) or self._has_a_new_table(unit)]
            if any(strength(other) >= strength(check) for other in related):
                return True
        return False

    def _has_a_new_table(self, unit: Unit) -> bool:
        return unit in self._forebears and len(unit.tables) > len(self._forebears[unit].tables)

    def has_absorbed(self, removed: Unit) -> bool:
        """Whether a test has become a row or a part of another."""
        values = removed.values.keys()
        names = removed.names.keys() - removed.variables
        for unit in self._edited:
            has_values = bool(values) and len(values & self._written[unit]) >= 0.75 * len(values)
            has_names = len(names & (unit.names.keys() | self._written[unit])) >= 0.6 * len(names)
            if unit.is_test and has_values and has_names and self.checks_of(unit):
                return True
        return False

    def has_a_twin(self, removed: Unit) -> bool:
        """Whether a test that still runs beside it does all that it did, or did so until this change."""
        versions = self._running + [self._forebears[unit] for unit in self._edited if unit in self._forebears]
        return any(_repeats(unit, removed) for unit in versions)

    def has_merged(self, removed: Unit) -> bool:
        """Whether a similar test has gained rows with room for what this one checked."""
        return any(
            growth >= self._weight(removed) and self._could_have_a_row_for(unit, removed)
            for unit, (growth, _) in self._gains.items()
        )

    def _could_have_a_row_for(self, unit: Unit, removed: Unit) -> bool:
        """A table grows for many reasons, so one that was there before must feed the very same steps."""
        forebear = self._forebears.get(unit)
        if forebear is None or unit.rows <= forebear.rows:
            return False
        if forebear.tables:
            return unit.names.keys() - unit.variables == removed.names.keys() - removed.variables
        return _could_be_a_part(unit, removed)

    def has_replaced(self, unit: Unit, missing: int) -> bool:
        """Whether other tests have taken up what this one was about, and have gained half of its `missing` checks."""
        heir = self.heirs.get(unit)
        topic = self._topics.given_up(unit, heir)
        taken_up: set[str] = set()
        room = 0
        for other, (growth, words) in self._gains.items():
            if other is not heir and (topic & words or (not topic and _could_be_a_part(other, unit))):
                taken_up |= topic & words
                room += growth
        return 2 * room >= max(1, missing) and len(taken_up) >= _SHARE_OF_A_TOPIC * len(topic)

    @cached_property
    def _gains(self) -> dict[Unit, tuple[int, set[str]]]:
        """For each test that has grown: by how many checks, and with which words."""
        gains = {}
        for unit in self._edited:
            growth = self._weight(unit)
            title = title_of(unit)
            if forebear := self._forebears.get(unit):
                growth -= self._weight(forebear)
                title -= title_of(forebear)
            if unit.is_test and growth > 0:
                gains[unit] = (growth, title | words_in(self._written[unit]))
        return gains

    def has_a_row_for(self, check: Check) -> bool:
        """Whether a new table holds what a check compared, and its test compares in the same way."""
        for unit, arrived in self._arrived.items():
            is_new = unit not in self._forebears or self._has_a_new_table(unit)
            compares_alike = any(other.relation is check.relation for other in arrived)
            if is_new and compares_alike and _has_in_a_row(unit, check.operands):
                return True
        return False

    def _weight(self, unit: Unit) -> int:
        return len(self.counting_checks_of(unit)) * unit.runs

    def has_split(self, unit: Unit, missing: int) -> bool:
        """Whether a test was written anew, as several tests or as a table, with room for its `missing` checks."""
        heir = self.heirs.get(unit)
        parts = self._possible_parts(unit)
        room = sum(len(self._arrived[part]) * part.runs for part in parts)
        if heir in self._arrived and self._has_a_new_table(heir):
            return room + len(self._arrived[heir]) * (heir.rows - unit.rows - 1) >= missing
        is_several = sum(part.runs for part in parts) > 1
        return is_several and room >= missing and (heir is None or missing > 1)

    def _possible_parts(self, whole: Unit) -> list[Unit]:
        fresh = [unit for unit in self._edited if unit not in self._forebears]
        return [unit for unit in fresh[:_MOST_PARTS] if _could_be_a_part(unit, whole)]

    def has_row(self, row: Row, heir: Unit) -> bool:
        """Whether a row that has left a table is now in another test, or spelled out in the same."""
        return bool(row.values) and any(
            row.values <= written and (unit is not heir or self._arrived[unit])
            for unit, written in self._written.items()
        )


def _running(units: list[Unit]) -> list[Unit]:
    """The tests that are not always skipped, and the helpers that something names."""
    mentioned = {WHOLE_FILE}
    for unit in units:
        mentioned |= unit.names.keys() - {unit.name}
    return [unit for unit in units if not unit.never_runs and (unit.is_test or unit.name in mentioned)]


def _has_in_a_row(unit: Unit, operands: tuple[str, ...]) -> bool:
    rows = [row.text for table in unit.tables for row in table]
    return len(operands) > 1 and any(all(operand in row for operand in operands) for row in rows)


def _repeats(twin: Unit, unit: Unit) -> bool:
    """In another file or group the same words can meet other imports and fixtures."""
    if not twin.is_test or (twin.path, twin.group) != (unit.path, unit.group):
        return False
    begins_alike = twin.text.startswith(unit.text.removesuffix(")"))
    has_the_same_input = unit.values <= twin.values and unit.variables <= twin.variables
    return begins_alike and has_the_same_input and set(twin.skips) <= set(unit.skips)


def _could_be_a_part(part: Unit, whole: Unit) -> bool:
    content = overlap(content_of(part), content_of(whole))
    title = overlap(title_of(part), title_of(whole))
    return part.is_test and max(content, (content + title) / 2) >= _LIKENESS_OF_A_PART


def _are_related(old: Check, new: Check) -> bool:
    return bool((old.names | old.origins) & (new.names | new.origins))
