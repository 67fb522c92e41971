"""The small faults: each function here yields those that one node of the syntax tree can have."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ast_grep_py import SgNode

from guards.verification.proofs.faults import syntax
from guards.verification.proofs.faults.dialects import Dialect
from guards.verification.proofs.faults.model import FaultKind, TextEdit
from guards.verification.proofs.faults.syntax import kinds, quote, replacing

_BINARY = kinds(
    "comparison_operator binary_operator boolean_operator binary_expression comparison_expression equality_expression "
    "additive_expression multiplicative_expression conjunction_expression disjunction_expression "
    "augmented_assignment augmented_assignment_expression compound_assignment_expr"
)
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_NEGATIONS = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is", "not in": "in"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "/", "/": "*", "//": "/", "%": "/", "**": "*", "+=": "=", "-=": "+="}
_ARITHMETIC |= {"*=": "=", "/=": "*=", "&": "|", "|": "&", "^": "&", "<<": ">>", ">>": "<<"}
_LOGICAL = kinds("and or && || ??")
_BOOLEANS = {"true": "false", "false": "true", "True": "False", "False": "True"}
_NUMBERS = kinds("integer float number decimal_integer_literal int_literal integer_literal")
_STRINGS = kinds("string encapsed_string string_literal interpreted_string_literal template_string")
_ASSIGNMENTS = kinds("assignment assignment_expression")
_CONTAINERS = kinds("tuple expression_list list array dictionary object pair")
_TEST_NAME = re.compile(r"(?:is|has|can|valid|all$|any$|every$|some$|test$|includes$|(?:starts|ends)[wW]ith$)")
_REGEX_CHANGES = ((r"(?<=^/)\^", ""), (r"(?<!\\)\$(?=/\w*$)", ""), (r"(?<=[\])dswDSW.])[+*]", ""))


class Mutation(NamedTuple):
    kind: FaultKind
    description: str
    edits: tuple[TextEdit, ...]
    needs: SgNode | None = None  # a block without which the fault has no effect


def mutations(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    for operator in (_branches, _results, _operators, _calls, _statements, _values):
        yield from operator(node, dialect)


def _branches(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    if node.kind() in syntax.CONDITIONALS and (condition := syntax.condition_of(node)):
        never, always = (syntax.wrapping(condition, template) for template in (dialect.never, dialect.always))
        yield Mutation(FaultKind.BRANCH, f"{quote(condition)} is never true", never, syntax.body_of(node))
        yield Mutation(FaultKind.BRANCH, f"{quote(condition)} is always true", always)


def _results(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    """Make a test true that emptying a function does not reach: one in a lambda, or in a part of a result."""
    if not dialect.untyped or not _is_a_test(node):
        return
    around = next(each for each in node.ancestors() if each.kind() not in _CONTAINERS)
    is_a_part = around.kind() == "return_statement" and syntax.parent_kind(node) in _CONTAINERS
    if is_a_part or syntax.parent_kind(node) == "lambda":
        yield Mutation(FaultKind.VALUE, f"{quote(node)} is always true", (replacing(node, dialect.true),))


def _is_a_test(node: SgNode) -> bool:
    if node.kind() in _BINARY:
        return any(each.text() in _NEGATIONS or each.text() in _BOUNDARIES for each in node.children())
    return bool(_TEST_NAME.match(syntax.called_name(node)))


def _operators(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    if node.kind() not in _BINARY:
        return
    operands = syntax.named_children(node)
    for operator in (each for each in node.children() if not each.is_named()):
        sign = operator.text()
        if sign in _LOGICAL:
            left, right, between = operands[0].range(), operands[-1].range(), operator.range()
            cuts = (left.start.index, right.start.index), (between.start.index, right.end.index)
            for operand, cut in zip((operands[0], operands[-1]), cuts, strict=True):
                if not any(each.text() == sign for each in operand.children()):  # its own operands are dropped
                    yield Mutation(FaultKind.OPERATOR, f"{quote(operand)} is left out", (TextEdit(*cut, ""),))
        # The faults of a branch already cover the negation of its condition.
        elif other := _BOUNDARIES.get(sign) or (None if _decides_a_branch(node) else _NEGATIONS.get(sign)):
            description = f"`{sign}` becomes `{other}` in {quote(node)}"
            yield Mutation(FaultKind.COMPARISON, description, (replacing(operator, other),))
        elif (other := _ARITHMETIC.get(sign)) and not any(each.kind() in _STRINGS for each in operands):
            description = f"`{sign}` becomes `{other}` in {quote(node)}"
            yield Mutation(FaultKind.OPERATOR, description, (replacing(operator, other),))


def _decides_a_branch(node: SgNode) -> bool:
    around = (each for each in node.ancestors() if each.kind() not in (*_BINARY, "parenthesized_expression"))
    return next(around).kind() in syntax.CONDITIONALS


def _calls(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    if call := syntax.call_in(node):
        yield Mutation(FaultKind.CALL, f"the call {quote(call)} is dropped", (replacing(node, dialect.nothing),))
    argument_list = node.field("arguments") if node.kind() in syntax.CALLS else None
    if argument_list is None or argument_list.kind() == "generator_expression" or not dialect.untyped:
        return  # where the compiler checks types, these faults would not build
    arguments = syntax.named_children(argument_list)
    callee = node.field("function")
    receiver = callee.field("object") if callee else None
    if receiver and not arguments and syntax.parent_kind(node) != "expression_statement":  # such as `text.strip()`
        cut = TextEdit(receiver.range().end.index, node.range().end.index, "")
        yield Mutation(FaultKind.CALL, f"`.{syntax.called_name(node)}()` is dropped from {quote(node)}", (cut,))
    for index, argument in enumerate(arguments):
        description = f"the argument {quote(argument)} of `{syntax.called_name(node)}` is dropped"
        if index and (argument.kind() == "keyword_argument" or index == len(arguments) - 1):
            cut = TextEdit(arguments[index - 1].range().end.index, argument.range().end.index, "")
            yield Mutation(FaultKind.ARGUMENT, description, (cut,))
        elif len(arguments) == 1 and (argument.kind() == "keyword_argument" or _is_literal(argument)):
            yield Mutation(FaultKind.ARGUMENT, description, (replacing(argument_list, "()"),))
        elif (value := argument.field("value") or argument).kind() in ("identifier", "attribute", "variable_name"):
            yield Mutation(FaultKind.ARGUMENT, description, (replacing(value, dialect.untyped[0]),))


def _statements(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    parts = syntax.named_children(node)
    if node.kind() in ("break_statement", "continue_statement") and not parts:
        in_switch = any("switch" in each.kind() for each in node.ancestors())
        old, new = ("break", "continue") if node.kind() == "break_statement" else ("continue", "break")
        if not in_switch:
            yield Mutation(FaultKind.STATEMENT, f"`{old}` becomes `{new}`", (replacing(node.children()[0], new),))
    elif node.kind() == "expression_statement" and parts and parts[0].kind() in _ASSIGNMENTS:
        target, value = parts[0].field("left"), parts[0].field("right")
        if target and value and dialect.untyped and not _is_literal(value) and value.text() != dialect.untyped[0]:
            description = f"{quote(target)} is set to {dialect.untyped[0]}"
            yield Mutation(FaultKind.STATEMENT, description, (replacing(value, dialect.untyped[0]),))
        elif value and value.text() in dialect.untyped[:1]:
            yield Mutation(FaultKind.STATEMENT, f'{quote(node)} sets "" instead', (replacing(value, '""'),))
    elif any(each.kind() in syntax.HANDLERS for each in node.ancestors()[:2]):
        yield from _error_paths(node, parts, dialect)


def _error_paths(node: SgNode, parts: list[SgNode], dialect: Dialect) -> Iterator[Mutation]:
    """Make a statement in an exception handler report success."""
    if node.kind() in syntax.THROWS:
        yield Mutation(FaultKind.ERROR_PATH, "the error is swallowed", (replacing(node, dialect.nothing),))
    elif node.kind() == "return_statement" and parts and parts[0].text() not in _BOOLEANS:  # `_values` flips those
        description = f"on an error it returns {dialect.true}, not {quote(parts[0])}"
        yield Mutation(FaultKind.ERROR_PATH, description, (replacing(parts[0], dialect.true),))


def _is_literal(node: SgNode) -> bool:
    return node.kind() in _NUMBERS or node.kind() in _STRINGS or node.text() in _BOOLEANS


def _values(node: SgNode, dialect: Dialect) -> Iterator[Mutation]:
    if not node.is_named() or syntax.parent_kind(node) in ("expression_statement", "concatenated_string"):
        return  # a docstring or a directive
    for text in _other_values(node):
        shown = text if len(text) < syntax.MAX_QUOTE_LENGTH and "\n" not in text else "another value"
        yield Mutation(FaultKind.VALUE, f"{quote(node)} becomes `{shown}`", (replacing(node, text),))


def _other_values(node: SgNode) -> list[str]:
    kind = node.kind()
    if kind in ("true", "false", "boolean", "boolean_literal") and node.text() in _BOOLEANS:
        return [_BOOLEANS[node.text()]]
    if kind in _NUMBERS and (number := re.fullmatch(r"(0|[1-9]\d{0,17})(\.\d*)?", node.text())):
        return [f"{int(number[1]) + 1}{number[2] or ''}"]
    if kind in _STRINGS and "\n" not in node.text():
        return [re.sub(r"""^\w*("{3}|'{3}|["'`])""", r"\g<0>XX", node.text())]
    if kind == "regex":
        changed = [re.sub(pattern, new, node.text(), count=1) for pattern, new in _REGEX_CHANGES]
        return [text for text in changed if text != node.text()]
    return []
