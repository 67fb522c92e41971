"""Reads the configuration that is written in a programming language."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from guards.weakening.control_flow import BodyAnalysis
from guards.weakening.parsing import parse
from guards.weakening.runners.commands import BuildTask, parse_script
from guards.weakening.runners.selection import TestSelection
from guards.weakening.skips import ALWAYS
from guards.weakening.syntax_tree import (
    Definitions,
    NodeKind,
    SyntaxNode,
    chain,
    keywords,
    last_name,
    names_in,
    resolve,
    values_in,
    walk,
)

_IGNORE_LISTS = ("collect_ignore", "collect_ignore_glob")
_COLLECTION_HOOKS = ("pytest_collection_modifyitems", "pytest_ignore_collect", "pytest_runtest_setup")
_RESULT_HOOKS = ("pytest_runtest_makereport", "pytest_sessionfinish")
_HOLDS_TEST_OPTIONS = ("test", "projects", "workspace")


def read_conftest(text: str) -> TestSelection:
    selection = TestSelection()
    if not any(word in text for word in ("collect", "pytest_", "autouse")):
        return selection
    for node in walk(parse(text, "python")):
        if node.kind is NodeKind.FUNCTION:
            selection.add(_read_hook_or_fixture(node))
        elif _changes_an_ignore_list(node):
            selection.excludes.update(each.text for each in walk(*node.children[1:]) if each.kind is NodeKind.STRING)
    return selection


def _read_hook_or_fixture(function: SyntaxNode) -> TestSelection:
    if function.text in _COLLECTION_HOOKS and _deselects_tests(function):
        return TestSelection(filters={function.text})
    if function.text in _RESULT_HOOKS and _sets_the_result(function):
        return TestSelection(ignored_failures={function.text})
    if _skips_every_test(function):
        return TestSelection(filters={f"{function.text} skips every test"})
    return TestSelection()


def _skips_every_test(fixture: SyntaxNode) -> bool:
    return "autouse" in names_in(*fixture.decorators) and ALWAYS in BodyAnalysis("python", {}, fixture.last).skips


def _changes_an_ignore_list(node: SyntaxNode) -> bool:
    if node.kind is NodeKind.CALL:
        return node.first.first.text in _IGNORE_LISTS and last_name(node) in ("append", "extend", "insert")
    return node.kind in (NodeKind.ASSIGN, NodeKind.OTHER) and node.first.text in _IGNORE_LISTS


def _deselects_tests(hook: SyntaxNode) -> bool:
    """Return whether a hook drops tests. One that acts on a marker or an option drops only those that ask for it."""
    names = set(names_in(hook.last))
    if names & {"getoption", "keywords", "get_closest_marker", "iter_markers"}:
        return False
    if hook.text == "pytest_ignore_collect" or names & {"skip", "xfail", "remove", "pop", "clear"}:
        return True
    is_sorting = names & {"sorted", "sort", "shuffle", "reversed"}
    return not is_sorting and any(map(_filters_items, walk(hook.last)))


def _filters_items(node: SyntaxNode) -> bool:
    return node.kind is NodeKind.ASSIGN and names_in(node.first)[-1:] == ["items"] and "items" in names_in(node.last)


def _sets_the_result(hook: SyntaxNode) -> bool:
    return any(
        node.kind is NodeKind.ASSIGN
        and node.first.kind is NodeKind.MEMBER
        and (node.first.text, node.last.text) in (("outcome", "passed"), ("outcome", "skipped"), ("exitstatus", "0"))
        for node in walk(hook.last)
    )


def read_noxfile(text: str) -> dict[str, BuildTask]:
    sessions = {}
    for function in parse(text, "python").children:
        runs = [node for node in walk(function) if [link.name for link in chain(node)] == ["session", "run"]]
        commands = [shlex.join(each.text for each in run.children if each.kind is NodeKind.STRING) for run in runs]
        if function.kind is NodeKind.FUNCTION:
            sessions[function.text] = parse_script("\n".join(commands))
    return sessions


def option_tables(text: str, language: str, *, only_under_test: bool) -> Iterator[dict[str, list[str]]]:
    """Yield the objects of a JavaScript configuration that can hold a runner's options, unlike `coverage: {...}`."""
    root = parse(text, language)
    definitions = {node.first.text: node.last for node in walk(root) if node.kind is NodeKind.ASSIGN}
    waiting = [(root, not only_under_test)]
    while waiting:
        node, is_for_tests = waiting.pop()
        if node.kind is NodeKind.KEYWORD and node.text not in _HOLDS_TEST_OPTIONS:
            continue
        if node.kind is NodeKind.LIST and is_for_tests:
            yield _options(node, definitions)
        waiting += [(child, is_for_tests or node.text == "test") for child in node.children]


def _options(table: SyntaxNode, definitions: Definitions) -> dict[str, list[str]]:
    return {key: values_in(resolve(value, definitions)) for key, value in keywords(table.children).items()}
