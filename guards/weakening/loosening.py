"""Whether one check lets through more than another did."""

from __future__ import annotations

import re

from guards.weakening.claims import alternatives
from guards.weakening.matchers import meaning, stem
from guards.weakening.model import CALLS, Check, Relation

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
ERRORS = (Relation.THROWS_MESSAGE, Relation.THROWS_TYPE, Relation.THROWS)
_NAMES_FOR_ERRORS = frozenset("e ex exc err error exception excinfo exc_info cm ctx record thrown".split())
# The second of each pair accepts all that the first does, and more.
_LAXER = {("===", "=="), ("assertSame", "assertEquals"), ("toStrictEqual", "toEqual")}


def strength(check: Check) -> int:
    return _STRENGTH[check.relation]


def is_laxer_equality(old: Check, new: Check) -> bool:
    return (old.matcher, new.matcher) in _LAXER


def has_more_slack(old: Check, new: Check) -> bool:
    """The same claim, with a wider tolerance or bound."""
    if (old.relation, old.operands) != (new.relation, new.operands) or not old.slack:
        return False
    before = dict(old.slack)
    return any(amount > before.get(name, max(before.values())) for name, amount in new.slack)


def has_more_choices(old: Check, new: Check) -> bool:
    """`a` has become `a or b`, an error of one kind one of several, or a pattern has lost a field."""
    if old.relation in ERRORS and new.relation in ERRORS:
        return old.names < new.names and new.slack > old.slack
    if old.matcher == new.matcher == "toMatchObject":
        return old.operands[0] == new.operands[0] and new.names < old.names and new.values <= old.values
    return new.relation is Relation.EITHER and set(alternatives(old)) < set(new.operands)


def is_of_a_weaker_kind(old: Check, new: Check) -> bool:
    if strength(new) >= strength(old) or old.relation in CALLS:
        return False
    if old.relation is Relation.EMPTY:  # `not a` says as much, and `a is not None` expects another outcome
        return _allows_a_few(old, new)
    if _expects_another_outcome(old, new) or compares_the_whole(old, new) or _only_adds(old, new):
        return False
    if new.relation in (Relation.TRUE, Relation.FALSE):
        return _only_drops(old, new)
    only_asked_for_some = old.relation is Relation.BELOW and old.values <= {"0", "1"}
    return not only_asked_for_some


def _allows_a_few(empty: Check, new: Check) -> bool:
    return new.relation in (Relation.BELOW, Relation.EITHER) and empty.names <= new.names and "<" in new.operands


def _expects_another_outcome(old: Check, new: Check) -> bool:
    if (old.relation in ERRORS) != (new.relation in ERRORS):
        return True
    if new.relation is Relation.THROWS_TYPE:
        return not new.names <= old.names
    return new.relation is Relation.UNEQUAL and set(old.operands) == set(new.operands)


def _only_adds(old: Check, new: Check) -> bool:
    """An expected object may gain a field such as `id: expect.any(Number)`, if it keeps all that it had."""
    is_the_same_comparison = new.relation is Relation.PART and old.matcher == new.matcher
    return is_the_same_comparison and old.names < new.names and old.values <= new.values


def _only_drops(old: Check, new: Check) -> bool:
    """`assert is_sorted(a)` may say anything. `assert a` says less than a comparison of `a` did."""
    is_compared = new.matcher in ("==", "===", "is") or (
        new.matcher and meaning(stem(new.matcher)[0]) is Relation.EQUAL
    )
    if is_compared or new.relation is Relation.FALSE or old.values == {"0"}:
        return False
    return new.names <= old.names | old.origins and (old.relation is not Relation.BELOW or old.values != {"1"})


def compares_the_whole(part: Check, whole: Check) -> bool:
    """`point == Point(1, 2)` says all that `point.x == 1` did, and so does `toMatchObject({x: 1})`."""
    subjects = [operand for operand in whole.operands if operand[:1].isalpha()]
    if whole.relation is Relation.EQUAL:
        return _reads_a_member(part, subjects) or _passes_on(part, subjects)
    is_spelled_out = part.values <= whole.values and part.names <= whole.names
    return whole.relation is Relation.PART and is_spelled_out and _reads_a_member(part, subjects)


def _reads_a_member(check: Check, subjects: list[str]) -> bool:
    return any(operand.startswith(f"{subject}.") for subject in subjects for operand in check.operands)


def _passes_on(check: Check, subjects: list[str]) -> bool:
    return any(f"({subject})" in operand for subject in subjects for operand in check.operands)


def implies(new: Check, old: Check) -> bool:
    """Whether a new check also does the work of an old one that said something else."""
    if old.relation is Relation.UNREACHED or compares_the_whole(old, new) or _asks_for_a_longer_text(new, old):
        return True
    if new.relation in ERRORS:
        return _replaces_a_catch(new, old)
    if old.relation in (Relation.PART, Relation.BELOW) and new.relation is Relation.EQUAL:
        return _shares_a_subject(old, new)
    if old.relation in (Relation.PRESENT, Relation.TRUE) and strength(new) > strength(old):
        return any(f"{operand}.".startswith(f"{old.operands[0]}.") for operand in new.operands)
    return False


def _asks_for_a_longer_text(new: Check, old: Check) -> bool:
    """`"a b" in text` says that `"a" in text`. A pattern that is longer may match more."""
    is_a_search = old.relation is Relation.PART and not re.search("(?i)match|regex", old.matcher)
    return is_a_search and (old.relation, old.matcher) == (new.relation, new.matcher) and _holds_its_text(new, old)


def _holds_its_text(whole: Check, part: Check) -> bool:
    has_all = all(any(value in longer for longer in whole.values) for value in part.values)
    return bool(part.values) and has_all and _shares_a_subject(part, whole)


def _replaces_a_catch(new: Check, old: Check) -> bool:
    """Whether `old` looked at a caught error, and `new` asks as much of it."""
    is_about_it = old.names & _NAMES_FOR_ERRORS or old.values & new.values
    return bool(is_about_it) and (new.relation is Relation.THROWS_MESSAGE or not old.values)


def ensures(strong: Check, weak: Check) -> bool:
    """Whether a check cannot pass where another, made at the same moment, would fail."""
    if strong.gates != weak.gates or strong.relation is not Relation.EQUAL:
        return False
    if weak.relation is Relation.PRESENT:  # `a.b == 1` fails without an `a`
        return _reads_a_member(strong, [weak.operands[0]])
    return weak.relation is Relation.PART and _holds_its_text(strong, weak)


def _shares_a_subject(one: Check, other: Check) -> bool:
    return any(operand in other.operands and operand[:1].isalpha() for operand in one.operands)


def closeness(old: Check, new: Check) -> float:
    """How likely it is that `new` took the place of `old`. Zero if they are about different things."""
    if old.relation in ERRORS and new.relation in ERRORS:
        return 1 + _share(old.names | old.values, new.names | new.values)
    shared_operands = set(old.operands) & set(new.operands) - {"<", ">"}
    if not (old.names & (new.names | new.origins) or old.origins & new.names):
        return 0
    return len(shared_operands) + _share(old.names | old.values, new.names | new.values) + 0.01


def is_written_anew(new: Check, gone: list[Check]) -> bool:
    """Whether a strong check is no mere edit of one that has gone."""
    return strength(new) >= _STRENGTH[Relation.PART] and not any(_is_an_edit(old, new) for old in gone)


def _is_an_edit(old: Check, new: Check) -> bool:
    """It has most of the same names, or differs in one name alone, as when a variable is renamed."""
    has_one_other_name = len(old.names - new.names) == len(new.names - old.names) == 1
    is_renamed = has_one_other_name and (old.relation, old.values, old.origins) == (
        new.relation,
        new.values,
        new.origins,
    )
    return is_renamed or _share(old.names, new.names) >= 0.6


def has_the_same_subject(old: Check, new: Check) -> bool:
    """Whether what one of them looks at is part of what the other does."""
    if old.relation in ERRORS or _shares_a_subject(old, new):
        return True
    return bool(new.names) and (new.names - {"len", "length"} <= old.names or old.names <= new.names)


def _share(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
