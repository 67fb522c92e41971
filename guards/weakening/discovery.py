"""Finds the tests and the helpers in a file."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from guards.parsing.languages import JAVASCRIPT_FAMILY
from guards.weakening import skips, tables
from guards.weakening.check_builder import CheckBuilder
from guards.weakening.control_flow import BodyAnalysis
from guards.weakening.model import WHOLE_FILE, Bypass, Check, TestUnit
from guards.weakening.syntax_tree import (
    EMPTY_NODE,
    ChainLink,
    Definitions,
    NodeKind,
    SyntaxNode,
    canonical_text,
    chain,
    keywords,
    last_name,
    names_in,
    values_in,
    walk,
)

_TEST_NAMES = {"python": "test", "php": "test", "java": "test", "go": r"(?:Test|Fuzz)(?![a-z]|Main$)"}
_TEST_DECORATORS = re.compile(
    r"Test|ParameterizedTest|RepeatedTest|TestFactory|\w*Fact|\w*Theory|TestCase\w*|(?:Data)?TestMethod|UnityTest"
    r"|test|rstest|test_case"
)
_CASE = re.compile(r"[xf]?(?:it|test|specify)|(?:it|test)[A-Z_]\w*|[a-z]\w*(?:Test|It)")
_GROUP = re.compile(r"[xf]?describe\w*|suite|context")
_HOOK = re.compile(r"before(?:Each|All)?|after(?:Each|All)?|step|use|extend|configure|setTimeout|slow|info")
_SET_UP = re.compile(r"(?i)set_?up(?:_?(?:class|module|method|test|suite|beforeclass))?|before(?:Each|All)?")
_FOCUS = frozenset({"only", "fit", "fdescribe"})
_HOLDS_HELPERS = re.compile(r"(?i)test|spec|mixin|base|helper|page|assert|expect|check|verify")
_PROVIDER = re.compile(r"(?i)provide|data$|cases$")


@dataclass(frozen=True)
class _EnclosingScope:
    """What a test inherits from the file, the classes and the groups around it."""

    name: str = ""
    definitions: Definitions = field(default_factory=dict)
    skips: tuple[Bypass, ...] = ()
    tables: tuple[tables.CaseTable, ...] = ()
    is_collected: bool = True
    is_focused: bool = False

    def skipped(self, bypasses: list[Bypass]) -> _EnclosingScope:
        owner = f"`{self.name}`" if self.name else WHOLE_FILE
        return replace(self, skips=(*self.skips, *(replace(bypass, owner=owner) for bypass in bypasses)))


@dataclass(frozen=True)
class _TestDeclaration:
    """A call such as `it.skip("title", {options}, () => {...})`, which declares a test or a group."""

    links: list[ChainLink]
    options: dict[str, SyntaxNode]
    function: SyntaxNode  # its body, named after its title

    @classmethod
    def from_links(cls, links: list[ChainLink]) -> _TestDeclaration:
        declaring = next(filter(_declares, links), links[-1])
        title, *rest = declaring.arguments or [EMPTY_NODE]
        name = title.text if title.kind is NodeKind.STRING else " ".join(names_in(title)[:3])
        options = keywords(entry for each in rest if each.kind is NodeKind.LIST for entry in each.children)
        return cls(links, options, replace(_callback(rest), text=name))

    def is_a_group(self) -> bool:
        return any(_GROUP.fullmatch(link.name) for link in self.links)

    def is_focused(self) -> bool:
        return "only" in self.options or any(link.name in _FOCUS for link in self.links)

    def bypasses(self) -> list[Bypass]:
        found = [bypass for link in self.links for bypass in skips.from_link(link)]
        for key in ("skip", "todo"):
            if key in self.options:
                found += skips.when(self.options[key])
        return found

    def row_tables(self, definitions: Definitions) -> list[tables.CaseTable]:
        return [table for link in self.links for table in tables.from_link(link, definitions)]

    def expected_errors(self) -> list[Check]:
        """Return the checks of Pest's `->throws(...)`."""
        return [CheckBuilder({}).expected_error(link.arguments) for link in self.links if link.name == "throws"]


def find_units(path: str, language: str, root: SyntaxNode) -> list[TestUnit]:
    return _UnitFinder(path, language, root).found


class _UnitFinder:
    def __init__(self, path: str, language: str, root: SyntaxNode) -> None:
        self.found: list[TestUnit] = []
        self._path = path
        self._language = language
        self._root = root
        self._has_cases = language in (*JAVASCRIPT_FAMILY, "php")
        self._outside: list[SyntaxNode] = []
        self._visit(root, _EnclosingScope())
        outside = SyntaxNode(
            NodeKind.FUNCTION, WHOLE_FILE, (EMPTY_NODE, SyntaxNode(NodeKind.BLOCK, "", tuple(self._outside)))
        )
        self._add(outside, _EnclosingScope(), is_test=False).skips.clear()

    def _visit(self, node: SyntaxNode, scope: _EnclosingScope) -> None:
        if node.kind is NodeKind.BLOCK:
            self._block(node, scope)
        elif node.kind is NodeKind.CLASS:
            self._class(node, scope)
        elif function := _named_function(node):
            self._function(function, scope)
        elif self._is_case_or_group(node):
            self._case_or_group(node, scope)
        elif self._holds_units(node):
            self._descend(node, scope)
        else:
            self._outside.append(node)

    def _descend(self, node: SyntaxNode, scope: _EnclosingScope) -> None:
        if node.kind is NodeKind.IF:
            condition, yes, no = node.children
            self._visit(yes, scope.skipped(skips.when(condition, holds=False)))
            self._visit(no, scope.skipped(skips.when(condition)))
            return
        over = node.first if node.kind is NodeKind.LOOP else EMPTY_NODE
        if last_name(node) == "forEach":
            over = node.first.first
        scope = replace(scope, tables=(*scope.tables, *tables.from_value(over, scope.definitions)))
        for child in node.children:
            self._visit(child, scope)

    def _holds_units(self, node: SyntaxNode) -> bool:
        if self._has_cases and self._language != "php":
            return any(_named_function(each) or self._is_case_or_group(each) for each in walk(node))
        return any(
            (each.kind is NodeKind.FUNCTION and each.text) or self._is_case_or_group(each) for each in walk(node)
        )

    def _block(self, block: SyntaxNode, scope: _EnclosingScope) -> None:
        definitions = dict(scope.definitions)
        for statement in block.children:
            definitions.update(_defined_by(statement))
        scope = replace(scope, definitions=definitions)
        for statement in block.children:
            scope = scope.skipped(self._skips_for_all(statement, definitions))
        units_by_name: dict[str, list[TestUnit]] = {}
        for statement in block.children:
            start = len(self.found)
            self._visit(statement, scope)
            if statement.kind is NodeKind.LEAVE:
                scope = scope.skipped([skips.ALWAYS])
            if self._language == "python" and (name := _rebound_name(statement)):
                for shadowed in units_by_name.get(name, ()):
                    shadowed.is_shadowed = shadowed.is_test
                units_by_name[name] = self.found[start:]

    def _skips_for_all(self, statement: SyntaxNode, definitions: Definitions) -> list[Bypass]:
        """Return the skips that one statement applies to all the tests in its block."""
        if statement.has_decorator("go:build"):
            return skips.from_decorators(statement.decorators, definitions)
        if statement.kind is NodeKind.ASSIGN:
            return skips.from_assignment(statement, definitions)
        if statement.kind is NodeKind.FUNCTION and _runs_before_each(statement):
            return BodyAnalysis(self._language, definitions, statement.last).skips
        if statement.kind is NodeKind.CALL and _SET_UP.fullmatch(last_name(statement)):
            return BodyAnalysis(self._language, definitions, statement.last.last).skips
        if statement.kind in (NodeKind.CALL, NodeKind.IF, NodeKind.THROW, NodeKind.TRY) and not self._holds_units(
            statement
        ):
            return BodyAnalysis(self._language, definitions, SyntaxNode(NodeKind.BLOCK, "", (statement,))).skips
        return []

    def _class(self, node: SyntaxNode, scope: _EnclosingScope) -> None:
        scope = replace(
            scope,
            name=f"{scope.name} {node.text}".strip(),
            is_collected=self._language != "python" or self._is_collected_class(node),
            tables=(*scope.tables, *tables.from_decorators(node.decorators, scope.definitions)),
        )
        self._block(node.last, scope.skipped(skips.from_decorators(node.decorators, scope.definitions)))

    def _is_collected_class(self, node: SyntaxNode) -> bool:
        """Return whether Python's runners collect a class. A plain one needs a name such as `TestCart`."""
        if node.first.children or re.search("Mixin|Base", node.text) or node.text in names_in(self._root):
            return True
        has_constructor = any(member.text == "__init__" for member in node.last.children)
        needs_test_case = any(re.match("assert[A-Z]", name) for name in names_in(node.last))
        return "Test" in node.text and not has_constructor and (node.text.startswith("Test") or not needs_test_case)

    def _function(self, node: SyntaxNode, scope: _EnclosingScope) -> None:
        if self._has_cases and any(map(self._is_case_or_group, walk(node.last))):
            self._block(node.last, scope)
            return
        if self._language == "go" and node.text.startswith("Benchmark"):
            return
        is_test = self._is_test(node) and scope.is_collected
        if not is_test:
            scope = _EnclosingScope(scope.name, scope.definitions)
        unit = self._add(node, scope, is_test=is_test)
        if is_test:  # on a helper, Rust's `#[cfg(unix)]` skips nothing
            unit.skips += skips.from_decorators(node.decorators, scope.definitions)
        unit.tables += tables.from_decorators(node.decorators, scope.definitions)
        unit.tables += _provided_by(node, scope.definitions)
        for decorator in node.decorators:
            unit.checks += _expected_errors(decorator)
        if self._is_stub_method(unit):
            unit.checks.clear()

    def _is_stub_method(self, unit: TestUnit) -> bool:
        is_a_method = self._language == "python" and not unit.is_test and bool(unit.group)
        return is_a_method and not _HOLDS_HELPERS.search(f"{unit.group} {unit.name}")

    def _is_test(self, node: SyntaxNode) -> bool:
        if node.has_decorator("private") or node.has_decorator("fixture"):
            return False
        if self._language != "python" and any(
            _TEST_DECORATORS.fullmatch(last_name(decorator)) for decorator in node.decorators
        ):
            return True
        if self._language == "java" and node.first.first.children:  # JUnit 3 calls only methods without parameters
            return False
        return self._language in _TEST_NAMES and bool(re.match(_TEST_NAMES[self._language], node.text))

    def _is_case_or_group(self, node: SyntaxNode) -> bool:
        if not self._has_cases or node.kind is not NodeKind.CALL:
            return False
        links = _framework_links(chain(node))
        if not links or any(_HOOK.fullmatch(link.name) for link in links):
            return False
        return any(map(_declares, links)) or (links[-1].name == "todo" and len(links) == 2)

    def _case_or_group(self, node: SyntaxNode, scope: _EnclosingScope) -> None:
        declaration = _TestDeclaration.from_links(_framework_links(chain(node)))
        scope = replace(
            scope,
            tables=(*scope.tables, *declaration.row_tables(scope.definitions)),
            is_focused=scope.is_focused or declaration.is_focused(),
        )
        function = declaration.function
        if declaration.is_a_group():
            self._block(function.last, replace(scope, name=function.text).skipped(declaration.bypasses()))
            return
        unit = self._add(function, scope, is_test=True)
        unit.skips += declaration.bypasses()
        unit.checks += declaration.expected_errors()

    def _add(self, function: SyntaxNode, scope: _EnclosingScope, *, is_test: bool) -> TestUnit:
        definitions = dict(scope.definitions)
        parameters = names_in(function.first)
        for name in parameters:
            definitions.pop(name, None)
        is_checking = is_test or function.text.startswith(("assert", "expect", "check", "verify"))
        body = BodyAnalysis(self._language, definitions, function.last, throws_to_fail=is_checking)
        statements = list(filter(_does_something, function.last.children))
        names = Counter(names_in(*statements))
        constants = [definitions[name] for name in names if name in definitions]
        rows = [value for table in scope.tables for row in table for value in row.values]
        unit = TestUnit(
            self._path,
            function.text,
            is_test,
            group=scope.name,
            text=canonical_text(function.last),
            names=names,
            values=Counter(values_in(*statements, *function.decorators, *constants) + rows),
            variables=frozenset({*body.variables, *parameters}),
            checks=body.checks,
            skips=[*scope.skips, *body.skips],
            tables=[*scope.tables, *body.tables],
            loops=len(scope.tables) + body.loops + sum(map(tables.is_parametrizing, function.decorators)),
            is_focused=scope.is_focused,
            is_async=function.has_decorator("async"),
            is_empty=not statements or _is_a_bare_return(statements[0]),
        )
        self.found.append(unit)
        return unit


def _rebound_name(statement: SyntaxNode) -> str:
    """Return the name that a Python statement defines or deletes. `test_a = wrap(test_a)` keeps the test."""
    if statement.kind is NodeKind.FUNCTION:
        return statement.text
    if statement.kind is NodeKind.CLASS:
        return "" if statement.text in names_in(statement.first) else statement.text
    is_assignment = statement.kind is NodeKind.ASSIGN and statement.first.text not in names_in(statement.last)
    return statement.first.text if is_assignment and statement.first.kind is NodeKind.NAME else ""


def _does_something(statement: SyntaxNode) -> bool:
    return bool(statement.children) or statement.kind in (NodeKind.LEAVE, NodeKind.THROW)


def _is_a_bare_return(statement: SyntaxNode) -> bool:
    return statement.kind is NodeKind.LEAVE and not statement.children


def _provided_by(function: SyntaxNode, definitions: Definitions) -> list[tables.CaseTable]:
    """Return the table that a data provider returns."""
    last = function.last.last
    if _PROVIDER.search(function.text) and last.kind is NodeKind.LEAVE:
        return tables.from_value(last.first, definitions)
    return []


def _named_function(node: SyntaxNode) -> SyntaxNode | None:
    if node.kind is NodeKind.FUNCTION and node.text:
        return node
    if node.kind is NodeKind.ASSIGN and node.first.kind is NodeKind.NAME and node.last.kind is NodeKind.FUNCTION:
        return SyntaxNode(NodeKind.FUNCTION, node.first.text, node.last.children, node.last.decorators)
    return None


def _defined_by(statement: SyntaxNode) -> dict[str, SyntaxNode]:
    """Return the constants that a statement defines. Java, C# and PHP wrap the assignment in a declaration."""
    if statement.kind is NodeKind.ASSIGN and statement.first.kind is NodeKind.NAME:
        return {statement.first.text: statement.last}
    found = {}
    if statement.kind in (NodeKind.OTHER, NodeKind.LIST):
        for part in statement.children:
            found.update(_defined_by(part))
    return found


def _runs_before_each(function: SyntaxNode) -> bool:
    if _SET_UP.fullmatch(function.text):
        return True
    return any(
        "autouse" in keywords(decorator.children) or _SET_UP.fullmatch(last_name(decorator))
        for decorator in function.decorators
    )


def _framework_links(links: list[ChainLink]) -> list[ChainLink]:
    """Return the links from `it`, `test` or `describe` on, or none for any other call."""
    if len(links) > 1 and links[0].name in ("Deno", "t", "QUnit"):
        links = links[1:]
    if links and (_CASE.fullmatch(links[0].name) or _GROUP.fullmatch(links[0].name)):
        return links
    return []


def _declares(link: ChainLink) -> bool:
    """Return whether a link's arguments are a title and a body."""
    if len(link.arguments) < 2 or link.name in ("each", "for", "with", "throws"):
        return False
    if any(each.kind is NodeKind.FUNCTION for each in link.arguments[1:]):
        return True
    is_plain = link.name in ("it", "test", "skip", "only")
    return (
        is_plain
        and link.arguments[0].kind is NodeKind.STRING
        and link.arguments[1].kind in (NodeKind.CALL, NodeKind.NAME)
    )


def _callback(arguments: list[SyntaxNode]) -> SyntaxNode:
    """Return the function with a test's body, or one that calls whatever is passed in its place."""
    for argument in arguments:
        if argument.kind is NodeKind.FUNCTION:
            return argument
    calls = tuple(SyntaxNode(NodeKind.CALL, "", (each,)) if each.kind is NodeKind.NAME else each for each in arguments)
    return SyntaxNode(NodeKind.FUNCTION, "", (EMPTY_NODE, SyntaxNode(NodeKind.BLOCK, "", calls)))


def _expected_errors(decorator: SyntaxNode) -> list[Check]:
    """Return the check of Rust's `#[should_panic]` or JUnit 4's `@Test(expected = ...)`."""
    if last_name(decorator) == "should_panic":
        messages = [
            node for node in walk(decorator) if node.kind is NodeKind.STRING and not node.text.startswith("assertion")
        ]
        return [replace(CheckBuilder({}).expected_error(messages), matcher="should_panic")]
    if last_name(decorator) == "Test" and (expected := keywords(decorator.children).get("expected")):
        return [CheckBuilder({}).expected_error([expected])]
    return []
