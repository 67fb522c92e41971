"""Finds the tests and the helpers in a file."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from guards.weakening import skips, tables
from guards.weakening.bodies import Body
from guards.weakening.claims import Claims
from guards.weakening.languages import JAVASCRIPT_FAMILY
from guards.weakening.model import WHOLE_FILE, Check, Gate, Unit
from guards.weakening.tree import (
    NOTHING,
    Definitions,
    Kind,
    Link,
    Node,
    chain,
    keywords,
    last_name,
    names_in,
    spelling,
    values_in,
    walk,
)

_TEST_NAMES = {"python": "test", "php": "test", "java": "test", "go": r"(?:Test|Fuzz)(?![a-z]|Main$)"}
_TEST_MARKS = re.compile(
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
class _Scope:
    """What a test takes over from the file, the classes and the groups round it."""

    name: str = ""
    definitions: Definitions = field(default_factory=dict)
    skips: tuple[Gate, ...] = ()
    tables: tuple[tables.Table, ...] = ()
    is_collected: bool = True
    is_focused: bool = False

    def skipped(self, gates: list[Gate]) -> _Scope:
        owner = f"`{self.name}`" if self.name else WHOLE_FILE
        return replace(self, skips=(*self.skips, *(replace(gate, owner=owner) for gate in gates)))


@dataclass(frozen=True)
class _Declaration:
    """A call such as `it.skip("title", {options}, () => {...})`, which declares a test or a group."""

    links: list[Link]
    options: dict[str, Node]
    function: Node  # its body, under its title

    @classmethod
    def of(cls, links: list[Link]) -> _Declaration:
        declaring = next(filter(_declares, links), links[-1])
        title, *rest = declaring.arguments or [NOTHING]
        name = title.text if title.kind is Kind.STRING else " ".join(names_in(title)[:3])
        options = keywords(entry for each in rest if each.kind is Kind.LIST for entry in each.children)
        return cls(links, options, replace(_callback(rest), text=name))

    def is_a_group(self) -> bool:
        return any(_GROUP.fullmatch(link.name) for link in self.links)

    def is_focused(self) -> bool:
        return "only" in self.options or any(link.name in _FOCUS for link in self.links)

    def gates(self) -> list[Gate]:
        found = [gate for link in self.links for gate in skips.of_link(link)]
        for key in ("skip", "todo"):
            if key in self.options:
                found += skips.when(self.options[key])
        return found

    def row_tables(self, definitions: Definitions) -> list[tables.Table]:
        return [table for link in self.links for table in tables.of_link(link, definitions)]

    def expected_errors(self) -> list[Check]:
        """Pest's `->throws(...)`."""
        return [Claims({}).of_error(link.arguments) for link in self.links if link.name == "throws"]


def units(path: str, language: str, root: Node) -> list[Unit]:
    return _Reader(path, language, root).units


class _Reader:
    def __init__(self, path: str, language: str, root: Node) -> None:
        self.units: list[Unit] = []
        self._path = path
        self._language = language
        self._root = root
        self._has_cases = language in (*JAVASCRIPT_FAMILY, "php")
        self._outside: list[Node] = []
        self._visit(root, _Scope())
        outside = Node(Kind.FUNCTION, WHOLE_FILE, (NOTHING, Node(Kind.BLOCK, "", tuple(self._outside))))
        self._add(outside, _Scope(), is_test=False).skips.clear()

    def _visit(self, node: Node, scope: _Scope) -> None:
        if node.kind is Kind.BLOCK:
            self._block(node, scope)
        elif node.kind is Kind.CLASS:
            self._class(node, scope)
        elif function := _named_function(node):
            self._function(function, scope)
        elif self._is_case_or_group(node):
            self._case_or_group(node, scope)
        elif self._holds_units(node):
            self._descend(node, scope)
        else:
            self._outside.append(node)

    def _descend(self, node: Node, scope: _Scope) -> None:
        if node.kind is Kind.IF:
            condition, yes, no = node.children
            self._visit(yes, scope.skipped(skips.when(condition, holds=False)))
            self._visit(no, scope.skipped(skips.when(condition)))
            return
        over = node.first if node.kind is Kind.LOOP else NOTHING
        if last_name(node) == "forEach":
            over = node.first.first
        scope = replace(scope, tables=(*scope.tables, *tables.of_value(over, scope.definitions)))
        for child in node.children:
            self._visit(child, scope)

    def _holds_units(self, node: Node) -> bool:
        if self._has_cases and self._language != "php":
            return any(_named_function(each) or self._is_case_or_group(each) for each in walk(node))
        return any((each.kind is Kind.FUNCTION and each.text) or self._is_case_or_group(each) for each in walk(node))

    def _block(self, block: Node, scope: _Scope) -> None:
        definitions = dict(scope.definitions)
        for statement in block.children:
            definitions.update(_defined_by(statement))
        scope = replace(scope, definitions=definitions)
        for statement in block.children:
            scope = scope.skipped(self._skips_for_all(statement, definitions))
        for statement in block.children:
            self._visit(statement, scope)
            if statement.kind is Kind.LEAVE:
                scope = scope.skipped([skips.ALWAYS])
        if self._language == "python":
            self._drop_shadowed(scope.name)

    def _drop_shadowed(self, group: str) -> None:
        """A second `def` of a name replaces the first."""
        latest = {unit.name: unit for unit in self.units if unit.group == group and not unit.skips}
        for unit in self.units:
            if unit.group == group and not unit.skips and latest[unit.name] is not unit:
                unit.is_test = False

    def _skips_for_all(self, statement: Node, definitions: Definitions) -> list[Gate]:
        """The skips with which one statement covers all the tests beside it."""
        if statement.has_mark("go:build"):
            return skips.of_marks(statement.marks, definitions)
        if statement.kind is Kind.ASSIGN:
            return skips.of_assignment(statement, definitions)
        if statement.kind is Kind.FUNCTION and _runs_before_each(statement):
            return Body(self._language, definitions, statement.last).skips
        if statement.kind is Kind.CALL and _SET_UP.fullmatch(last_name(statement)):
            return Body(self._language, definitions, statement.last.last).skips
        if statement.kind in (Kind.CALL, Kind.IF, Kind.THROW) and not self._holds_units(statement):
            return Body(self._language, definitions, Node(Kind.BLOCK, "", (statement,))).skips
        return []

    def _class(self, node: Node, scope: _Scope) -> None:
        scope = replace(
            scope,
            name=f"{scope.name} {node.text}".strip(),
            is_collected=self._language != "python" or self._is_searched(node),
            tables=(*scope.tables, *tables.of_marks(node.marks, scope.definitions)),
        )
        self._block(node.last, scope.skipped(skips.of_marks(node.marks, scope.definitions)))

    def _is_searched(self, node: Node) -> bool:
        """Python's runners pass over a plain class, unless another inherits from it."""
        return bool(node.first.children or re.search("Test|Mixin|Base", node.text) or node.text in names_in(self._root))

    def _function(self, node: Node, scope: _Scope) -> None:
        if self._has_cases and any(map(self._is_case_or_group, walk(node.last))):
            self._block(node.last, scope)
            return
        if self._language == "go" and node.text.startswith("Benchmark"):
            return
        is_test = self._is_test(node) and scope.is_collected
        if not is_test:
            scope = _Scope(scope.name, scope.definitions)
        unit = self._add(node, scope, is_test=is_test)
        unit.skips += skips.of_marks(node.marks, scope.definitions)
        unit.tables += tables.of_marks(node.marks, scope.definitions) + _provided_by(node, scope.definitions)
        for mark in node.marks:
            unit.checks += _expected_errors(mark)
        if self._belongs_to_a_stand_in(unit):
            unit.checks.clear()

    def _belongs_to_a_stand_in(self, unit: Unit) -> bool:
        is_a_method = self._language == "python" and not unit.is_test and bool(unit.group)
        return is_a_method and not _HOLDS_HELPERS.search(f"{unit.group} {unit.name}")

    def _is_test(self, node: Node) -> bool:
        if node.has_mark("private") or node.has_mark("fixture"):
            return False
        if self._language != "python" and any(_TEST_MARKS.fullmatch(last_name(mark)) for mark in node.marks):
            return True
        if self._language == "java" and node.first.first.children:  # JUnit 3 calls only methods without parameters
            return False
        return self._language in _TEST_NAMES and bool(re.match(_TEST_NAMES[self._language], node.text))

    def _is_case_or_group(self, node: Node) -> bool:
        if not self._has_cases or node.kind is not Kind.CALL:
            return False
        links = _from_the_framework(chain(node))
        if not links or any(_HOOK.fullmatch(link.name) for link in links):
            return False
        return any(map(_declares, links)) or (links[-1].name == "todo" and len(links) == 2)

    def _case_or_group(self, node: Node, scope: _Scope) -> None:
        declaration = _Declaration.of(_from_the_framework(chain(node)))
        scope = replace(
            scope,
            tables=(*scope.tables, *declaration.row_tables(scope.definitions)),
            is_focused=scope.is_focused or declaration.is_focused(),
        )
        function = declaration.function
        if declaration.is_a_group():
            self._block(function.last, replace(scope, name=function.text).skipped(declaration.gates()))
            return
        unit = self._add(function, scope, is_test=True)
        unit.skips += declaration.gates()
        unit.checks += declaration.expected_errors()

    def _add(self, function: Node, scope: _Scope, *, is_test: bool) -> Unit:
        definitions = dict(scope.definitions)
        parameters = names_in(function.first)
        for name in parameters:
            definitions.pop(name, None)
        is_checking = is_test or function.text.startswith(("assert", "expect", "check", "verify"))
        body = Body(self._language, definitions, function.last, throws_to_fail=is_checking)
        statements = list(filter(_does_something, function.last.children))
        names = Counter(names_in(*statements))
        constants = [definitions[name] for name in names if name in definitions]
        rows = [value for table in scope.tables for row in table for value in row.values]
        unit = Unit(
            self._path,
            function.text,
            is_test,
            group=scope.name,
            text=spelling(function.last),
            names=names,
            values=Counter(values_in(*statements, *function.marks, *constants) + rows),
            variables=frozenset({*body.variables, *parameters}),
            checks=body.checks,
            skips=[*scope.skips, *body.skips],
            tables=[*scope.tables, *body.tables],
            loops=len(scope.tables) + body.loops + sum(map(tables.repeats, function.marks)),
            is_focused=scope.is_focused,
            is_async=function.has_mark("async"),
            is_empty=not statements or _is_a_bare_return(statements[0]),
        )
        self.units.append(unit)
        return unit


def _does_something(statement: Node) -> bool:
    return bool(statement.children) or statement.kind in (Kind.LEAVE, Kind.THROW)


def _is_a_bare_return(statement: Node) -> bool:
    return statement.kind is Kind.LEAVE and not statement.children


def _provided_by(function: Node, definitions: Definitions) -> list[tables.Table]:
    """The table that a data provider returns."""
    last = function.last.last
    if _PROVIDER.search(function.text) and last.kind is Kind.LEAVE:
        return tables.of_value(last.first, definitions)
    return []


def _named_function(node: Node) -> Node | None:
    if node.kind is Kind.FUNCTION and node.text:
        return node
    if node.kind is Kind.ASSIGN and node.first.kind is Kind.NAME and node.last.kind is Kind.FUNCTION:
        return Node(Kind.FUNCTION, node.first.text, node.last.children, node.last.marks)
    return None


def _defined_by(statement: Node) -> dict[str, Node]:
    """Java, C# and PHP wrap the assignment of a constant in a declaration."""
    if statement.kind is Kind.ASSIGN and statement.first.kind is Kind.NAME:
        return {statement.first.text: statement.last}
    found = {}
    if statement.kind in (Kind.OTHER, Kind.LIST):
        for part in statement.children:
            found.update(_defined_by(part))
    return found


def _runs_before_each(function: Node) -> bool:
    if _SET_UP.fullmatch(function.text):
        return True
    return any("autouse" in keywords(mark.children) or _SET_UP.fullmatch(last_name(mark)) for mark in function.marks)


def _from_the_framework(links: list[Link]) -> list[Link]:
    """The steps from `it`, `test` or `describe` on; none for any other call."""
    if len(links) > 1 and links[0].name in ("Deno", "t", "QUnit"):
        links = links[1:]
    if links and (_CASE.fullmatch(links[0].name) or _GROUP.fullmatch(links[0].name)):
        return links
    return []


def _declares(link: Link) -> bool:
    """Whether the arguments are a title and a body."""
    if len(link.arguments) < 2 or link.name in ("each", "for", "with", "throws"):
        return False
    if any(each.kind is Kind.FUNCTION for each in link.arguments[1:]):
        return True
    is_plain = link.name in ("it", "test", "skip", "only")
    return is_plain and link.arguments[0].kind is Kind.STRING and link.arguments[1].kind in (Kind.CALL, Kind.NAME)


def _callback(arguments: list[Node]) -> Node:
    """The function that holds a test's body, or one that calls whatever is passed in its place."""
    for argument in arguments:
        if argument.kind is Kind.FUNCTION:
            return argument
    calls = tuple(Node(Kind.CALL, "", (each,)) if each.kind is Kind.NAME else each for each in arguments)
    return Node(Kind.FUNCTION, "", (NOTHING, Node(Kind.BLOCK, "", calls)))


def _expected_errors(mark: Node) -> list[Check]:
    """Rust's `#[should_panic]` and JUnit 4's `@Test(expected = ...)`."""
    if last_name(mark) == "should_panic":
        messages = [node for node in walk(mark) if node.kind is Kind.STRING and not node.text.startswith("assertion")]
        return [replace(Claims({}).of_error(messages), matcher="should_panic")]
    if last_name(mark) == "Test" and (expected := keywords(mark.children).get("expected")):
        return [Claims({}).of_error([expected])]
    return []
