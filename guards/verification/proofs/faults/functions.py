"""Finds a file's functions, and the ways to empty each. A function is emptied by a `return` at its very start."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ast_grep_py import SgNode

from guards.verification.proofs.faults.dialects import DIALECTS, Dialect
from guards.verification.proofs.faults.model import Edit, Function, Variant

_NESTED = frozenset(
    "lambda lambda_expression lambda_literal closure_expression func_literal anonymous_function arrow_function".split()
)
_NAMING = {"variable_declarator": "name", "pair": "key", "assignment_expression": "left"}
_NAMING |= {"field_definition": "property", "public_field_definition": "name"}
_VOID = re.compile(r"void|None|Unit|never|NoReturn|\(\)|Promise<void>")
_NOTHING_TO_EMPTY = re.compile(
    r"""(?:pass|\.\.\.|(?:return\b *)?(?:None|null|nil|undefined|[fF]alse|0|\[\]|\{\}|\(\)|""|'')?);?"""
    r"|(?:raise|throw)\b.*"
)
_CHECKS = re.compile(r"\b(?:assert\w*|raise|throw|exit|die|panic|expect|SystemExit)\b", re.IGNORECASE)
_LOOP = re.compile(r"\b(?:for|foreach|forEach|while)\b")
_ADDS_TO = re.compile(r"(\w+)(?:\.(?:append|add|Add|extend|insert|push|put|set|update)\(|\[[^\]\n]*\] *=(?!=))")


@dataclass(frozen=True)
class Definition:
    """A function in the syntax tree."""

    node: SgNode
    body: SgNode
    name: str
    language: str

    @property
    def _dialect(self) -> Dialect:
        return DIALECTS[self.language]

    @property
    def _statements(self) -> list[SgNode]:
        """Without comments and the docstring, which may hold tests."""
        found = [each for each in self.body.children() if each.is_named() and "comment" not in each.kind()]
        if self.language == "python" and found and found[0].children()[0].kind() == "string":
            return found[1:]
        return found

    @property
    def _has_braces(self) -> bool:
        return self.body.text().startswith("{") and self.body.kind() != "object"

    @property
    def _is_an_expression(self) -> bool:
        return self.language != "python" and not self._has_braces

    @property
    def is_trivial(self) -> bool:
        parts = [self.body] if self._is_an_expression else self._statements
        return bool(_NOTHING_TO_EMPTY.fullmatch("\n".join(each.text() for each in parts).removeprefix("=").strip()))

    @property
    def is_a_check(self) -> bool:
        """In a runner, it is what says yes or no. Of course the spec stays green without that."""
        if self.name.lower() == "main" or self.name.startswith(("test", "Test")):
            return True
        gives_the_exit_code = rf"(?i)exit(?:code *= *|\()(?:await )?{re.escape(self.name)}\("
        if re.search(gives_the_exit_code, self.node.get_root().root().text()):
            return True
        gives_findings = self._returns_a_value or self._yields or self._fills_a_collection
        return not gives_findings and bool(_CHECKS.search(self.body.text()))

    @property
    def _yields(self) -> bool:
        return any(each.kind().startswith("yield") for each in _own_nodes(self.body, self._dialect))

    @property
    def _fills_a_collection(self) -> bool:
        """In a loop, and one that it has not made itself."""
        text = self.body.text()
        own = set(re.findall(r"(\w+)(?:: *[\w.\[\]<>]+)? *:?=(?!=)", text))
        return bool(_LOOP.search(text)) and not own.issuperset(_ADDS_TO.findall(text))

    def as_function(self, path: str) -> Function:
        named = self.node.field("name") or self.node
        return Function(path, named.range().start.line + 1, self.name, self.node.range().start.index, self._opening())

    def _opening(self) -> tuple[Edit, ...]:
        start = self.body.range().start.index
        end = self.body.range().end.index
        if self._has_braces:
            return (Edit(start + 1, start + 1, " STATEMENT "),)
        if self.language == "python":
            return (self._python_opening(),)
        lead = len(self.body.text()) - len(self.body.text().lstrip("=>"))  # in Kotlin and C#, the sign is part of it
        way_out = "return " if self._returns_a_value else ""
        if self.language == "csharp":  # its semicolon stands after the body
            end = self.node.range().end.index
            return (Edit(start, start + lead, f"{{ STATEMENT {way_out}"), Edit(end, end, " }"))
        return (Edit(start, start + lead, f"{{ STATEMENT {way_out}("), Edit(end, end, ") }"))

    def _python_opening(self) -> Edit:
        first = self._statements[0].range().start
        before = self.node.text()[: first.index - self.node.range().start.index].rpartition("\n")[2]
        separator = "; " if before.strip() else "\n" + before
        return Edit(first.index, first.index, "STATEMENT" + separator)

    def emptyings(self, function: Function) -> tuple[Variant, ...]:
        dialect = self._dialect
        if not self._returns_a_value:
            return (Variant("does nothing", function.beginning_with(dialect.leave)),)
        return tuple(
            Variant(f"returns {value}", function.beginning_with(dialect.leave_with.replace("VALUE", value)))
            for value in self._empty_values()
        )

    def _empty_values(self) -> list[str]:
        dialect = self._dialect
        if self.language == "go":
            return [", ".join(f"*new({each})" for each in _go_results(self.node))]
        declared = self._declared_type
        for pattern, value in dialect.by_type:
            if declared and re.fullmatch(pattern, declared, re.DOTALL):
                return [value.replace("TYPE", declared)]
        hinted = [value for pattern, value in dialect.hinted if re.search(pattern, self.body.text())]
        return [*dialect.untyped, *hinted]

    @property
    def _declared_type(self) -> str:
        fields = [self.node.field(name) for name in ("return_type", "returns", "result", "type")]
        found = next(filter(None, fields), None) or _kotlin_result(self.node)
        return found.text().lstrip(": ").strip("\"'") if found else ""

    @property
    def _returns_a_value(self) -> bool:
        if self.language in ("python", "php") and self._yields:
            return False
        if declared := self._declared_type:
            return not _VOID.fullmatch(declared)
        if not self._dialect.untyped:
            return False
        returns = [each for each in _own_nodes(self.body, self._dialect) if each.kind() == "return_statement"]
        return self._is_an_expression or any(child.is_named() for each in returns for child in each.children())


def definitions(root: SgNode, language: str) -> Iterator[Definition]:
    """Those that have a name. A callback is part of the function that holds it."""
    for node in root.find_all(any=[{"kind": kind} for kind in DIALECTS[language].functions]):
        body = node.field("body") or _child(node, "function_body")
        name = _name(node)
        if body and name and name != "constructor" and not _is_out_of_reach(node, body, language):
            yield Definition(node, body, name, language)


def _name(node: SgNode) -> str:
    named = node.field("name") or _child(node, "simple_identifier")
    parent = node.parent()
    if named is None and parent:
        if parent.kind() == "export_statement":
            return "default"
        if parent.kind() in _NAMING:
            named = parent.field(_NAMING[parent.kind()])
    return named.text() if named else ""


def _is_out_of_reach(node: SgNode, body: SgNode, language: str) -> bool:
    """Rust's `const fn` can leave no mark. Kotlin's `fun f() = ...` has a type that only the compiler knows."""
    if language == "rust":
        return bool(re.match(r"(?:pub\S* +)?const ", node.text()))
    return language == "kotlin" and body.text().startswith("=") and _kotlin_result(node) is None


def is_rust_test(node: SgNode) -> bool:
    for each in [node, *node.ancestors()]:
        before = each.prev()
        while before and before.kind() == "attribute_item":
            if re.search(r"\btest\b", before.text()):
                return True
            before = before.prev()
    return False


def _child(node: SgNode, kind: str) -> SgNode | None:
    return next((each for each in node.children() if each.kind() == kind), None)


def _kotlin_result(node: SgNode) -> SgNode | None:
    parameters = _child(node, "function_value_parameters")
    following = parameters.next_all() if parameters else []
    return next((each for each in following if each.kind().endswith("_type")), None)


def _go_results(node: SgNode) -> list[str]:
    result = node.field("result")
    if result is None or result.kind() != "parameter_list":
        return [result.text()] if result else []
    found = []
    for declaration in result.children():
        if declared := declaration.field("type"):
            found += [declared.text()] * max(1, len(declaration.field_children("name")))
    return found


def _own_nodes(body: SgNode, dialect: Dialect) -> Iterator[SgNode]:
    """Without what stands in the functions inside it."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        yield node
        if node.kind() not in _NESTED and node.kind() not in dialect.functions:
            waiting += node.children()
