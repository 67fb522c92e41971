"""Counts the removed checks whose work nothing else does."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from guards.weakening import strictness
from guards.weakening.model import CALL_RELATIONS, Check, Relation, TestUnit
from guards.weakening.suite_change import SuiteChange, has_a_checking_name

_GO_FILE_PACKAGES = frozenset({"os", "ioutil", "filepath"})
_TYPE_CHECKS = frozenset({"expectTypeOf", "assertType"})
_NO_ERROR = re.compile(r'"not \w*(?:throw|panic)')
_NO_CHECK = re.compile(
    r"_?(?i:p?print|log|debug|info|warn(?:ing)?|error|dump|dbg|var_dump|write|sleep|clean(?:up)?|close|tear(?:down)?"
    r"|save|reset|set|add|append|push|delete|remove|runCatching|str|repr|bool|len|list|sprint)(?:f|ln)?(?![a-z])"
)
# Calls that are meant to be repeated, since each can give another answer.
_ADVANCES = re.compile(r"(?i)next|pop|read|recv|receive|shift|take|poll|scan|call|send|allow|acquire")


@dataclass(frozen=True)
class LostCheckCounter:
    """Judges the checks that were removed from one test, against those that were added to it."""

    old: TestUnit
    new: TestUnit
    change: SuiteChange
    removed: list[Check]
    added: list[Check]

    def missing(self, unmatched: list[Check]) -> int:
        """Return how many checks the test has lost. `unmatched` are the removed ones that no added check resembles."""
        lost = sum(not self._is_still_covered(check) for check in unmatched)
        matched = len(self.removed) - len(unmatched)
        unrelated = len(self.added) - matched
        # A new check often does the work of two, as when a test turns to a public interface.
        doubled = sum(strictness.is_new_strong_check(check, self.removed) for check in self.added)
        missing = lost - unrelated - doubled
        if missing <= 0 or self._is_rewritten(missing) or self._is_split_off(missing):
            return 0
        return missing

    def _is_split_off(self, missing: int) -> bool:
        """Return whether a part of the test, with its steps, has moved to other tests."""
        has_lost_steps = not _steps_of(self.old) <= _steps_of(self.new)
        return self.change.has_split(self.old, missing) or (
            has_lost_steps and self.change.has_replaced(self.old, missing)
        )

    def _is_rewritten(self, missing: int) -> bool:
        """Return whether both the steps and the expectations changed, so that counting checks says little."""
        before = _steps_of(self.old)
        after = _steps_of(self.new)
        count = len(self.change.active_checks_of(self.old))
        if before <= after or after <= before or not self.added:
            return False
        return 2 * missing <= count or len(self.removed) == count

    def _is_still_covered(self, check: Check) -> bool:
        if self._is_needless(check) or self._was_redundant(check) or self._has_shifted(check):
            return True
        if self._was_the_other_branch(check) or self._is_looped(check):
            return True
        if self.change.has_regrouped(check, self.old) or any(strictness.implies(each, check) for each in self.added):
            return True
        return any(self._could_check(call, check) for call in self.new.checks if call.relation in CALL_RELATIONS)

    def _is_looped(self, check: Check) -> bool:
        """Return whether a new loop or table repeats one check in place of several."""
        return self.new.loops > self.old.loops and (bool(self.added) or check in self.new.checks)

    def _is_needless(self, check: Check) -> bool:
        if any(bypass.is_for_old_versions for bypass in check.bypasses):
            return True
        if _TYPE_CHECKS & (check.names | {check.matcher}):  # the tree has no types, so one is as good as another
            return any(check.names - _TYPE_CHECKS <= each.names for each in self.new.checks)
        if check.relation is Relation.EMPTY and "err" in check.names:
            return self._checked_a_setup_step(check) or self._returns_no_error(check)
        if check.operands and _NO_ERROR.match(check.operands[-1]):
            return check.names <= self.new.names.keys()  # the bare call fails as well if it throws
        return False

    def _checked_a_setup_step(self, check: Check) -> bool:
        """Return whether this is Go's error check of a set-up step that is now done differently."""
        if (check.names | check.origins) & _GO_FILE_PACKAGES:
            return True
        has_new_steps = not _steps_of(self.new) <= _steps_of(self.old)
        return has_new_steps and not check.origins <= self.new.names.keys()

    def _was_the_other_branch(self, check: Check) -> bool:
        """Return whether the check was in one of two branches, of which the test has kept the other."""
        settled = check.branch_conditions.difference(
            *(each.branch_conditions | set(each.bypasses) for each in self.new.checks)
        )
        kept = [each for each in self.change.active_checks_of(self.old) if each in self.new.checks]
        return any(settled & each.branch_conditions for each in kept)

    def _returns_no_error(self, check: Check) -> bool:
        """Return whether a Go function no longer returns an error. Otherwise `a := f()` would not compile."""
        if not self.new.path.endswith(".go") or "err" in self.new.names or self.new.names["_"] > self.old.names["_"]:
            return False
        is_dropped = any(call.relation is Relation.CALL and call.matcher in check.origins for call in self.new.checks)
        return bool(check.origins) and check.origins <= self.new.names.keys() and not is_dropped

    def _was_redundant(self, check: Check) -> bool:
        """Return whether each use of the check stood beside another that is as strict and is still there."""
        if check.relation in (*CALL_RELATIONS, Relation.UNREACHED) or any(map(_ADVANCES.match, check.names)):
            return False
        before = self.change.active_checks_of(self.old)
        after = self.change.active_checks_of(self.new)
        steps = {each.step for each in before if each == check}
        covered = {each.step for each in before if each not in self.removed and strictness.ensures(each, check)}
        return len(steps - covered) <= after.count(check)

    def _has_shifted(self, check: Check) -> bool:
        """Return whether an item left an expected list, so that each later check took the next one's value."""
        kin = [each for each in self.removed if (each.relation, each.names) == (Relation.EQUAL, check.names)]
        for new in self.added:
            sources = [each for each in kin if len(set(each.operands) & set(new.operands)) == 1]
            if new.relation is Relation.EQUAL and check in sources and _is_made_of(new, sources):
                return True
        return False

    def _could_check(self, call: Check, lost: Check) -> bool:
        """Return whether `call` may be a helper in another file, to which the check has moved."""
        if (
            call in self.old.checks
            or call.matcher in self.old.names
            or self.change.has_helper(call.matcher)
            or not call.can_fail
        ):
            return False
        if has_a_checking_name(call) or call.matcher.lower().startswith(("assert_", "expect")):
            return True
        receiver = call.operands[0].partition(".")[0]
        is_a_method = receiver in {*self.new.variables, *lost.names, "console"} - {"self", "this"}
        if call.relation is not Relation.CALL or is_a_method or _NO_CHECK.match(call.matcher):
            return False
        return bool((call.names - {"self", "this", "t"}) & lost.names) and lost.matcher != call.matcher


def _is_made_of(check: Check, sources: list[Check]) -> bool:
    return set(check.operands) <= {operand for source in sources for operand in source.operands}


def _steps_of(unit: TestUnit) -> set[str]:
    """Return the names and values that a test uses outside its assertions."""
    terms = unit.names + unit.values
    for check in unit.checks:
        if check.relation is not Relation.CALL:
            terms -= Counter(check.names | check.values | {check.matcher})
    return terms.keys() - unit.variables
