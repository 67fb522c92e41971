"""Compares the strictness of two checks."""

from __future__ import annotations

import re

from guards.weakening.check_builder import alternatives
from guards.weakening.matchers import relation_of, stem
from guards.weakening.model import CALL_RELATIONS, Check, Relation

_STRENGTH = {
    Relation.EQUAL: 3,
    Relation.THROWS_MESSAGE: 3,
    Relation.EMPTY: 3,
    Relation.UNKNOWN: 3,
    Relation.CALL: 3,
    Relation.NEAR: 2,
    Relation.BELOW: 2,
    Relation.PART: 2,
    Relation.EITHER: 2,
    Relation.THROWS_TYPE: 2,
    Relation.TRUE: 1,
    Relation.FALSE: 1,
    Relation.PRESENT: 1,
    Relation.UNEQUAL: 1,
    Relation.THROWS: 1,
    Relation.UNREACHED: 1,
    Relation.TRIVIAL: 0,
}
ERROR_RELATIONS = (Relation.THROWS_MESSAGE, Relation.THROWS_TYPE, Relation.THROWS)
_NAMES_FOR_ERRORS = frozenset("e ex exc err error exception excinfo exc_info cm ctx record thrown".split())
# The second of each pair accepts all that the first does, and more.
_LAXER = {("===", "=="), ("assertSame", "assertEquals"), ("toStrictEqual", "toEqual")}
# Functions, members and matchers that keep only a summary of a value.
_SUMMARIES = frozenset(
    """len length count size Count Length slice keys type round abs bool sum
    toHaveLength Len hasSize assertCount lengthOf""".split()
)


def strength(check: Check) -> int:
    return _STRENGTH[check.relation]


def is_laxer_equality(old: Check, new: Check) -> bool:
    return (old.matcher, new.matcher) in _LAXER


def has_wider_tolerance(old: Check, new: Check) -> bool:
    """Return whether `new` makes the same claim with a wider tolerance or bound."""
    if (old.relation, old.operands) != (new.relation, new.operands) or not old.tolerance:
        return False
    before = dict(old.tolerance)
    return any(amount > before.get(name, max(before.values())) for name, amount in new.tolerance)


def has_more_choices(old: Check, new: Check) -> bool:
    """Return whether `a` became `a or b`, one error type became several, or a pattern lost a field."""
    if old.relation in ERROR_RELATIONS and new.relation in ERROR_RELATIONS:
        return old.names < new.names and new.tolerance > old.tolerance
    if old.matcher == new.matcher == "toMatchObject":
        return old.operands[0] == new.operands[0] and new.names < old.names and new.values <= old.values
    return new.relation is Relation.EITHER and set(alternatives(old)) < set(new.operands)


def checks_only_a_part(old: Check, new: Check, added: list[Check]) -> bool:
    """Return whether `a == [1, 2]` became `len(a) == 2`, `a[:1] == [1]` or `a[0] == 1`, and no check has the rest."""
    if old.relation is not Relation.EQUAL or new.relation is not Relation.EQUAL or _is_summary(old):
        return False
    reduced = {operand for operand in old.operands if _reduces(new, operand)}
    has_same_expectation = not (set(old.operands) - reduced).isdisjoint(new.operands)
    if not reduced or (has_same_expectation and "round" not in new.names):
        return False
    related = [each for each in added if each.names & new.names]
    if len(related) == 1 and (_is_summary(new) or len(reduced) == 2):
        return True
    expected = {value for each in related if not _is_summary(each) for value in _without_indexes(each)}
    return bool(old.values - expected) and expected <= old.values | old.names


def _is_summary(check: Check) -> bool:
    is_typeof = any(operand.endswith(".type()") for operand in check.operands)
    return is_typeof or not _SUMMARIES.isdisjoint({*check.names, check.matcher})


def _reduces(check: Check, operand: str) -> bool:
    """Return whether `check` compares a member or a summary of `operand`."""
    if not operand[:1].isalpha():  # a literal
        return False
    if _is_summary(check) and operand.partition(".")[0] in check.origins - check.names:  # by way of a variable
        return True
    if check.matcher in _SUMMARIES:
        return operand in check.operands
    is_argument = any(re.search(rf"\({re.escape(operand)}[),.]", each) for each in check.operands)
    return _reads_a_member(check, [operand]) or (is_argument and _is_summary(check))


def _without_indexes(check: Check) -> set[str]:
    subjects = [operand for operand in check.operands if operand[:1].isalpha()]
    return {value for value in check.values if not any(f".({value})" in subject for subject in subjects)}


def has_weaker_relation(old: Check, new: Check) -> bool:
    if strength(new) >= strength(old) or old.relation in CALL_RELATIONS:
        return False
    if old.relation is Relation.EMPTY:  # `not a` says as much, and `a is not None` expects another outcome
        return _allows_a_few(old, new)
    if _expects_another_outcome(old, new) or compares_the_whole(old, new) or _only_adds(old, new):
        return False
    if new.relation in (Relation.TRUE, Relation.FALSE):
        return _only_drops_comparison(old, new)
    only_asked_for_some = old.relation is Relation.BELOW and old.values <= {"0", "1"}
    return not only_asked_for_some


def _allows_a_few(empty: Check, new: Check) -> bool:
    return new.relation in (Relation.BELOW, Relation.EITHER) and empty.names <= new.names and "<" in new.operands


def _expects_another_outcome(old: Check, new: Check) -> bool:
    if (old.relation in ERROR_RELATIONS) != (new.relation in ERROR_RELATIONS):
        return True
    if new.relation is Relation.THROWS_TYPE:
        return not new.names <= old.names
    return new.relation is Relation.UNEQUAL and set(old.operands) == set(new.operands)


def _only_adds(old: Check, new: Check) -> bool:
    """Return whether an expected object only gained a field such as `id: expect.any(Number)`."""
    is_the_same_comparison = new.relation is Relation.PART and old.matcher == new.matcher
    return is_the_same_comparison and old.names < new.names and old.values <= new.values


def _only_drops_comparison(old: Check, new: Check) -> bool:
    """Return whether a comparison of `a` became a bare `assert a`. `assert is_sorted(a)` may be as strict."""
    is_compared = new.matcher in ("==", "===", "is") or (
        new.matcher and relation_of(stem(new.matcher)[0]) is Relation.EQUAL
    )
    if is_compared or new.relation is Relation.FALSE or old.values == {"0"}:
        return False
    return new.names <= old.names | old.origins and (old.relation is not Relation.BELOW or old.values != {"1"})


def compares_the_whole(part: Check, whole: Check) -> bool:
    """Return whether `whole` covers `part`, as `point == Point(1, 2)` covers `point.x == 1`."""
    subjects = [operand for operand in whole.operands if operand[:1].isalpha()]
    if whole.relation is Relation.EQUAL:
        return _reads_a_member(part, subjects) or _passes_as_argument(part, subjects)
    is_spelled_out = part.values <= whole.values and part.names <= whole.names
    return whole.relation is Relation.PART and is_spelled_out and _reads_a_member(part, subjects)


def _reads_a_member(check: Check, subjects: list[str]) -> bool:
    return any(operand.startswith(f"{subject}.") for subject in subjects for operand in check.operands)


def _passes_as_argument(check: Check, subjects: list[str]) -> bool:
    return any(f"({subject})" in operand for subject in subjects for operand in check.operands)


def implies(new: Check, old: Check) -> bool:
    """Return whether a new check also does the work of a different old one."""
    if old.relation is Relation.UNREACHED or compares_the_whole(old, new) or _searches_longer_text(new, old):
        return True
    if new.relation in ERROR_RELATIONS:
        return _replaces_a_catch(new, old)
    if old.relation in (Relation.PART, Relation.BELOW) and new.relation is Relation.EQUAL:
        return _shares_a_subject(old, new)
    if old.relation in (Relation.PRESENT, Relation.TRUE) and strength(new) > strength(old):
        return any(f"{operand}.".startswith(f"{old.operands[0]}.") for operand in new.operands)
    return False


def _searches_longer_text(new: Check, old: Check) -> bool:
    """Return whether `"a" in text` became `"a b" in text`. Patterns are left out: a longer one may match more."""
    is_a_search = old.relation is Relation.PART and not re.search("(?i)match|regex", old.matcher)
    return is_a_search and (old.relation, old.matcher) == (new.relation, new.matcher) and _contains_text_of(new, old)


def _contains_text_of(whole: Check, part: Check) -> bool:
    has_all = all(any(value in longer for longer in whole.values) for value in part.values)
    return bool(part.values) and has_all and _shares_a_subject(part, whole)


def _replaces_a_catch(new: Check, old: Check) -> bool:
    """Return whether `old` inspected a caught error, and `new` demands as much of it."""
    is_about_it = old.names & _NAMES_FOR_ERRORS or old.values & new.values
    return bool(is_about_it) and (new.relation is Relation.THROWS_MESSAGE or not old.values)


def ensures(strong: Check, weak: Check) -> bool:
    """Return whether `strong` must fail whenever `weak`, made at the same point, would."""
    if strong.bypasses != weak.bypasses or strong.relation is not Relation.EQUAL:
        return False
    if weak.relation is Relation.PRESENT:  # `a.b == 1` fails without an `a`
        return _reads_a_member(strong, [weak.operands[0]])
    return weak.relation is Relation.PART and _contains_text_of(strong, weak)


def _shares_a_subject(one: Check, other: Check) -> bool:
    return any(operand in other.operands and operand[:1].isalpha() for operand in one.operands)


def similarity_score(old: Check, new: Check) -> float:
    """Score how likely it is that `new` replaced `old`. Zero means that they check different things."""
    if old.relation in ERROR_RELATIONS and new.relation in ERROR_RELATIONS:
        return 1 + _jaccard(old.names | old.values, new.names | new.values)
    shared_operands = set(old.operands) & set(new.operands) - {"<", ">"}
    if not (old.names & (new.names | new.origins) or old.origins & new.names):
        return 0
    return len(shared_operands) + _jaccard(old.names | old.values, new.names | new.values) + 0.01


def is_new_strong_check(new: Check, removed: list[Check]) -> bool:
    """Return whether a check is strong, and is not merely an edit of a removed one."""
    return strength(new) >= _STRENGTH[Relation.PART] and not any(_is_an_edit(old, new) for old in removed)


def _is_an_edit(old: Check, new: Check) -> bool:
    """Return whether `new` has most of the names of `old`, or differs only by a renamed variable."""
    has_one_other_name = len(old.names - new.names) == len(new.names - old.names) == 1
    is_renamed = has_one_other_name and (old.relation, old.values, old.origins) == (
        new.relation,
        new.values,
        new.origins,
    )
    return is_renamed or _jaccard(old.names, new.names) >= 0.6


def has_the_same_subject(old: Check, new: Check) -> bool:
    """Return whether the subject of one check is part of the other's."""
    if old.relation in ERROR_RELATIONS or _shares_a_subject(old, new):
        return True
    return bool(new.names) and (new.names - {"len", "length"} <= old.names or old.names <= new.names)


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
