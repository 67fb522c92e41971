"""Reads the rows of table-driven and parametrized tests."""

from __future__ import annotations

from collections.abc import Iterable

from guards.weakening import skips
from guards.weakening.model import CaseRow
from guards.weakening.syntax_tree import (
    ChainLink,
    Definitions,
    NodeKind,
    SyntaxNode,
    canonical_text,
    chain,
    keywords,
    last_name,
    number,
    resolve,
    values_in,
)

CaseTable = list[CaseRow]
_ROW_DECORATORS = frozenset("InlineData TestCase DataRow case test_case TestWith".split())
_TABLE_DECORATORS = frozenset("ValueSource CsvSource each for with expand".split())


def from_decorators(decorators: Iterable[SyntaxNode], definitions: Definitions) -> list[CaseTable]:
    links = [link for decorator in decorators for link in chain(decorator)[-1:]]
    found = [table for link in links for table in from_link(link, definitions)]
    if rows := [_row(SyntaxNode(NodeKind.LIST, "", link.arguments)) for link in links if link.name in _ROW_DECORATORS]:
        found.append(rows)
    return found


def is_parametrizing(decorator: SyntaxNode) -> bool:
    return last_name(decorator) in {
        "parametrize",
        "MethodSource",
        "MemberData",
        "DataProvider",
        *_TABLE_DECORATORS,
        *_ROW_DECORATORS,
    }


def from_link(link: ChainLink, definitions: Definitions) -> list[CaseTable]:
    if link.name == "parametrize" and len(link.arguments) > 1:
        return from_value(link.arguments[1], definitions)
    if link.name == "fixture" and "params" in keywords(link.arguments):
        return from_value(keywords(link.arguments)["params"], definitions)
    if link.name in _TABLE_DECORATORS and link.arguments:
        return from_value(link.arguments[0], definitions)
    return []


def from_value(node: SyntaxNode, definitions: Definitions) -> list[CaseTable]:
    """Return the table that a value holds, provided that all of its rows are literal."""
    if node.kind is NodeKind.KEYWORD:
        node = node.first
    node = resolve(node, definitions)
    if last_name(node) == "slice":
        return _from_slice(node, definitions)
    if node.kind is NodeKind.STRING and "\n" in node.text:
        return [_from_template(node.text)]
    if node.kind is not NodeKind.LIST or any(map(_is_spread, node.children)):
        return []
    return [[_row(item) for item in node.children]]


def _from_slice(call: SyntaxNode, definitions: Definitions) -> list[CaseTable]:
    end = number(call.last, definitions)
    if end is None or len(call.children) != 3:
        return []
    return [table[: int(end)] for table in from_value(resolve(call.first.first, definitions), {})]


def _from_template(text: str) -> CaseTable:
    """Read the text form of Jest's `each`, which has a row on each line."""
    lines = ["".join(line.split()) for line in text.splitlines()[1:]]
    return [CaseRow(line, frozenset({line})) for line in lines]


def _is_spread(item: SyntaxNode) -> bool:
    return item.kind is NodeKind.OTHER and len(item.children) == 1 and not item.text


def _row(item: SyntaxNode) -> CaseRow:
    is_skipped = False
    if item.kind is NodeKind.CALL and last_name(item) == "param":
        options = keywords(item.children)
        is_skipped = "marks" in options and bool(skips.from_decorators([options["marks"]], {}))
        values = tuple(each for each in item.children[1:] if each.kind is not NodeKind.KEYWORD)
        item = values[0] if len(values) == 1 else SyntaxNode(NodeKind.LIST, "", values)
    return CaseRow(canonical_text(item), frozenset(values_in(item)), is_skipped)
