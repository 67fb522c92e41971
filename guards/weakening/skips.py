"""Recognises skips and expected failures in each framework."""

from __future__ import annotations

import re
from collections.abc import Iterable

from guards.weakening.model import Bypass
from guards.weakening.syntax_tree import (
    ChainLink,
    Definitions,
    NodeKind,
    SyntaxNode,
    canonical_text,
    chain,
    constant_truth,
    keywords,
    last_name,
    names_in,
    positional,
    resolve,
    values_in,
)

ALWAYS = Bypass(is_skip=True)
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
    r"|Assert\.(?:Ignore|Inconclusive|Skip|Pass)|Assumptions\.abort|pending|test\.fail"
)
_ASSUMPTIONS = re.compile(r"assume(?:True|False|That|NotNull)|importorskip|Skip\.If(?:Not)?|Assume\.That")
_VERSION = re.compile(r"version_info|python_version|\bPY_?\d|PHP_VERSION|versions\.node")


def when(condition: SyntaxNode, *, holds: bool = True) -> list[Bypass]:
    """Return a skip that applies while `condition` has the value `holds`, or none if it never has."""
    if condition.kind is NodeKind.NOT:
        return when(condition.first, holds=not holds)
    if (truth := constant_truth(condition)) is not None:
        return [ALWAYS] if truth == holds else []
    bypass = Bypass(
        frozenset(canonical_text(part) for part, _ in _sufficient_parts(condition, holds=holds)),
        is_skip=True,
        is_for_old_versions=_holds_on_new_versions(condition, holds=holds),
        required_values=_required_values(condition, holds=holds),
    )
    return [bypass]


def from_decorators(decorators: Iterable[SyntaxNode], definitions: Definitions) -> list[Bypass]:
    """Return the skips among decorators and attributes."""
    found = []
    for decorator in decorators:
        value = resolve(decorator, definitions)
        if value.kind is NodeKind.LIST:
            found += from_decorators(value.children, {})
        elif links := chain(value):
            found += _from_attribute(links[-1]) or from_link(links[-1])
    return found


def _from_attribute(link: ChainLink) -> list[Bypass]:
    options = keywords(link.arguments)
    if "Skip" in options or "Ignore" in options:
        return [ALWAYS]
    if link.name == "Test" and "enabled" in options:  # TestNG
        return when(options["enabled"], holds=False)
    if link.name == "cfg_attr" and "ignore" in names_in(*link.arguments[1:]):
        return when(link.arguments[0])
    if link.name in ("cfg", "go:build") and link.arguments:
        return _from_build_condition(link.arguments[0])
    return []


def _from_build_condition(condition: SyntaxNode) -> list[Bypass]:
    text = canonical_text(condition)
    if text in ("ignore", "any.()"):
        return [ALWAYS]
    if text == "test" or re.fullmatch(r"!?go1\.\d+", text):
        return []
    return when(condition, holds=False)


def _conditions(link: ChainLink) -> list[SyntaxNode]:
    unnamed = [each for each in positional(link.arguments) if each.kind is not NodeKind.STRING]
    return unnamed + [
        each.first for each in link.arguments if each.kind is NodeKind.KEYWORD and each.text == "condition"
    ]


def from_link(link: ChainLink) -> list[Bypass]:
    """Return the skip that a decorator's last name declares, or a link of `it.skip(...)`."""
    given = _conditions(link)
    if link.name in _PLAIN:
        return [ALWAYS]
    if link.name in _IF | _UNLESS and given:
        return when(given[0], holds=link.name in _IF)
    is_empty_table = link.name == "parametrize" and any(
        each.kind is NodeKind.LIST and not each.children for each in given
    )
    if link.name == "xfail" or is_empty_table:
        return [ALWAYS]
    if link.name in _IF or _OTHER_CONDITIONAL.fullmatch(link.name):
        return [Bypass(frozenset({link.name}), is_skip=True)]
    return []


def from_statement(node: SyntaxNode) -> list[Bypass]:
    """Return the skip that a call such as `t.Skip()` applies to the code after it."""
    if node.kind is NodeKind.THROW:
        return [ALWAYS] if last_name(node.first) == "SkipTest" else []
    if node.kind is not NodeKind.CALL:
        return []
    name = ".".join(link.name for link in chain(node))
    argument = node.children[1] if len(node.children) > 1 else SyntaxNode(NodeKind.STRING)
    if _ASSUMPTIONS.search(name):
        return when(argument, holds=name.endswith(("False", "If")))
    if not _STATEMENTS.fullmatch(name):
        return []
    if name.startswith("test") and argument.kind is not NodeKind.STRING:  # Playwright takes a condition first
        return when(argument)
    return [ALWAYS]


def from_assignment(node: SyntaxNode, definitions: Definitions) -> list[Bypass]:
    if node.first.text == "pytestmark":
        return from_decorators([node.last], definitions)
    if node.first.text == "__test__":
        return when(node.last, holds=False)
    return from_statement(node.last)


def _sufficient_parts(condition: SyntaxNode, *, holds: bool) -> list[tuple[SyntaxNode, bool]]:
    """Split `condition` into parts of which any one gives it the value `holds`, each with the value it needs."""
    if condition.kind is NodeKind.NOT:
        return _sufficient_parts(condition.first, holds=not holds)
    if condition.kind is NodeKind.BINARY and condition.text == ("or" if holds else "and"):
        return [choice for side in condition.children for choice in _sufficient_parts(side, holds=holds)]
    return [(condition, holds)]


def _holds_on_new_versions(condition: SyntaxNode, *, holds: bool) -> bool:
    """Return whether `condition` has the value `holds` on newer language versions. A flag such as `PY38` does."""
    return any(_part_holds_on_new_versions(part, truth) for part, truth in _sufficient_parts(condition, holds=holds))


def _part_holds_on_new_versions(part: SyntaxNode, truth: bool) -> bool:
    if not _VERSION.search(canonical_text(part)):
        return False
    if part.kind is not NodeKind.BINARY or part.text not in ("<", "<=", ">", ">="):
        return True
    is_on_the_left = bool(_VERSION.search(canonical_text(part.first)))
    asks_for_newer = part.text.startswith(">") == is_on_the_left
    return asks_for_newer == truth


def _required_values(condition: SyntaxNode, *, holds: bool) -> frozenset[str]:
    """Return the literals that `condition` needs to have the value `holds`: `x` in `mode == "x" and WINDOWS`."""
    if condition.kind is NodeKind.NOT:
        return _required_values(condition.first, holds=not holds)
    if condition.kind is not NodeKind.BINARY:
        return frozenset()
    if condition.text in (("==", "===") if holds else ("!=", "!==")):
        return frozenset(values_in(condition))
    if condition.text not in ("and", "or"):
        return frozenset()
    left, right = (_required_values(side, holds=holds) for side in (condition.first, condition.last))
    needs_both = (condition.text == "and") == holds
    return left | right if needs_both else left & right
