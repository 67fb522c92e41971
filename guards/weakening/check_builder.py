"""Builds framework-independent checks from a condition, or from a matcher and its operands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from guards.weakening import matchers
from guards.weakening.model import Check, Relation
from guards.weakening.syntax_tree import (
    LITERAL,
    NAMED,
    Definitions,
    NodeKind,
    SyntaxNode,
    canonical_text,
    chain,
    constant_truth,
    last_name,
    names_in,
    number,
    positional,
    resolve,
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
_UNARY = (Relation.EMPTY, Relation.PRESENT, Relation.TRUE, Relation.FALSE)
_BINARY = (Relation.EQUAL, Relation.UNEQUAL, Relation.NEAR, Relation.BELOW, Relation.PART)


@dataclass(frozen=True)
class CheckBuilder:
    definitions: Definitions

    def from_condition(self, node: SyntaxNode, *, holds: bool = True) -> list[Check]:
        """Return the checks that must pass for `node` to have the value `holds`."""
        value = resolve(node, self.definitions)
        if value is not node and _is_a_comparison(value):
            return CheckBuilder({}).from_condition(value, holds=holds)
        if node.kind is NodeKind.NOT:
            return self.from_condition(node.first, holds=not holds)
        if constant_truth(node) is holds or node.kind is NodeKind.LIST:  # Python finds `(a == b, "why")` true
            return [self.check(Relation.TRIVIAL, [node])]
        if found := self._from_compound(node, holds):
            return found
        return [self.check(Relation.TRUE if holds else Relation.FALSE, [node])]

    def _from_compound(self, node: SyntaxNode, holds: bool) -> list[Check]:
        if node.kind is NodeKind.IF and constant_truth(node.last.first) is holds:  # a if ready else True
            return self._from_binary(SyntaxNode(NodeKind.BINARY, "or", (node.children[1].first, node.first)), holds)
        if node.kind is NodeKind.BINARY and len(node.children) > 1:
            return self._from_binary(node, holds)
        if node.kind is NodeKind.CALL:
            return self._from_predicate(node, holds)
        return []

    def _from_binary(self, node: SyntaxNode, holds: bool) -> list[Check]:
        if node.text in ("and", "or"):
            parts = [check for side in node.children for check in self.from_condition(side, holds=holds)]
            if (node.text == "and") == holds:
                return parts
            _sufficient_parts = sorted(choice for part in parts for choice in alternatives(part))
            return [replace(self.check(Relation.EITHER, [node]), operands=tuple(_sufficient_parts))]
        word, is_negated = _WORDS_FOR_OPERATORS.get(node.text, (node.text, False))
        found = self.from_word(word, node.children, is_negated=is_negated == holds)
        return [replace(check, matcher=node.text) for check in found]

    def _from_predicate(self, call: SyntaxNode, holds: bool) -> list[Check]:
        word, is_negated = matchers.stem(last_name(call))
        operands = list(call.children[1:])
        if word == "matches":  # Rust's macro, which takes a pattern
            word = "equal"
        if word not in _PREDICATES:
            return []
        if call.first.kind is NodeKind.MEMBER and call.first.first.text not in _PACKAGES:
            operands.insert(0, call.first.first)
        return self.from_word(word.replace("isclose", "close"), operands, is_negated=is_negated == holds)

    def from_matcher(self, name: str, operands: Sequence[SyntaxNode], *, is_negated: bool = False) -> list[Check]:
        word, holds_not = matchers.stem(name)
        found = self.from_word(word, operands, is_negated=is_negated != holds_not)
        return [replace(check, matcher=check.matcher or name) for check in found]

    def from_word(self, word: str, operands: Sequence[SyntaxNode], *, is_negated: bool) -> list[Check]:
        relation = matchers.relation_of(word)
        values = _values(operands)
        if not values:
            return [self.check(Relation.UNKNOWN, [SyntaxNode(NodeKind.NAME, word)])]
        if relation in (Relation.TRUE, Relation.FALSE):
            return self.from_condition(values[0], holds=(relation is Relation.TRUE) != is_negated)
        if relation is Relation.EQUAL and (found := self._simplified(word, values, is_negated)):
            return found
        if is_negated and relation not in matchers.OPPOSITES:
            return [self.check(Relation.UNKNOWN, values, SyntaxNode(NodeKind.STRING, f"not {word}"))]
        if is_negated:
            relation = matchers.OPPOSITES[relation]
        if relation is Relation.BELOW:
            return [self._bound(values[:2], is_greater=matchers.means_greater(word) != is_negated)]
        return [self._from_relation(relation, word, values, operands)]

    def _from_relation(
        self, relation: Relation, word: str, values: list[SyntaxNode], operands: Sequence[SyntaxNode]
    ) -> Check:
        if relation in _UNARY:
            return self.check(relation, values[:1])
        if "called" in word:
            return self._mock_call(relation, operands)
        if relation in (Relation.EQUAL, Relation.NEAR):
            return self._equality(relation, word, values[:2], [each for each in operands if each not in values[:2]])
        if word in ("in", "oneof", "isinstance") and values[-1].kind is NodeKind.LIST:
            return self._one_of(values)
        if relation in _BINARY:
            return self.check(relation, values[:2])
        return self.check(relation, operands)

    def _mock_call(self, relation: Relation, operands: Sequence[SyntaxNode]) -> Check:
        """Build the check of a mock's calls, in which every argument is an operand."""
        if relation is Relation.EQUAL and matchers.has_wildcard(operands):
            return self.check(Relation.PART, operands)
        return self.check(relation, operands)

    def _one_of(self, values: list[SyntaxNode]) -> Check:
        _sufficient_parts = sorted(
            f"{canonical_text(values[0])} {canonical_text(each)}" for each in values[-1].children
        )
        return replace(self.check(Relation.EITHER, values), operands=tuple(_sufficient_parts))

    def _simplified(self, word: str, values: list[SyntaxNode], is_negated: bool) -> list[Check]:
        """Normalise an equality: `a == True` becomes `a`, and `len(a) == 0` becomes `assertEmpty(a)`."""
        if len(values) < 2 or "called" in word:
            return []
        for subject, expected in (values[:2], values[1::-1]):
            if expected.is_constant("true", "false"):
                return self.from_condition(subject, holds=expected.is_constant("true") != is_negated)
            if _is_go_diff(resolve(subject, self.definitions)) and expected.text == "":
                return self.from_word("equal", resolve(subject, self.definitions).children[1:3], is_negated=is_negated)
            # Linters rewrite `type(a) == B` as `isinstance(a, B)`.
            if subject.kind is NodeKind.CALL and canonical_text(subject.first) == "type":
                return self.from_word("isinstance", [subject.last, expected], is_negated=is_negated)
            if _is_empty_value(expected) or (expected.text == "0" and _is_a_size(word, subject)):
                return self.from_word("empty", [subject], is_negated=is_negated)
        return []

    def _equality(self, relation: Relation, word: str, pair: list[SyntaxNode], extras: list[SyntaxNode]) -> Check:
        for at, value in enumerate(pair):
            call = resolve(value, self.definitions)
            if last_name(call) in ("approx", "closeTo") and len(call.children) > 1:
                pair[at] = call.children[1]
                return self._equality(Relation.NEAR, last_name(call).lower(), pair, list(call.children[2:]))
        tolerance = matchers.tolerances(word, extras, self.definitions)
        if relation is Relation.NEAR and not extras:
            tolerance = {"default": matchers.default_tolerance(word)}
        if any(tolerance.values()):
            relation = Relation.NEAR
        elif matchers.has_wildcard(pair):
            relation = Relation.PART
        check = self.check(relation, pair)
        if len(pair) == 2 and check.operands[0] == check.operands[1]:
            return replace(check, relation=Relation.TRIVIAL)
        return replace(check, operands=tuple(sorted(check.operands)), tolerance=tuple(sorted(tolerance.items())))

    def _bound(self, pair: list[SyntaxNode], *, is_greater: bool) -> Check:
        if is_greater:
            pair = pair[::-1]
        check = self.check(Relation.BELOW, pair)
        if (limit := number(pair[-1], self.definitions)) is not None:
            return replace(check, operands=(check.operands[0], "<"), tolerance=(("bound", limit),))
        if (limit := number(pair[0], self.definitions)) is not None:
            return replace(check, operands=(check.operands[-1], ">"), tolerance=(("bound", -limit),))
        return check

    def expected_error(self, description: Sequence[SyntaxNode], *code: SyntaxNode) -> Check:
        """Build the check that `code` throws the error which `description` describes."""
        check = self.check(matchers.error_relation(description), description, *code)
        kinds = [each for each in positional(description)[:1] if each.kind is not NodeKind.STRING]
        count = max((len(positional(each.children)) for each in kinds if each.kind is NodeKind.LIST), default=1)
        return replace(check, tolerance=(("kinds", count),))

    def check(self, relation: Relation, operands: Sequence[SyntaxNode], *more: SyntaxNode) -> Check:
        nodes = (*operands, *more)
        parts = list(walk(*nodes))
        names = frozenset(part.text for part in parts if part.kind in NAMED)
        if not names and relation in (*_UNARY, *_BINARY):
            relation = Relation.TRIVIAL
        return Check(
            relation,
            tuple(map(canonical_text, nodes)),
            names=names,
            values=frozenset(part.text for part in parts if part.kind in LITERAL),
            origins=frozenset(names_in(*(self.definitions[name] for name in names if name in self.definitions))),
            is_awaited=any(part.kind is NodeKind.AWAIT for part in parts + self._values_of(nodes)),
        )

    def _values_of(self, nodes: Sequence[SyntaxNode]) -> list[SyntaxNode]:
        return [resolve(node, self.definitions) for node in nodes]


def alternatives(check: Check) -> tuple[str, ...]:
    """Return the ways in which a check can pass."""
    if check.relation is Relation.EITHER:
        return check.operands
    return (" ".join((check.relation.name, *check.operands)),)


def _values(operands: Sequence[SyntaxNode]) -> list[SyntaxNode]:
    """Return the operands that are compared, including those passed by name."""
    named = ("expected", "actual", "first", "second")
    return positional(operands) + [
        each.first for each in operands if each.kind is NodeKind.KEYWORD and each.text in named
    ]


def _is_a_comparison(node: SyntaxNode) -> bool:
    return node.kind is NodeKind.BINARY and node.text in _WORDS_FOR_OPERATORS


def _is_empty_value(node: SyntaxNode) -> bool:
    return node.is_constant("null") or (
        node.kind in (NodeKind.LIST, NodeKind.STRING) and not node.children and not node.text
    )


def _is_a_size(word: str, node: SyntaxNode) -> bool:
    return word in _SIZES or last_name(node) in _SIZES


def _is_go_diff(node: SyntaxNode) -> bool:
    return node.kind is NodeKind.CALL and [link.name for link in chain(node)] == ["cmp", "Diff"]
