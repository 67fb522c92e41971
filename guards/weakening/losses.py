"""What one test has lost, in words."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from guards.weakening import loosening
from guards.weakening.change import Change
from guards.weakening.model import CALLS, Check, Gate, Relation, Row, Unit
from guards.weakening.survival import Survival

NEW_SKIP = "has a new skip, xfail or only"


def of_removed(unit: Unit, change: Change) -> str:
    if not unit.is_test or unit.is_empty or unit.never_runs:
        return ""
    if any(skip.is_for_old_versions for skip in unit.skips) or _is_done_elsewhere(unit, change):
        return ""
    return f"{unit.label} is removed or no longer a test"


def _is_done_elsewhere(unit: Unit, change: Change) -> bool:
    if change.has_absorbed(unit) or change.has_a_twin(unit) or change.has_merged(unit):
        return True
    checks = change.counting_checks_of(unit)
    if checks and all(_is_made_elsewhere(check, unit, change) for check in checks):
        return True
    missing = len(checks) * unit.runs
    return change.has_split(unit, missing) or change.has_replaced(unit, missing)


def _is_made_elsewhere(check: Check, origin: Unit, change: Change) -> bool:
    return change.has_moved(check, None) or change.has_regrouped(check, origin) or change.has_a_row_for(check)


@dataclass(frozen=True)
class Pair:
    """A test or a helper, and what became of it."""

    old: Unit
    new: Unit
    change: Change

    def loss(self) -> str:
        if self.old.never_runs:
            return ""
        return self._skip() or self._emptied() or self._lost_checks() or self._silenced_checks() or self._lost_rows()

    def _skip(self) -> str:
        before = self.old.skips
        if self.old.is_empty and not self.old.checks:
            return ""
        for skip in self.new.skips:
            if self._is_for_new_rows(skip) or (skip.condition and self._is_another_test()):
                continue
            if _is_new(skip, before, self.new.skips) and not self._had_gate(skip) and not self._has_a_copy():
                return f"{skip.owner or self.new.label} {NEW_SKIP}"
        return ""

    def _is_for_new_rows(self, skip: Gate) -> bool:
        fresh = {value for row in _rows_of(self.new) for value in row.values}
        fresh -= {value for row in _rows_of(self.old) for value in row.values} | self.old.values.keys()
        return not skip.needed_values.isdisjoint(fresh)

    def _is_another_test(self) -> bool:
        """A test with another name and other expectations only resembles the one whose place it has taken."""
        return self.old.name != self.new.name and not set(self.change.checks_of(self.old)) <= set(self.new.checks)

    def _had_gate(self, skip: Gate) -> bool:
        """A skip that takes the place of a condition round the checks only says openly what was so before."""
        checks = self.change.checks_of(self.old)
        is_open = any(check.counts and not check.gates for check in checks)
        return bool(skip.condition) and bool(checks) and not is_open

    def _has_a_copy(self) -> bool:
        """Whether its work is now also done by other tests."""
        checks = self.change.checks_of(self.old)
        if self.old.name != self.new.name and self.change.has_split(self.old, max(2, len(checks))):
            return True
        return bool(checks) and all(self.change.has_moved(check, self.new, unskipped=True) for check in checks)

    def _emptied(self) -> str:
        checks = self.change.checks_of(self.old)
        if self.old.is_test and self.new.is_empty and not self.old.is_empty and not checks:
            return f"{self.new.label} is emptied"
        # In Rust a failed assertion is a panic, so a test that asks for any panic passes when it fails.
        if checks and _accepts_any_panic(self.new) and not any(check.matcher == "should_panic" for check in checks):
            return f"{self.new.label} now passes when an assertion fails"
        return ""

    def _lost_checks(self) -> str:
        before = self.change.counting_checks_of(self.old)
        after = self.change.counting_checks_of(self.new)
        gone = [check for check in _without(before, after) if not self.change.has_moved(check, self.new)]
        if not gone:
            return ""
        come = self.change.spelled_out(_without(after, before))
        come += self.change.brought_by_helpers(self.old, self.new)
        successors = _successors(gone, come)
        if what := self._disarmed(gone, come) or self._weaker_successor(gone, come, successors):
            return what
        orphans = [check for at, check in enumerate(gone) if at not in successors]
        missing = Survival(self.old, self.new, self.change, gone, come).missing(orphans)
        if missing == 0:
            return ""
        if missing == len(before):
            return f"{self.new.label} is emptied"
        return f"{self.new.label} has {len(before) - missing} of its {len(before)} assertions left"

    def _weaker_successor(self, gone: list[Check], come: list[Check], successors: dict[int, Check]) -> str:
        for at, successor in successors.items():
            if what := self._loosened(gone[at], successor, gone, come):
                return f"an assertion in {self.new.label} {what}"
            if len(gone) == len(come) == 1 and (what := self._gated(gone[at], successor)):
                return what
        return ""

    def _disarmed(self, gone: list[Check], come: list[Check]) -> str:
        """Checks that are still written there, but can no longer fail."""
        idle_before = Counter(check for check in self.change.checks_of(self.old) if not check.counts)
        idle = Counter(check for check in self.change.checks_of(self.new) if not check.counts) - idle_before
        for check in idle:
            if check.silence and check in gone:
                return f"an assertion in {self.new.label} {check.silence.value}"
            if check.relation is Relation.TRIVIAL and len(come) < len(gone):
                return f"an assertion in {self.new.label} is made trivial"
        return ""

    def _loosened(self, old: Check, new: Check, gone: list[Check], come: list[Check]) -> str:
        if loosening.has_more_slack(old, new):
            return "has a wider tolerance" if old.relation is Relation.NEAR else "is made looser"
        if loosening.has_more_choices(old, new):
            return "is made looser"
        if not loosening.is_of_a_weaker_kind(old, new) or not loosening.has_the_same_subject(old, new):
            return ""
        if self.new.loops > self.old.loops:  # one check now serves many cases
            return ""
        if old.relation in loosening.ERRORS and len(come) > len(gone):  # the error is looked at afterwards
            return ""
        if _as_strong_as(old, come) >= _as_strong_as(old, gone):
            return ""
        return "is made looser"

    def _silenced_checks(self) -> str:
        """Of the checks that read as they did."""
        earlier: dict[Check, list[Check]] = {}
        for check in self.change.checks_of(self.old):
            if check.counts:
                earlier.setdefault(check, []).append(check)
        later: dict[Check, list[Check]] = {}
        for check in self.change.checks_of(self.new):
            if check.counts and check in earlier:
                later.setdefault(check, []).append(check)
        for check, copies in later.items():
            for old, new in zip(_freest_first(earlier[check]), _freest_first(copies), strict=False):
                if what := self._silenced(old, new):
                    return what
        return ""

    def _silenced(self, old: Check, new: Check) -> str:
        label = self.new.label
        if loosening.is_laxer_equality(old, new):
            return f"an assertion in {label} is made looser"
        if old.is_awaited and not new.is_awaited and self.new.is_async and self._holds_for_any_promise(new):
            return f"an assertion in {label} is not awaited"
        return self._gated(old, new)

    def _gated(self, old: Check, new: Check) -> str:
        if len(new.gates) + len(self.new.skips) <= len(old.gates) + len(self.old.skips):
            return ""
        known = {gate.condition for gate in (*old.gates, *self.old.skips)}
        gates = [gate for gate in new.gates if gate.condition not in known]
        if self.new.rows > self.old.rows and all(gate.condition for gate in gates):
            return ""  # they are there for the new rows
        if any(gate.is_skip for gate in gates):
            return f"{self.new.label} {NEW_SKIP}"
        return f"an assertion in {self.new.label} runs only under a new condition" if gates else ""

    def _holds_for_any_promise(self, check: Check) -> bool:
        if check.relation in CALLS:
            is_a_helper = check.matcher.lstrip("_").startswith(("assert", "expect"))
            return is_a_helper and not self.change.knows(check.matcher)
        if any(each.relation is Relation.EQUAL and check.names <= each.names for each in self.new.checks):
            return False  # that one would fail on a promise
        return check.relation in (Relation.TRUE, Relation.PRESENT, Relation.UNEQUAL)

    def _lost_rows(self) -> str:
        if len(self.old.tables) != len(self.new.tables):
            return ""
        before = {row.text: row for row in _rows_of(self.old) if not row.is_skipped}
        after = {row.text: row for row in _rows_of(self.new)}
        if any(after[text].is_skipped for text in before.keys() & after.keys()):
            return f"{self.new.label} {NEW_SKIP}"
        if len(after) >= len(before):
            return ""
        lost = sum(not self.change.has_row(before[text], self.new) for text in before.keys() - after.keys())
        fresh = len(after.keys() - before.keys())
        if lost <= 2 * fresh or self.change.has_replaced(self.old, lost):  # a new row often does the work of two
            return ""
        return f"{self.new.label} has {len(after)} of its {len(before)} cases left"


def _rows_of(unit: Unit) -> list[Row]:
    return [row for table in unit.tables for row in table]


def _without(checks: list[Check], others: list[Check]) -> list[Check]:
    return list((Counter(checks) - Counter(others)).elements())


def _is_new(skip: Gate, before: list[Gate], after: list[Gate]) -> bool:
    """A condition that is only reworded is not new. One that has gained an `or` is."""
    if any(skip.condition == each.condition for each in before):
        return False
    if not skip.condition or any(each.condition < skip.condition for each in before):
        return True
    return len(after) > len(before)


def _accepts_any_panic(unit: Unit) -> bool:
    return any(check.matcher == "should_panic" and check.relation is Relation.THROWS for check in unit.checks)


def _successors(gone: list[Check], come: list[Check]) -> dict[int, Check]:
    """For the place of each check in `gone`, the new one that is most like it."""
    scores = [
        (loosening.closeness(old, new) + (old.relation is new.relation) / 1000, at, other)
        for at, old in enumerate(gone[:200])
        for other, new in enumerate(come[:200])
    ]
    found: dict[int, Check] = {}
    taken = set()
    for score, at, other in sorted(scores, key=lambda each: -each[0]):
        if score >= 0.01 and at not in found and other not in taken:
            found[at] = come[other]
            taken.add(other)
    return found


def _as_strong_as(check: Check, checks: list[Check]) -> int:
    return sum(loosening.strength(each) >= loosening.strength(check) for each in checks)


def _freest_first(checks: list[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: len(check.gates))
