"""Maps the names of the frameworks' matchers to relations and tolerances."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from guards.weakening.model import Relation
from guards.weakening.syntax_tree import (
    Definitions,
    NodeKind,
    SyntaxNode,
    keywords,
    last_name,
    number,
    positional,
    walk,
)

# Without these words, `assertIsNone`, `toBeNull` and `ShouldBeNull` come to one word each.
_FILLERS = frozenset("assert debug should to be is have has been are expect".split())
_WHOLE_NAMES = {
    "ErrorIs": "erroris",
    "Is": "erroris",
    "toBeCloseTo": "closeto",
    "AreEqual": "equals",
    "toHaveBeenCalledOnce": "calledtimes",
}
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")
_MEANINGS = {
    Relation.EQUAL: """|(strict|deep|deepstrict|list|dict|set|tuple|sequence|multiline|array|count|json)?equals?(to)?
        |eql?|same(as)?|equalvalues|exactly|containsexactly|equivalent|match(inline)?snapshot|status|text|url|title
        |value|length(of)?|len|size|count|single|(last|nth)?called(once)?(exactlyonce)?with|calledtimes
        |awaited(once)?with|error(as)?equal|equalerror|erroris|jsoneq|elementsmatch|times|once|never""",
    Relation.EMPTY: "none|null|nullorempty|nil|undefined|empty|zero|noerror|iferror|nullvalue",
    Relation.TRUE: "true|truthy|ok|that",
    Relation.FALSE: "false|falsy",
    Relation.NEAR: "(array)?almostequals?|(all)?close(to)?|indelta|inepsilon|approximately|(relative|absdiff|approx)eq"
    "|equalswithdelta",
    Relation.PART: """in|oneof|(string|error)?contains?(equal|string|text)?|includes?|match(es|object)?|regexp?
        |matchesregularexpression|(starts?|ends?)with|prefix|suffix|(is)?instance(of)?|type(of)?|subset|inrange|between
        |within|property|int|string|array|bool|float|numeric|anycall|calledonce|erroras""",
    Relation.PRESENT: "defined|exists?|called|awaited|error|err|some|visible|positive|any|atleastonce",
    Relation.UNEQUAL: "ne",
    Relation.THROWS: r"(raises|warns|throws?|thrownby|rejects|exception|panics?|failswith)\w*|fails",
}
_PATTERNS = {relation: re.compile(pattern, re.VERBOSE) for relation, pattern in _MEANINGS.items()}
_GREATER = re.compile(r"greater\w*|above|(at)?least|gte?")
_LESS = re.compile(r"less\w*|below|(at)?most|lte?")
OPPOSITES = {
    Relation.EQUAL: Relation.UNEQUAL,
    Relation.UNEQUAL: Relation.EQUAL,
    Relation.EMPTY: Relation.PRESENT,
    Relation.PRESENT: Relation.EMPTY,
    Relation.TRUE: Relation.FALSE,
    Relation.FALSE: Relation.TRUE,
    Relation.BELOW: Relation.BELOW,  # with its operands swapped
}
_TOLERANCES = frozenset("abs rel atol rtol abs_tol rel_tol delta epsilon tolerance max_relative margin".split())
_DIGITS = frozenset("places decimal precision significant".split())
_TOLERANCE_CALLS = frozenset("within offset Within withPrecision withPercentage byLessThan".split())
_ANY_ERROR = frozenset("Exception BaseException Throwable Error RuntimeException Warning class java lang".split())
_WILDCARDS = frozenset("any anything ANY Anything objectContaining arrayContaining stringContaining".split())


@lru_cache(maxsize=2048)
def stem(name: str) -> tuple[str, bool]:
    """Return a matcher's name without filler words, and whether it contains `not`."""
    if name in _WHOLE_NAMES:
        return _WHOLE_NAMES[name], False
    words = [word.lower() for word in _WORDS.findall(name)]
    return "".join(word for word in words if word not in _FILLERS and word != "not"), "not" in words


@lru_cache(maxsize=2048)
def relation_of(word: str) -> Relation:
    if _GREATER.fullmatch(word) or _LESS.fullmatch(word):
        return Relation.BELOW
    return next((relation for relation, pattern in _PATTERNS.items() if pattern.fullmatch(word)), Relation.UNKNOWN)


def means_greater(word: str) -> bool:
    return bool(_GREATER.fullmatch(word))


def has_wildcard(operands: Sequence[SyntaxNode]) -> bool:
    """Return whether an expected value contains something like `expect.any(String)` or `mock.ANY`."""
    return any(
        node.text in _WILDCARDS and (node.kind is NodeKind.MEMBER or node.text == "ANY") for node in walk(*operands)
    )


def error_relation(arguments: Sequence[SyntaxNode]) -> Relation:
    """Return how precisely the arguments describe an expected error: by message, by type, or not at all."""
    options = keywords(entry for each in arguments for entry in (each, *each.children))
    if (
        any(node.kind is NodeKind.STRING for node in arguments)
        or {"match", "expected", "message", "is"} & options.keys()
    ):
        return Relation.THROWS_MESSAGE
    named = {node.text for node in walk(*arguments) if node.kind in (NodeKind.NAME, NodeKind.MEMBER)}
    if named - _ANY_ERROR:
        return Relation.THROWS_TYPE
    return Relation.THROWS


def tolerances(word: str, extras: Sequence[SyntaxNode], definitions: Definitions) -> dict[str, float]:
    """Read the tolerances from `extras`, the arguments after the two compared values."""
    found = {}
    for key, value in keywords(extras).items():
        amount = number(value, definitions)
        if amount is not None and key in _TOLERANCES:
            found[key] = amount
        elif amount is not None and key in _DIGITS:
            found["abs"] = _from_digits(amount)
    for extra in positional(extras)[:1]:
        if last_name(extra) in _TOLERANCE_CALLS:
            found.update(tolerances("within", extra.children[1:], definitions))
        elif (amount := number(extra, definitions)) is not None:
            found["abs"] = _from_digits(amount) if _counts_digits(word, amount) else amount
    return found


def default_tolerance(word: str) -> float:
    """Return the tolerance when none is given: two digits in Jest, about a millionth in pytest, unittest and NumPy."""
    return 0.01 if word == "closeto" else 1e-6


def _counts_digits(word: str, amount: float) -> bool:
    """Return whether `amount` is a number of digits, as in `toBeCloseTo`, `assertAlmostEqual` and xUnit's `Equal`."""
    return word in ("closeto", "almostequal", "equal") and amount.is_integer()


def _from_digits(digits: float) -> float:
    return float(10 ** -max(-30.0, min(digits, 30.0)))
