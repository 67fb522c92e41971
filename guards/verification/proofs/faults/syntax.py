"""Kinds of syntax tree nodes across the supported languages, and small queries on them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from guards.verification.proofs.faults.model import TextEdit


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


FUNCTIONS = kinds(
    "function_definition function_declaration generator_function_declaration method_definition method_declaration "
    "function_expression arrow_function anonymous_function local_function_statement function_item "
    "constructor_declaration lambda lambda_expression lambda_literal closure_expression func_literal"
)
BLOCKS = kinds("block statement_block compound_statement control_structure_body")
IFS = kinds("if_statement if_expression elif_clause else_if_clause")
CONDITIONALS = IFS | kinds("conditional_expression ternary_expression if_clause")
LOOPS = kinds(
    "for_statement for_in_statement enhanced_for_statement foreach_statement while_statement for_expression "
    "while_expression"
)
HANDLERS = kinds("except_clause catch_clause catch_block")
THROWS = kinds("raise_statement throw_statement throw_expression")
CALLS = kinds(
    "call call_expression function_call_expression member_call_expression scoped_call_expression method_invocation "
    "invocation_expression"
)
MAX_QUOTE_LENGTH = 60

_ITERATING_METHODS = kinds("filter forEach flatMap map some every find reduce")
_OUTPUT_CALL = re.compile(
    r"(?i)(?:^|[.>:_$\\])(?:print\w*|fprint\w+|console|log|logger|logging|warn\w*|stdout|stderr|exit|die|panic)\b"
    r"|(?:Error|Exception)$"
)


def descendants(node: SgNode) -> Iterator[SgNode]:
    """Yield the node and all below it, in the order of the source."""
    waiting = [node]
    while waiting:
        each = waiting.pop()
        yield each
        waiting += reversed(each.children())


def named_children(node: SgNode) -> list[SgNode]:
    return [each for each in node.children() if each.is_named() and "comment" not in each.kind()]


def parent_kind(node: SgNode) -> str:
    parent = node.parent()
    return parent.kind() if parent else ""


def line_of(node: SgNode) -> int:
    return node.range().start.line + 1


def condition_of(node: SgNode) -> SgNode | None:
    """Return a conditional's condition, without its brackets. Rust's `if let` binds names, so it has none."""
    parts = named_children(node)
    index = 1 if node.kind() == "conditional_expression" else 0  # Python's `a if condition else b`
    condition = node.field("condition") or next(iter(parts[index:]), None)
    if condition and condition.kind() == "parenthesized_expression":
        return next(iter(named_children(condition)), None)
    return None if condition is None or condition.kind().startswith("let_") else condition


def body_of(node: SgNode) -> SgNode | None:
    """Return what a loop or an `if` runs."""
    blocks = (each for each in node.children() if each.kind() in BLOCKS)
    return node.field("consequence") or node.field("body") or next(blocks, None)


def iterable_of(node: SgNode) -> SgNode | None:
    """Return what a comprehension or a call such as `items.filter(...)` iterates over, or None for other nodes."""
    if node.kind().endswith("_comprehension") or node.kind() == "generator_expression":
        return next(each.field("right") for each in node.children() if each.kind() == "for_in_clause")
    callee = node.field("function") if node.kind() == "call_expression" else None
    if callee and callee.kind() == "member_expression" and called_name(node) in _ITERATING_METHODS:
        return callee.field("object")
    return None


def callee_text(call: SgNode) -> str:
    """Return a call's text up to its arguments."""
    arguments = call.field("arguments") or call.children()[-1]
    return call.text()[: arguments.range().start.index - call.range().start.index].strip()


def called_name(node: SgNode) -> str:
    """Return the name of the function or method that a node calls, or "" if it is not a call."""
    return re.split(r"\W", callee_text(node))[-1] if node.kind() in CALLS else ""


def call_in(statement: SgNode) -> SgNode | None:
    """Return the call, if a statement is nothing but one."""
    node = statement
    while node.kind() in ("expression_statement", "await", "await_expression") and named_children(node):
        node = named_children(node)[0]
    return node if statement.kind() == "expression_statement" and node.kind() in CALLS else None


def is_message(node: SgNode) -> bool:
    """Whether a node only words an error or prints something."""
    if node.kind() in THROWS or node.kind() in ("assert_statement", "echo_statement", "macro_invocation"):
        return True
    if node.kind() in ("assignment", "variable_declarator"):
        return bool(re.match(r"_?(?:msg|message)\b", node.text()))
    call = node if node.kind() in CALLS else call_in(node)
    return bool(call and _OUTPUT_CALL.search(callee_text(call)))


def replacing(node: SgNode, text: str) -> TextEdit:
    return TextEdit(node.range().start.index, node.range().end.index, text)


def wrapping(node: SgNode, template: str) -> tuple[TextEdit, TextEdit]:
    """Return the edits that put a node in place of the `{}` in a template."""
    before, _, after = template.partition("{}")
    start, end = node.range().start.index, node.range().end.index
    return TextEdit(start, start, before), TextEdit(end, end, after)


def quote(node: SgNode) -> str:
    text = " ".join(node.text().split())
    return f"`{text}`" if len(text) <= MAX_QUOTE_LENGTH else f"`{text[: MAX_QUOTE_LENGTH - 3]}...`"
