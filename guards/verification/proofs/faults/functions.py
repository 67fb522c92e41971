"""Finds a file's functions, and the `return` statements that empty each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode

from guards.verification.proofs.faults import syntax
from guards.verification.proofs.faults.dialects import DIALECTS
from guards.verification.proofs.faults.model import TextEdit

_NAMING = {"variable_declarator": "name", "pair": "key", "assignment_expression": "left"}
_NAMING |= {"field_definition": "property", "public_field_definition": "name"}
_VOID = re.compile(r"void|None|Unit|never|NoReturn|\(\)|Promise<void>")
_BOOLEAN_TYPE = re.compile(r"(?i)(?:Promise<)?bool(?:ean)?>?|\w+ is .*")
_BOOLEAN_EXPRESSION = re.compile(
    r"(?:[tT]rue|[fF]alse)$|not |!|(?:all|any|bool|isinstance)\(|.*\.(?:every|some|test)\("
)
_PREDICATE_NAME = re.compile(r"_?(?:is|has|can)(?:_|[A-Z])|valid")
_ALREADY_EMPTY = re.compile(
    r"""(?:pass|\.\.\.|(?:return\b *)?"""
    r"""(?:None|null|nil|undefined|[fF]alse|0(?:\.0)?|\[\]|\{\}|(?:set)?\(\)|b?""|b?'')?);?"""
    r"|(?:raise|throw)\b.*"
)
_ADDS_TO = re.compile(r"(\w+)(?:\.(?:append|add|Add|extend|insert|push|put|set|update)\(|\[[^\]\n]*\] *=(?!=))")


@dataclass(frozen=True)
class FunctionNode:
    """A named function in the syntax tree."""

    node: SgNode
    body: SgNode
    name: str
    language: str

    @property
    def line(self) -> int:
        return syntax.line_of(self.node.field("name") or self.node)

    @cached_property
    def nodes(self) -> list[SgNode]:
        """All nodes of the body, with those of callbacks and inner functions."""
        return list(syntax.descendants(self.body))

    @cached_property
    def _own_nodes(self) -> list[SgNode]:
        found = []
        waiting = [self.body]
        while waiting:
            found.append(waiting.pop())
            if found[-1].kind() not in syntax.FUNCTIONS:
                waiting += found[-1].children()
        return found

    @property
    def parameters(self) -> list[str]:
        declared = self.node.field("parameters") or self.node.field("parameter")
        kinds = ("identifier", "shorthand_property_identifier_pattern", "name")
        return [each.text() for each in syntax.descendants(declared) if each.kind() in kinds] if declared else []

    @property
    def results(self) -> list[SgNode]:
        """The expressions that it returns."""
        if self._is_an_expression:
            return [self.body]
        returns = [each for each in self._own_nodes if each.kind() == "return_statement"]
        return [value for each in returns for value in syntax.named_children(each)]

    @property
    def yields(self) -> bool:
        return any(each.kind().startswith("yield") for each in self._own_nodes)

    @property
    def adds_to_a_collection(self) -> bool:
        """Whether it adds to a collection that it has not made itself."""
        text = self.body.text()
        own = set(re.findall(r"(\w+)(?:: *[\w.\[\]<>]+)? *:?=(?!=)", text))
        return not own.issuperset(_ADDS_TO.findall(text))

    @property
    def fills_a_collection(self) -> bool:
        return self.adds_to_a_collection and bool(re.search(r"\b(?:for|foreach|forEach|while)\b", self.body.text()))

    @property
    def returns_a_value(self) -> bool:
        if self.language in ("python", "php") and self.yields:
            return False
        if declared := self._declared_type:
            return not _VOID.fullmatch(declared)
        return bool(DIALECTS[self.language].untyped and self.results)

    @property
    def _is_an_expression(self) -> bool:
        has_braces = self.body.text().startswith("{") and self.body.kind() != "object"
        return self.language != "python" and not has_braces

    @property
    def _declared_type(self) -> str:
        fields = [self.node.field(name) for name in ("return_type", "returns", "result", "type")]
        found = next(filter(None, fields), None) or _kotlin_result(self.node)
        return found.text().lstrip(": ").strip("\"'") if found else ""

    @property
    def _is_predicate(self) -> bool:
        if self._declared_type:
            return bool(_BOOLEAN_TYPE.fullmatch(self._declared_type))
        return bool(_PREDICATE_NAME.match(self.name)) or all(map(_is_boolean, self.results))

    @property
    def opening(self) -> tuple[TextEdit, ...]:
        """The edits that insert a statement at its start, in place of STATEMENT."""
        if not self._is_an_expression:
            return block_opening(self.body, self.language)
        start = self.body.range().start.index
        end = self.body.range().end.index
        lead = len(self.body.text()) - len(self.body.text().lstrip("=>"))  # in Kotlin and C#, the sign is part of it
        keyword = "return " if self.returns_a_value else ""
        if self.language == "csharp":  # its semicolon stands after the body
            end = self.node.range().end.index
            return (TextEdit(start, start + lead, f"{{ STATEMENT {keyword}"), TextEdit(end, end, " }"))
        return (TextEdit(start, start + lead, f"{{ STATEMENT {keyword}("), TextEdit(end, end, ") }"))

    @cached_property
    def _code(self) -> str:
        parts = [self.body] if self._is_an_expression else _statements(self.body, self.language)
        return "\n".join(each.text() for each in parts).removeprefix("=").strip()

    @property
    def is_already_empty(self) -> bool:
        """Whether it only raises, or only returns an empty value."""
        return bool(_ALREADY_EMPTY.fullmatch(self._code))

    def early_returns(self) -> dict[str, str]:
        """Return each statement that empties the function, by its description, unless it would change nothing."""
        dialect = DIALECTS[self.language]
        if not self.returns_a_value:
            return {"does nothing": dialect.leave}
        values = [
            value for value in self._constant_results() if self._code.removeprefix("return ").rstrip(";") != value
        ]
        return {f"returns {value}": dialect.leave_with.replace("VALUE", value) for value in values}

    def _constant_results(self) -> list[str]:
        dialect = DIALECTS[self.language]
        if self._is_predicate:
            return [dialect.false, dialect.true]
        if self.language == "go":
            return [", ".join(f"*new({each})" for each in _go_results(self.node))]
        declared = self._declared_type
        for pattern, value in dialect.by_type:
            if declared and re.fullmatch(pattern, declared, re.DOTALL):
                return [value.replace("TYPE", declared)]
        hinted = [value for pattern, value in dialect.hinted if re.search(pattern, self.body.text())]
        return [*dialect.untyped, *hinted]


def _is_boolean(expression: SgNode) -> bool:
    signs = {each.text() for each in expression.children() if not each.is_named()}
    if signs & {"and", "or", "&&", "||", "("}:
        return any(map(_is_boolean, syntax.named_children(expression))) and expression.kind() != "tuple"
    compares = bool(signs & {"==", "===", "!=", "!==", "<", "<=", ">", ">=", "in", "not in", "is", "is not"})
    return compares or bool(_BOOLEAN_EXPRESSION.match(expression.text()))


def find_all(root: SgNode, language: str) -> Iterator[FunctionNode]:
    """Yield the functions that have a name. A callback is part of the function that contains it."""
    for node in root.find_all(any=[{"kind": kind} for kind in DIALECTS[language].functions]):
        body = node.field("body") or _child(node, "function_body")
        name = _name(node)
        is_test = any(map(is_rust_test, (node, *node.ancestors())))
        if body and name and name != "constructor" and not is_test and not _is_out_of_reach(node, body, language):
            yield FunctionNode(node, body, name, language)


def block_opening(block: SgNode, language: str) -> tuple[TextEdit, ...]:
    """Return the edits that insert a statement at the start of a block, or none if it has no braces."""
    start = block.range().start.index
    if language != "python":
        return (TextEdit(start + 1, start + 1, " STATEMENT "),) if block.text().startswith("{") else ()
    statements, owner = _statements(block, language), block.parent()
    if not statements or owner is None:
        return ()
    first = statements[0].range().start.index
    indent = owner.text()[: first - owner.range().start.index].rpartition("\n")[2]
    return (TextEdit(first, first, "STATEMENT" + ("; " if indent.strip() else "\n" + indent)),)


def _statements(block: SgNode, language: str) -> list[SgNode]:
    """Return a block's statements without its docstring, which may contain tests."""
    found = syntax.named_children(block)
    has_docstring = language == "python" and found and found[0].children()[0].kind() == "string"
    return found[1:] if has_docstring else found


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
    """Whether a function cannot be emptied.

    Rust's `const fn` can leave no mark, and only the compiler knows the type of Kotlin's `fun f() = ...`.
    """
    if language == "rust":
        return bool(re.match(r"(?:pub\S* +)?const ", node.text()))
    return language == "kotlin" and body.text().startswith("=") and _kotlin_result(node) is None


def is_rust_test(node: SgNode) -> bool:
    """Whether a function or module has an attribute such as `#[test]` or `#[cfg(test)]`."""
    before = node.prev() if node.kind() in ("function_item", "mod_item") else None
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
