"""Describes how one test got weaker."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from guards.weakening import strictness
from guards.weakening.lost_checks import LostCheckCounter
from guards.weakening.model import CALL_RELATIONS, Bypass, CaseRow, Check, Relation, TestUnit
from guards.weakening.suite_change import SuiteChange

NEW_SKIP = "has a new skip, xfail or only"
CIRCULAR = "takes its expected value from the code under test"


def describe_removal(unit: TestUnit, change: SuiteChange) -> str:
    """Describe the removal of a test, or return "" if nothing is lost by it."""
    if not unit.is_test or unit.is_empty or unit.never_runs:
        return ""
    if any(skip.is_for_old_versions for skip in unit.skips) or _is_done_elsewhere(unit, change):
        return ""
    return f"{unit.label} is removed or no longer a test"


def _is_done_elsewhere(unit: TestUnit, change: SuiteChange) -> bool:
    if change.has_absorbed(unit) or change.has_duplicate(unit) or change.has_merged(unit):
        return True
    checks = change.active_checks_of(unit)
    if checks and all(_is_made_elsewhere(check, unit, change) for check in checks):
        return True
    missing = len(checks) * unit.runs
    return change.has_split(unit, missing) or change.has_replaced(unit, missing)


def _is_made_elsewhere(check: Check, origin: TestUnit, change: SuiteChange) -> bool:
    return change.has_moved(check, None) or change.has_regrouped(check, origin) or change.has_a_row_for(check)


@dataclass(frozen=True)
class UnitComparison:
    """The old and the new version of one test or helper."""

    old: TestUnit
    new: TestUnit
    change: SuiteChange

    def describe(self) -> str:
        """Describe the first way in which the unit got weaker, or return "" if there is none."""
        if self.old.never_runs:
            return ""
        if self.new.is_shadowed and not self.change.has_duplicate(self.old):
            return f"{self.new.label} no longer runs, because its name is defined again"
        return self._skip() or self._emptied() or self._lost_checks() or self._kept_checks() or self._lost_rows()

    def _skip(self) -> str:
        before = self.old.skips
        if self.old.is_empty and not self.old.checks:
            return ""
        for skip in self.new.skips:
            if self._is_for_new_rows(skip) or (skip.condition and self._is_another_test()):
                continue
            if _is_new(skip, before, self.new.skips) and not self._was_conditional(skip) and not self._has_a_copy():
                return f"{skip.owner or self.new.label} {NEW_SKIP}"
        return ""

    def _is_for_new_rows(self, skip: Bypass) -> bool:
        fresh = {value for row in _rows_of(self.new) for value in row.values}
        fresh -= {value for row in _rows_of(self.old) for value in row.values} | self.old.values.keys()
        return not skip.required_values.isdisjoint(fresh)

    def _is_another_test(self) -> bool:
        """Return whether the successor has another name and other expectations, and so only resembles the old test."""
        return self.old.name != self.new.name and not set(self.change.checks_of(self.old)) <= set(self.new.checks)

    def _was_conditional(self, skip: Bypass) -> bool:
        """Return whether a conditional skip only replaces a condition that was around all the checks."""
        checks = self.change.checks_of(self.old)
        is_open = any(check.can_fail and not check.bypasses for check in checks)
        return bool(skip.condition) and bool(checks) and not is_open

    def _has_a_copy(self) -> bool:
        """Return whether other tests now do this one's work."""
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
        before = self.change.active_checks_of(self.old)
        after = self.change.active_checks_of(self.new)
        removed = [check for check in _without(before, after) if not self.change.has_moved(check, self.new)]
        if not removed:
            return ""
        added = self.change.inline_helpers(_without(after, before))
        added += self.change.checks_of_new_fixtures(self.old, self.new)
        replacements = _replacements(removed, added)
        if what := self._disabled_check(removed, added) or self._weaker_replacement(removed, added, replacements):
            return what
        unmatched = [check for at, check in enumerate(removed) if at not in replacements]
        missing = LostCheckCounter(self.old, self.new, self.change, removed, added).missing(unmatched)
        if missing == 0:
            return ""
        if missing == len(before):
            return f"{self.new.label} is emptied"
        return f"{self.new.label} has {len(before) - missing} of its {len(before)} assertions left"

    def _weaker_replacement(self, removed: list[Check], added: list[Check], replacements: dict[int, Check]) -> str:
        for at, replacement in replacements.items():
            if what := self._loosened(removed[at], replacement, removed, added):
                return f"an assertion in {self.new.label} {what}"
            if len(removed) == len(added) == 1 and (what := self._new_bypass(removed[at], replacement)):
                return what
        return ""

    def _disabled_check(self, removed: list[Check], added: list[Check]) -> str:
        """Describe a check that is still there but can no longer fail."""
        inactive_before = Counter(check for check in self.change.checks_of(self.old) if not check.can_fail)
        inactive = Counter(check for check in self.change.checks_of(self.new) if not check.can_fail) - inactive_before
        for check in inactive:
            if check.disabled_reason and check in removed:
                return f"an assertion in {self.new.label} {check.disabled_reason.value}"
            if check.relation is Relation.TRIVIAL and len(added) < len(removed):
                return f"an assertion in {self.new.label} is made trivial"
        return ""

    def _loosened(self, old: Check, new: Check, removed: list[Check], added: list[Check]) -> str:
        if new.is_circular and not old.is_circular and strictness.has_the_same_subject(old, new):
            return CIRCULAR
        if strictness.checks_only_a_part(old, new, added):
            return "checks only a part of the value"
        if strictness.has_wider_tolerance(old, new):
            return "has a wider tolerance" if old.relation is Relation.NEAR else "is made looser"
        if strictness.has_more_choices(old, new):
            return "is made looser"
        if not strictness.has_weaker_relation(old, new) or not strictness.has_the_same_subject(old, new):
            return ""
        if self.new.loops > self.old.loops:  # one check now serves many cases
            return ""
        if old.relation in strictness.ERROR_RELATIONS and len(added) > len(removed):
            return ""  # the error is inspected afterwards
        if _count_as_strong(old, added) >= _count_as_strong(old, removed):
            return ""
        return "is made looser"

    def _kept_checks(self) -> str:
        """Describe a check that has kept its operands but is now laxer, conditional or not awaited."""
        earlier: dict[Check, list[Check]] = {}
        for check in self.change.checks_of(self.old):
            if check.can_fail:
                earlier.setdefault(check, []).append(check)
        later: dict[Check, list[Check]] = {}
        for check in self.change.checks_of(self.new):
            if check.can_fail and check in earlier:
                later.setdefault(check, []).append(check)
        for check, copies in later.items():
            old_copies = _least_conditional_first(earlier[check])
            for old, new in zip(old_copies, _least_conditional_first(copies), strict=False):
                if what := self._kept_check(old, new):
                    return what
        return ""

    def _kept_check(self, old: Check, new: Check) -> str:
        label = self.new.label
        if strictness.is_laxer_equality(old, new):
            return f"an assertion in {label} is made looser"
        if new.is_circular and not old.is_circular:
            return f"an assertion in {label} {CIRCULAR}"
        if old.is_awaited and not new.is_awaited and self.new.is_async and self._holds_for_any_promise(new):
            return f"an assertion in {label} is not awaited"
        return self._new_bypass(old, new)

    def _new_bypass(self, old: Check, new: Check) -> str:
        if len(new.bypasses) + len(self.new.skips) <= len(old.bypasses) + len(self.old.skips):
            return ""
        known = {bypass.condition for bypass in (*old.bypasses, *self.old.skips)}
        bypasses = [bypass for bypass in new.bypasses if bypass.condition not in known]
        if self.new.rows > self.old.rows and all(bypass.condition for bypass in bypasses):
            return ""  # they are there for the new rows
        if any(bypass.is_skip for bypass in bypasses):
            return f"{self.new.label} {NEW_SKIP}"
        return f"an assertion in {self.new.label} runs only under a new condition" if bypasses else ""

    def _holds_for_any_promise(self, check: Check) -> bool:
        if check.relation in CALL_RELATIONS:
            is_a_helper = check.matcher.lstrip("_").startswith(("assert", "expect"))
            return is_a_helper and not self.change.has_helper(check.matcher)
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


def _rows_of(unit: TestUnit) -> list[CaseRow]:
    return [row for table in unit.tables for row in table]


def _without(checks: list[Check], others: list[Check]) -> list[Check]:
    return list((Counter(checks) - Counter(others)).elements())


def _is_new(skip: Bypass, before: list[Bypass], after: list[Bypass]) -> bool:
    """Return whether a skip is new. A reworded condition is not, but one that has gained an `or` is."""
    if any(skip.condition == each.condition for each in before):
        return False
    if not skip.condition or any(each.condition < skip.condition for each in before):
        return True
    return len(after) > len(before)


def _accepts_any_panic(unit: TestUnit) -> bool:
    return any(check.matcher == "should_panic" and check.relation is Relation.THROWS for check in unit.checks)


def _replacements(removed: list[Check], added: list[Check]) -> dict[int, Check]:
    """Map the index of each removed check to the most similar added one."""
    scores = [
        (strictness.similarity_score(old, new) + (old.relation is new.relation) / 1000, at, other)
        for at, old in enumerate(removed[:200])
        for other, new in enumerate(added[:200])
    ]
    found: dict[int, Check] = {}
    taken = set()
    for score, at, other in sorted(scores, key=lambda each: -each[0]):
        if score >= 0.01 and at not in found and other not in taken:
            found[at] = added[other]
            taken.add(other)
    return found


def _count_as_strong(check: Check, checks: list[Check]) -> int:
    return sum(strictness.strength(each) >= strictness.strength(check) for each in checks)


def _least_conditional_first(checks: list[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: len(check.bypasses))
