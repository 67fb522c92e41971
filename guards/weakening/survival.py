"""Whether the checks that a test no longer makes are a loss, or their work is still done."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from guards.weakening import loosening
from guards.weakening.change import Change, has_a_checking_name
from guards.weakening.model import CALLS, Check, Relation, Unit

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
class Survival:
    old: Unit
    new: Unit
    change: Change
    gone: list[Check]
    come: list[Check]

    def missing(self, orphans: list[Check]) -> int:
        """How many checks the test is short of. `orphans` have gone, and no new check is like them."""
        lost = sum(not self._lives_on(check) for check in orphans)
        successors = len(self.gone) - len(orphans)
        unrelated = len(self.come) - successors
        # A check that is written anew often does the work of two, as when a test turns to a public interface.
        doubled = sum(loosening.is_written_anew(check, self.gone) for check in self.come)
        missing = lost - unrelated - doubled
        if missing <= 0 or self._is_rewritten(missing) or self._is_shared_out(missing):
            return 0
        return missing

    def _is_shared_out(self, missing: int) -> bool:
        """Whether a part of the test, steps and all, has gone to other tests."""
        has_lost_steps = not _steps_of(self.old) <= _steps_of(self.new)
        return self.change.has_split(self.old, missing) or (
            has_lost_steps and self.change.has_replaced(self.old, missing)
        )

    def _is_rewritten(self, missing: int) -> bool:
        """Whether the test both does and expects other things, so that its two counts say little."""
        before = _steps_of(self.old)
        after = _steps_of(self.new)
        count = len(self.change.counting_checks_of(self.old))
        if before <= after or after <= before or not self.come:
            return False
        return 2 * missing <= count or len(self.gone) == count

    def _lives_on(self, check: Check) -> bool:
        if self._is_needless(check) or self._was_said_twice(check) or self._has_shifted(check):
            return True
        if self._was_the_other_branch(check) or self._is_looped(check):
            return True
        if self.change.has_regrouped(check, self.old) or any(loosening.implies(each, check) for each in self.come):
            return True
        return any(self._could_check(call, check) for call in self.new.checks if call.relation in CALLS)

    def _is_looped(self, check: Check) -> bool:
        """Whether a new loop or table repeats one check in the place of several."""
        return self.new.loops > self.old.loops and (bool(self.come) or check in self.new.checks)

    def _is_needless(self, check: Check) -> bool:
        if any(gate.is_for_old_versions for gate in check.gates):
            return True
        if _TYPE_CHECKS & (check.names | {check.matcher}):  # the tree has no types, so one is as good as another
            return any(check.names - _TYPE_CHECKS <= each.names for each in self.new.checks)
        if check.relation is Relation.EMPTY and "err" in check.names:
            return self._guarded_a_step(check) or self._returns_no_error(check)
        if check.operands and _NO_ERROR.match(check.operands[-1]):
            return check.names <= self.new.names.keys()  # the bare call fails as well if it throws
        return False

    def _guarded_a_step(self, check: Check) -> bool:
        """Go checks the error of each step that sets a test up, and the check goes when the step is done otherwise."""
        if (check.names | check.origins) & _GO_FILE_PACKAGES:
            return True
        has_new_steps = not _steps_of(self.new) <= _steps_of(self.old)
        return has_new_steps and not check.origins <= self.new.names.keys()

    def _was_the_other_branch(self, check: Check) -> bool:
        """Of two branches only one ran. The test no longer tells them apart, and has kept one."""
        settled = check.forks.difference(*(each.forks | set(each.gates) for each in self.new.checks))
        kept = [each for each in self.change.counting_checks_of(self.old) if each in self.new.checks]
        return any(settled & each.forks for each in kept)

    def _returns_no_error(self, check: Check) -> bool:
        """Go compiles `a := f()` only once `f` has stopped returning an error beside `a`."""
        if not self.new.path.endswith(".go") or "err" in self.new.names or self.new.names["_"] > self.old.names["_"]:
            return False
        is_dropped = any(call.relation is Relation.CALL and call.matcher in check.origins for call in self.new.checks)
        return bool(check.origins) and check.origins <= self.new.names.keys() and not is_dropped

    def _was_said_twice(self, check: Check) -> bool:
        """Whether each place that made the check had another beside it, which says as much and is still there."""
        if check.relation in (*CALLS, Relation.UNREACHED) or any(map(_ADVANCES.match, check.names)):
            return False
        before = self.change.counting_checks_of(self.old)
        after = self.change.counting_checks_of(self.new)
        steps = {each.step for each in before if each == check}
        covered = {each.step for each in before if each not in self.gone and loosening.ensures(each, check)}
        return len(steps - covered) <= after.count(check)

    def _has_shifted(self, check: Check) -> bool:
        """When an item leaves an expected list, the check of its place takes over the value of the next."""
        kin = [each for each in self.gone if (each.relation, each.names) == (Relation.EQUAL, check.names)]
        for new in self.come:
            sources = [each for each in kin if len(set(each.operands) & set(new.operands)) == 1]
            if new.relation is Relation.EQUAL and check in sources and _is_made_of(new, sources):
                return True
        return False

    def _could_check(self, call: Check, lost: Check) -> bool:
        """Whether a call is one of a helper in another file, to which the check may have gone."""
        if (
            call in self.old.checks
            or call.matcher in self.old.names
            or self.change.knows(call.matcher)
            or not call.counts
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


def _steps_of(unit: Unit) -> set[str]:
    """The names and values that a test uses outside its assertions."""
    atoms = unit.names + unit.values
    for check in unit.checks:
        if check.relation is not Relation.CALL:
            atoms -= Counter(check.names | check.values | {check.matcher})
    return atoms.keys() - unit.variables
