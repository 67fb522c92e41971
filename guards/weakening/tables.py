"""The rows of a test that runs once for each of them."""

from __future__ import annotations

from collections.abc import Iterable

from guards.weakening import skips
from guards.weakening.model import Row
from guards.weakening.tree import (
    Definitions,
    Kind,
    Link,
    Node,
    chain,
    keywords,
    last_name,
    number,
    resolved,
    spelling,
    values_in,
)

Table = list[Row]
_ROW_MARKS = frozenset("InlineData TestCase DataRow case test_case TestWith".split())
_LIST_MARKS = frozenset("ValueSource CsvSource each for with expand".split())


def of_marks(marks: Iterable[Node], definitions: Definitions) -> list[Table]:
    links = [link for mark in marks for link in chain(mark)[-1:]]
    found = [table for link in links for table in of_link(link, definitions)]
    if rows := [_row(Node(Kind.LIST, "", link.arguments)) for link in links if link.name in _ROW_MARKS]:
        found.append(rows)
    return found


def repeats(mark: Node) -> bool:
    return last_name(mark) in {"parametrize", "MethodSource", "MemberData", "DataProvider", *_LIST_MARKS, *_ROW_MARKS}


def of_link(link: Link, definitions: Definitions) -> list[Table]:
    if link.name == "parametrize" and len(link.arguments) > 1:
        return of_value(link.arguments[1], definitions)
    if link.name == "fixture" and "params" in keywords(link.arguments):
        return of_value(keywords(link.arguments)["params"], definitions)
    if link.name in _LIST_MARKS and link.arguments:
        return of_value(link.arguments[0], definitions)
    return []


def of_value(node: Node, definitions: Definitions) -> list[Table]:
    """No table, unless all of its rows are written out."""
    if node.kind is Kind.KEYWORD:
        node = node.first
    node = resolved(node, definitions)
    if last_name(node) == "slice":
        return _of_slice(node, definitions)
    if node.kind is Kind.STRING and "\n" in node.text:
        return [_of_template(node.text)]
    if node.kind is not Kind.LIST or any(map(_is_spread, node.children)):
        return []
    return [[_row(item) for item in node.children]]


def _of_slice(call: Node, definitions: Definitions) -> list[Table]:
    end = number(call.last, definitions)
    if end is None or len(call.children) != 3:
        return []
    return [table[: int(end)] for table in of_value(resolved(call.first.first, definitions), {})]


def _of_template(text: str) -> Table:
    """Jest's `each` also takes a table as text, a row on each line."""
    lines = ["".join(line.split()) for line in text.splitlines()[1:]]
    return [Row(line, frozenset({line})) for line in lines]


def _is_spread(item: Node) -> bool:
    return item.kind is Kind.OTHER and len(item.children) == 1 and not item.text


def _row(item: Node) -> Row:
    is_skipped = False
    if item.kind is Kind.CALL and last_name(item) == "param":
        options = keywords(item.children)
        is_skipped = "marks" in options and bool(skips.of_marks([options["marks"]], {}))
        values = tuple(each for each in item.children[1:] if each.kind is not Kind.KEYWORD)
        item = values[0] if len(values) == 1 else Node(Kind.LIST, "", values)
    return Row(spelling(item), frozenset(values_in(item)), is_skipped)
