"""Turns a condition, or a matcher with its operands, into checks that are the same in every framework."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from guards.weakening import matchers
from guards.weakening.model import Check, Relation
from guards.weakening.tree import (
    LITERAL,
    NAMED,
    Definitions,
    Kind,
    Node,
    chain,
    last_name,
    names_in,
    number,
    positional,
    resolved,
    spelling,
    truth_of,
    walk,
)

_WORDS_FOR_OPERATORS = {
    "==": ("equal", False),
    "===": ("equal", False),
    "is": ("equal", False),
    "!=": ("equal", True),
    "!==": ("equal", True),
    "is not": ("equal", True),
    "<": ("less", False),
    "<=": ("less", False),
    ">": ("greater", False),
    ">=": ("greater", False),
    "in": ("in", False),
    "not in": ("in", True),
    "instanceof": ("instance", False),
}
# Functions that answer what a matcher would, such as `strings.Contains`, `isinstance` and `is_err`.
_PREDICATES = frozenset(
    """equal equals deepequal arrayequal erroris contains includes startswith endswith prefix suffix isinstance isclose
    allclose err some none empty""".split()
)
_PACKAGES = frozenset("strings bytes reflect errors cmp slices maps math np numpy torch Objects Arrays".split())
_SIZES = frozenset("len length count size Count Length".split())
_OF_ONE_VALUE = (Relation.EMPTY, Relation.PRESENT, Relation.TRUE, Relation.FALSE)
_OF_TWO_VALUES = (Relation.EQUAL, Relation.UNEQUAL, Relation.NEAR, Relation.BELOW, Relation.PART)


@dataclass(frozen=True)
class Claims:
    definitions: Definitions

    def of_condition(self, node: Node, *, holds: bool = True) -> list[Check]:
        """What it takes for `node` to be true, or to be false."""
        value = resolved(node, self.definitions)
        if value is not node and _is_a_comparison(value):
            return Claims({}).of_condition(value, holds=holds)
        if node.kind is Kind.NOT:
            return self.of_condition(node.first, holds=not holds)
        if truth_of(node) is holds or node.kind is Kind.LIST:  # Python finds `(a == b, "why")` true
            return [self.check(Relation.TRIVIAL, [node])]
        if found := self._of_compound(node, holds):
            return found
        return [self.check(Relation.TRUE if holds else Relation.FALSE, [node])]

    def _of_compound(self, node: Node, holds: bool) -> list[Check]:
        if node.kind is Kind.IF and truth_of(node.last.first) is holds:  # a if ready else True
            return self._of_binary(Node(Kind.BINARY, "or", (node.children[1].first, node.first)), holds)
        if node.kind is Kind.BINARY and len(node.children) > 1:
            return self._of_binary(node, holds)
        if node.kind is Kind.CALL:
            return self._of_predicate(node, holds)
        return []

    def _of_binary(self, node: Node, holds: bool) -> list[Check]:
        if node.text in ("and", "or"):
            parts = [check for side in node.children for check in self.of_condition(side, holds=holds)]
            if (node.text == "and") == holds:
                return parts
            choices = sorted(choice for part in parts for choice in alternatives(part))
            return [replace(self.check(Relation.EITHER, [node]), operands=tuple(choices))]
        word, is_negated = _WORDS_FOR_OPERATORS.get(node.text, (node.text, False))
        found = self.of_word(word, node.children, is_negated=is_negated == holds)
        return [replace(check, matcher=node.text) for check in found]

    def _of_predicate(self, call: Node, holds: bool) -> list[Check]:
        word, is_negated = matchers.stem(last_name(call))
        operands = list(call.children[1:])
        if word == "matches":  # Rust's macro, which takes a pattern
            word = "equal"
        if word not in _PREDICATES:
            return []
        if call.first.kind is Kind.MEMBER and call.first.first.text not in _PACKAGES:
            operands.insert(0, call.first.first)
        return self.of_word(word.replace("isclose", "close"), operands, is_negated=is_negated == holds)

    def of_matcher(self, name: str, operands: Sequence[Node], *, is_negated: bool = False) -> list[Check]:
        word, holds_not = matchers.stem(name)
        found = self.of_word(word, operands, is_negated=is_negated != holds_not)
        return [replace(check, matcher=check.matcher or name) for check in found]

    def of_word(self, word: str, operands: Sequence[Node], *, is_negated: bool) -> list[Check]:
        relation = matchers.meaning(word)
        values = _values(operands)
        if not values:
            return [self.check(Relation.UNKNOWN, [Node(Kind.NAME, word)])]
        if relation in (Relation.TRUE, Relation.FALSE):
            return self.of_condition(values[0], holds=(relation is Relation.TRUE) != is_negated)
        if relation is Relation.EQUAL and (found := self._of_shorthand(word, values, is_negated)):
            return found
        if is_negated and relation not in matchers.OPPOSITES:
            return [self.check(Relation.UNKNOWN, values, Node(Kind.STRING, f"not {word}"))]
        if is_negated:
            relation = matchers.OPPOSITES[relation]
        if relation is Relation.BELOW:
            return [self._bound(values[:2], is_greater=matchers.says_greater(word) != is_negated)]
        return [self._related(relation, word, values, operands)]

    def _related(self, relation: Relation, word: str, values: list[Node], operands: Sequence[Node]) -> Check:
        if relation in _OF_ONE_VALUE:
            return self.check(relation, values[:1])
        if "called" in word:
            return self._of_calls(relation, operands)
        if relation in (Relation.EQUAL, Relation.NEAR):
            return self._equality(relation, word, values[:2], [each for each in operands if each not in values[:2]])
        if word in ("in", "oneof", "isinstance") and values[-1].kind is Kind.LIST:
            return self._one_of(values)
        if relation in _OF_TWO_VALUES:
            return self.check(relation, values[:2])
        return self.check(relation, operands)

    def _of_calls(self, relation: Relation, operands: Sequence[Node]) -> Check:
        """What a mock was called with: every argument counts."""
        if relation is Relation.EQUAL and matchers.holds_wildcard(operands):
            return self.check(Relation.PART, operands)
        return self.check(relation, operands)

    def _one_of(self, values: list[Node]) -> Check:
        choices = sorted(f"{spelling(values[0])} {spelling(each)}" for each in values[-1].children)
        return replace(self.check(Relation.EITHER, values), operands=tuple(choices))

    def _of_shorthand(self, word: str, values: list[Node], is_negated: bool) -> list[Check]:
        """`a == True` says what `a` says, and `len(a) == 0` what `assertEmpty(a)` says."""
        if len(values) < 2 or "called" in word:
            return []
        for subject, expected in (values[:2], values[1::-1]):
            if expected.is_constant("true", "false"):
                return self.of_condition(subject, holds=expected.is_constant("true") != is_negated)
            if _is_a_difference(resolved(subject, self.definitions)) and expected.text == "":
                return self.of_word("equal", resolved(subject, self.definitions).children[1:3], is_negated=is_negated)
            if subject.kind is Kind.CALL and spelling(subject.first) == "type":  # linters ask for `isinstance`
                return self.of_word("isinstance", [subject.last, expected], is_negated=is_negated)
            if _is_nothing(expected) or (expected.text == "0" and _is_a_size(word, subject)):
                return self.of_word("empty", [subject], is_negated=is_negated)
        return []

    def _equality(self, relation: Relation, word: str, pair: list[Node], extras: list[Node]) -> Check:
        for at, value in enumerate(pair):
            call = resolved(value, self.definitions)
            if last_name(call) in ("approx", "closeTo") and len(call.children) > 1:
                pair[at] = call.children[1]
                return self._equality(Relation.NEAR, last_name(call).lower(), pair, list(call.children[2:]))
        slack = matchers.tolerances(word, extras, self.definitions)
        if relation is Relation.NEAR and not extras:
            slack = {"default": matchers.default_tolerance(word)}
        if any(slack.values()):
            relation = Relation.NEAR
        elif matchers.holds_wildcard(pair):
            relation = Relation.PART
        check = self.check(relation, pair)
        if len(pair) == 2 and check.operands[0] == check.operands[1]:
            return replace(check, relation=Relation.TRIVIAL)
        return replace(check, operands=tuple(sorted(check.operands)), slack=tuple(sorted(slack.items())))

    def _bound(self, pair: list[Node], *, is_greater: bool) -> Check:
        if is_greater:
            pair = pair[::-1]
        check = self.check(Relation.BELOW, pair)
        if (limit := number(pair[-1], self.definitions)) is not None:
            return replace(check, operands=(check.operands[0], "<"), slack=(("bound", limit),))
        if (limit := number(pair[0], self.definitions)) is not None:
            return replace(check, operands=(check.operands[-1], ">"), slack=(("bound", -limit),))
        return check

    def of_error(self, description: Sequence[Node], *code: Node) -> Check:
        """That `code` throws what the arguments in `description` describe."""
        check = self.check(matchers.throwing(description), description, *code)
        kinds = [each for each in positional(description)[:1] if each.kind is not Kind.STRING]
        count = max((len(positional(each.children)) for each in kinds if each.kind is Kind.LIST), default=1)
        return replace(check, slack=(("kinds", count),))

    def check(self, relation: Relation, operands: Sequence[Node], *more: Node) -> Check:
        nodes = (*operands, *more)
        parts = list(walk(*nodes))
        names = frozenset(part.text for part in parts if part.kind in NAMED)
        if not names and relation in (*_OF_ONE_VALUE, *_OF_TWO_VALUES):
            relation = Relation.TRIVIAL
        return Check(
            relation,
            tuple(map(spelling, nodes)),
            names=names,
            values=frozenset(part.text for part in parts if part.kind in LITERAL),
            origins=frozenset(names_in(*(self.definitions[name] for name in names if name in self.definitions))),
            is_awaited=any(part.kind is Kind.AWAIT for part in parts + self._values_of(nodes)),
        )

    def _values_of(self, nodes: Sequence[Node]) -> list[Node]:
        return [resolved(node, self.definitions) for node in nodes]


def alternatives(check: Check) -> tuple[str, ...]:
    """The ways in which a check can hold."""
    if check.relation is Relation.EITHER:
        return check.operands
    return (" ".join((check.relation.name, *check.operands)),)


def _values(operands: Sequence[Node]) -> list[Node]:
    """The operands that are compared, also where they are passed by name."""
    named = ("expected", "actual", "first", "second")
    return positional(operands) + [each.first for each in operands if each.kind is Kind.KEYWORD and each.text in named]


def _is_a_comparison(node: Node) -> bool:
    return node.kind is Kind.BINARY and node.text in _WORDS_FOR_OPERATORS


def _is_nothing(node: Node) -> bool:
    return node.is_constant("null") or (node.kind in (Kind.LIST, Kind.STRING) and not node.children and not node.text)


def _is_a_size(word: str, node: Node) -> bool:
    return word in _SIZES or last_name(node) in _SIZES


def _is_a_difference(node: Node) -> bool:
    return node.kind is Kind.CALL and [link.name for link in chain(node)] == ["cmp", "Diff"]
