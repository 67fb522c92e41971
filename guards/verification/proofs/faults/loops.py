"""Recognises the loops that search, and makes the faults that blind a loop."""

from __future__ import annotations

from collections.abc import Collection

from ast_grep_py import SgNode

from guards.verification.proofs.faults import syntax
from guards.verification.proofs.faults.dialects import Dialect
from guards.verification.proofs.faults.model import CodeBlock, TextEdit

_ADDERS = syntax.kinds("append add Add extend insert push put set update array_push")


def is_loop(node: SgNode) -> bool:
    return node.kind() in syntax.LOOPS or syntax.iterable_of(node) is not None


def header(loop: SgNode) -> str:
    """Return the text that says what a loop iterates over."""
    if iterable := syntax.iterable_of(loop):
        return iterable.text()
    body = syntax.body_of(loop)
    return loop.text()[: body.range().start.index - loop.range().start.index] if body else ""


def is_search(loop: SgNode, functions: Collection[str]) -> bool:
    """Whether a loop selects among its items, itself or by passing each to one of `functions`."""
    nodes = list(syntax.descendants(loop))
    if any(syntax.called_name(node) in functions for node in nodes if not _is_in_header(node, loop)):
        return True
    if syntax.called_name(loop) in ("filter", "some", "find"):
        return True
    has_condition = any(node.kind() in syntax.CONDITIONALS for node in nodes)
    return has_condition and (loop.kind() not in syntax.LOOPS or bool(_results_of(loop, functions)))


def _is_in_header(node: SgNode, loop: SgNode) -> bool:
    body = syntax.body_of(loop) if loop.kind() in syntax.LOOPS else None
    if body:
        return node.range().end.index <= body.range().start.index
    iterable = syntax.iterable_of(loop)
    return bool(iterable and iterable.range().start.index <= node.range().start.index < iterable.range().end.index)


def skipping(loop: SgNode, block: CodeBlock | None, dialect: Dialect) -> tuple[TextEdit, ...]:
    """Return the edits that make a loop run no round. `block` is its body, if that has braces."""
    if iterable := syntax.iterable_of(loop):
        return (syntax.replacing(iterable, "[]"),) if dialect.untyped else ()
    if block:
        return block.starting_with(dialect.leave_loop)
    body = syntax.body_of(loop)
    return (syntax.replacing(body, f"{{ {dialect.leave_loop} }}"),) if body else ()


def silencing(loop: SgNode, functions: Collection[str], dialect: Dialect) -> tuple[TextEdit, ...]:
    """Return the edits that make a loop report nothing, while it still counts its items."""
    return tuple(syntax.replacing(statement, dialect.nothing) for statement in _results_of(loop, functions))


def selecting_conditions(loop: SgNode) -> list[SgNode]:
    """Return the conditions under which a loop reports each item, or none if more than those decides."""
    if syntax.called_name(loop) == "filter":
        callback = loop.find(kind="arrow_function")
        body = callback.field("body") if callback else None
        return [body] if body and body.kind() not in syntax.BLOCKS else []
    nodes = list(syntax.descendants(loop))
    if any(each.kind() == "continue_statement" or syntax.called_name(each) == "extend" for each in nodes):
        return []
    reporting = [each for each in nodes if each.kind() in syntax.IFS and _results_of(each, ())]
    clauses = [each for each in nodes if each.kind() == "if_clause"]
    return list(filter(None, map(syntax.condition_of, [*reporting, *clauses])))


def _results_of(loop: SgNode, functions: Collection[str]) -> list[SgNode]:
    """Return the statements by which a loop hands on what it has found."""
    found = []
    waiting = [(child, False) for child in loop.children()]
    while waiting:
        node, is_conditional = waiting.pop()
        call = syntax.call_in(node)
        is_simple = node.kind() in ("expression_statement", "return_statement") and not syntax.is_message(node)
        if call and syntax.is_message(call):
            continue
        if (
            call
            and (syntax.called_name(call) in _ADDERS or syntax.called_name(call) in functions)
            or is_simple
            and not call
            and (is_conditional or node.text().startswith("yield") or "[] =" in node.text())
        ):
            found.append(node)
        else:
            waiting += [(child, is_conditional or node.kind() in syntax.IFS) for child in node.children()]
    return found
