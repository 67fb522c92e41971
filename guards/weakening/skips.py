"""How frameworks spell a skip, an expected failure and `.only`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from guards.weakening import conditions
from guards.weakening.model import Gate
from guards.weakening.tree import (
    Definitions,
    Kind,
    Link,
    Node,
    chain,
    keywords,
    last_name,
    names_in,
    positional,
    resolved,
    spelling,
    truth_of,
)

ALWAYS = Gate(is_skip=True)
_PLAIN = frozenset(
    "skip expectedFailure Disabled Ignore Explicit ignore todo failing fails fail fixme xit xtest xdescribe".split()
)
_IF = frozenset("skipif skipIf xfail".split())
_UNLESS = frozenset("skipUnless runIf".split())
_OTHER_CONDITIONAL = re.compile(
    r"(?:Disabled|Enabled)[A-Z]\w*|Requires[A-Z]\w*|(?:skip|xfail)_?(?i:if|unless|on|when)\w*"
)
_STATEMENTS = re.compile(
    r"(?:pytest|self|this|t|ctx|context|test|testInfo)\.(?:skip|xfail|fixme|todo)|\w*\.?(?:skipTest|SkipTest)|skip"
    r"|(?:[tb]b?|tt|\w+\.T)\.Skip(?:f|Now)?|\w+\.(?:markTest(?:Skipped|Incomplete)|expectNotToPerformAssertions)"
    r"|Assert\.(?:Ignore|Inconclusive|Skip|Pass)|pending|test\.fail"
)
_ASSUMPTIONS = re.compile(r"assume(?:True|False|That|NotNull)|importorskip|Skip\.If(?:Not)?|Assume\.That")


def when(condition: Node, *, holds: bool = True) -> list[Gate]:
    """A skip that applies while `condition` is true, or while it is false."""
    if condition.kind is Kind.NOT:
        return when(condition.first, holds=not holds)
    if (truth := truth_of(condition)) is not None:
        return [ALWAYS] if truth == holds else []
    gate = Gate(
        frozenset(spelling(part) for part, _ in conditions.choices(condition, holds=holds)),
        is_skip=True,
        is_for_old_versions=conditions.covers_new_versions(condition, holds=holds),
        needed_values=conditions.needed_values(condition, holds=holds),
    )
    return [gate]


def of_marks(marks: Iterable[Node], definitions: Definitions) -> list[Gate]:
    """Of decorators and attributes."""
    found = []
    for mark in marks:
        value = resolved(mark, definitions)
        if value.kind is Kind.LIST:
            found += of_marks(value.children, {})
        elif links := chain(value):
            found += _of_attribute(links[-1]) or of_link(links[-1])
    return found


def _of_attribute(link: Link) -> list[Gate]:
    options = keywords(link.arguments)
    if "Skip" in options or "Ignore" in options:
        return [ALWAYS]
    if link.name == "Test" and "enabled" in options:  # TestNG
        return when(options["enabled"], holds=False)
    if link.name == "cfg_attr" and "ignore" in names_in(*link.arguments[1:]):
        return when(link.arguments[0])
    if link.name in ("cfg", "go:build") and link.arguments:
        return _of_build_condition(link.arguments[0])
    return []


def _of_build_condition(condition: Node) -> list[Gate]:
    text = spelling(condition)
    if text in ("ignore", "any.()"):
        return [ALWAYS]
    if text == "test" or re.fullmatch(r"!?go1\.\d+", text):
        return []
    return when(condition, holds=False)


def _conditions(link: Link) -> list[Node]:
    unnamed = [each for each in positional(link.arguments) if each.kind is not Kind.STRING]
    return unnamed + [each.first for each in link.arguments if each.kind is Kind.KEYWORD and each.text == "condition"]


def of_link(link: Link) -> list[Gate]:
    """Of a decorator's last name, or of a step in `it.skip(...)`."""
    given = _conditions(link)
    if link.name in _PLAIN:
        return [ALWAYS]
    if link.name in _IF | _UNLESS and given:
        return when(given[0], holds=link.name in _IF)
    if link.name == "xfail":
        return [ALWAYS]
    if link.name in _IF or _OTHER_CONDITIONAL.fullmatch(link.name):
        return [Gate(frozenset({link.name}), is_skip=True)]
    return []


def of_statement(node: Node) -> list[Gate]:
    """Of a call such as `t.Skip()`, which skips what comes after it."""
    if node.kind is Kind.THROW:
        return [ALWAYS] if last_name(node.first) == "SkipTest" else []
    if node.kind is not Kind.CALL:
        return []
    name = ".".join(link.name for link in chain(node))
    argument = node.children[1] if len(node.children) > 1 else Node(Kind.STRING)
    if _ASSUMPTIONS.search(name):
        return when(argument, holds=name.endswith(("False", "If")))
    if not _STATEMENTS.fullmatch(name):
        return []
    if name.startswith("test") and argument.kind is not Kind.STRING:  # Playwright takes a condition first
        return when(argument)
    return [ALWAYS]


def of_assignment(node: Node, definitions: Definitions) -> list[Gate]:
    if node.first.text == "pytestmark":
        return of_marks([node.last], definitions)
    if node.first.text == "__test__":
        return when(node.last, holds=False)
    return of_statement(node.last)
