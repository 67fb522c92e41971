"""The faults that one source file can have."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

from ast_grep_py import SgNode, SgRoot

from guards.verification.proofs.faults import functions
from guards.verification.proofs.faults.dialects import DIALECTS, GO_IMPORT
from guards.verification.proofs.faults.model import Edit, Fault, Function, Kind, Variant, edited

_IFS = frozenset("if_statement if_expression elif_clause else_if_clause".split())
_COMPARISONS = frozenset("comparison_operator binary_expression comparison_expression equality_expression".split())
_OTHER_OPERATOR = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "===": "!==", "!==": "==="}
_OTHER_OPERATOR |= {"is": "is not", "is not": "is", "in": "not in", "not in": "in"}
_IS_MAIN = re.compile(r"__name__|require\.main|import\.meta|TYPE_CHECKING")
_LONGEST_QUOTE = 60


class Source:
    """`is_runner`: the file is also the spec's runner, so its own checks are left alone."""

    def __init__(self, path: str, data: bytes, language: str, is_runner: bool = False) -> None:
        self.path = path
        self.language = language
        self.dialect = DIALECTS[language]
        self.functions: list[Function] = []
        self.faults: list[Fault] = []
        self._text = data.decode(errors="surrogateescape")  # a stray byte goes back as it came
        self._root = SgRoot(re.sub("[\ud800-\udfff]", "_", self._text), language).root()
        self._by_start: dict[int, Function | None] = {}  # None for one that is left alone
        self._is_runner = is_runner
        for definition in functions.definitions(self._root, language):
            self._add_function(definition)
        for node in _walk(self._root):
            self._add_faults_in(node)

    def with_edits(self, edits: Iterable[Edit]) -> bytes:
        return edited(self._text, edits).encode(errors="surrogateescape")

    def with_marks(self, paths: Mapping[Function, str]) -> bytes:
        """Each function makes its path when it runs."""
        edits: list[Edit] = []
        for function in self.functions:
            edits += function.beginning_with(self.dialect.mark.replace("PATH", f'"{paths[function]}"'))
        if self.language == "go" and edits and (package := self._root.find(kind="package_clause")):
            edits.append(Edit(package.range().end.index, package.range().end.index, GO_IMPORT))
        return self.with_edits(edits)

    def _add_function(self, definition: functions.Definition) -> None:
        is_test = self.language == "rust" and functions.is_rust_test(definition.node)
        if is_test or definition.is_trivial or (self._is_runner and definition.is_a_check):
            self._by_start[definition.node.range().start.index] = None
            return
        function = definition.as_function(self.path)
        self._by_start[function.start] = function
        self.functions.append(function)
        if variants := definition.emptyings(function):
            self.faults.append(Fault(Kind.EMPTIED, self.path, function.line, function, variants))

    def _add_faults_in(self, node: SgNode) -> None:
        if node.kind() in _IFS and (condition := _condition(node)):
            text = self._text_of(condition)
            self._add(Kind.NEGATED, condition, self.dialect.negation.format(text), f"{_quote(text)} is negated")
            self._add(Kind.BRANCH, condition, self.dialect.never.format(text), f"the branch for {_quote(text)} is gone")
        elif node.kind() in _COMPARISONS:
            for operator in node.children():
                if not operator.is_named() and (other := self._other_operator(operator.text())):
                    change = f"`{operator.text()}` becomes `{other}` in {_quote(node.text())}"
                    self._add(Kind.COMPARISON, operator, other, change)

    def _other_operator(self, operator: str) -> str:
        is_known = self.language == "python" or not operator[0].isalpha()
        return _OTHER_OPERATOR.get(operator, "") if is_known else ""

    def _add(self, kind: Kind, node: SgNode, text: str, change: str) -> None:
        around = [each for each in node.ancestors() if each.kind() in self.dialect.functions]
        starts = [each.range().start.index for each in around if each.range().start.index in self._by_start]
        function = self._by_start[starts[0]] if starts else None
        if function is None and (starts or self._is_runner):
            return
        place = node.range()
        variant = Variant(change, (Edit(place.start.index, place.end.index, text),))
        self.faults.append(Fault(kind, self.path, place.start.line + 1, function, (variant,)))

    def _text_of(self, node: SgNode) -> str:
        return self._text[node.range().start.index : node.range().end.index]


def _walk(root: SgNode) -> Iterator[SgNode]:
    """Without what only decides whether the file runs as a program."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        condition = _condition(node) if node.kind() in _IFS else None
        if not (condition and _IS_MAIN.search(condition.text())):
            yield node
            waiting += reversed(node.children())


def _condition(node: SgNode) -> SgNode | None:
    """Without the brackets that the language demands. Rust's `if let` binds names, and cannot be negated."""
    condition = node.field("condition") or _first_named(node)
    if condition and condition.kind() == "parenthesized_expression":
        return _first_named(condition)
    return None if condition is None or condition.kind().startswith("let_") else condition


def _first_named(node: SgNode) -> SgNode | None:
    return next((each for each in node.children() if each.is_named() and "comment" not in each.kind()), None)


def _quote(code: str) -> str:
    text = " ".join(code.split())
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[: _LONGEST_QUOTE - 3]}...`"
