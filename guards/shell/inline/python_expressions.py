"""Evaluates the expressions of a Python script, with one method for each kind of node."""

from __future__ import annotations

import ast
import os
from typing import Any

from guards.shell.effects import UNKNOWN
from guards.shell.inline import python_calls as calls
from guards.shell.inline import python_values as pure
from guards.shell.inline.python_values import External, PathValue, is_known, text_of, truth
from guards.shell.state import Shell

PLACEHOLDER = "_guards_unknown_"  # stands in the source for a part that the shell could not work out


class PythonEvaluator:
    def __init__(self, shell: Shell, arguments: list[str]) -> None:
        self.shell = shell
        self.steps = 50_000
        self.values: dict[str, Any] = {"sys.argv": ["-c", *arguments], "__name__": "__main__"}
        self.pending_jump = ""  # exit, return, break or continue

    def enter(self, function: Any, values: list[Any], named: dict[str, Any]) -> Any:
        """Call a function or a lambda of the script."""
        raise NotImplementedError

    def execute(self, code: str) -> None:
        raise NotImplementedError

    def bind(self, target: ast.AST | None, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.values[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            fits = isinstance(value, list) and len(value) == len(target.elts)
            for at, each in enumerate(target.elts):
                self.bind(each, value[at] if fits else UNKNOWN)
        elif isinstance(target, ast.Subscript | ast.Starred):
            self.bind(target.value, UNKNOWN)

    def value(self, node: ast.AST | None) -> Any:
        self.steps -= 1
        if node is None or self.steps < 0:
            return UNKNOWN
        if reader := getattr(self, "_" + type(node).__name__.lower(), None):
            return reader(node)
        for child in ast.iter_child_nodes(node):  # for the calls in it
            self.value(child)
        return UNKNOWN

    def _constant(self, node: ast.Constant) -> Any:
        value = os.fsdecode(node.value) if isinstance(node.value, bytes) else node.value
        return value.replace(UNKNOWN, "").replace(PLACEHOLDER, UNKNOWN) if isinstance(value, str) else value

    def _name(self, node: ast.Name) -> Any:
        return self.values.get(node.id, External(node.id))

    def _lambda(self, node: ast.Lambda) -> Any:
        return node

    def _await(self, node: ast.Await) -> Any:
        return self.value(node.value)

    def _formattedvalue(self, node: ast.FormattedValue) -> Any:
        value = self.value(node.value)
        return value if node.conversion == -1 and not node.format_spec else UNKNOWN

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        self.bind(node.target, value := self.value(node.value))
        return value

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> Any:
        return [self.value(each) for each in node.elts]

    _tuple = _set = _list

    def _dict(self, node: ast.Dict) -> Any:
        return {text_of(self.value(key)): self.value(each) for key, each in zip(node.keys, node.values, strict=True)}

    def _joinedstr(self, node: ast.JoinedStr) -> Any:
        return "".join(text_of(self.value(each)) for each in node.values)

    def _binop(self, node: ast.BinOp) -> Any:
        return binary_operation(node.op, self.value(node.left), self.value(node.right))

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        value = self.value(node.operand)
        if isinstance(node.op, ast.Not):
            return UNKNOWN if truth(value) is None else not value
        return -value if isinstance(node.op, ast.USub) and isinstance(value, int) else UNKNOWN

    def _boolop(self, node: ast.BoolOp) -> Any:
        is_sure = True
        value = UNKNOWN
        for each in node.values:
            if truth(value := self.value(each)) is isinstance(node.op, ast.Or):
                return value if is_sure else bool(value)
            is_sure &= truth(value) is not None
        return value if is_sure else UNKNOWN

    def _ifexp(self, node: ast.IfExp) -> Any:
        holds = truth(self.value(node.test))
        return UNKNOWN if holds is None else self.value(node.body if holds else node.orelse)

    def _compare(self, node: ast.Compare) -> Any:
        left, right, *more = [self.value(each) for each in (node.left, *node.comparators)]
        sign = node.ops[0]
        if more or not is_known(left) or not is_known(right):
            return UNKNOWN
        if isinstance(sign, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
            return (left == right) == isinstance(sign, ast.Eq | ast.Is)
        if isinstance(sign, ast.In | ast.NotIn) and isinstance(left, str) and isinstance(right, str | list | dict):
            return (left in right) == isinstance(sign, ast.In)
        return UNKNOWN

    def _subscript(self, node: ast.Subscript) -> Any:
        owner = self.value(node.value)
        key = self.value(node.slice)
        if isinstance(owner, External) and owner.name == "os.environ":
            return self.shell.value(text_of(key)) or UNKNOWN
        if isinstance(owner, dict):
            return owner.get(text_of(key), UNKNOWN) if is_known(key) else UNKNOWN
        return _item_of(owner, key)

    def _slice(self, node: ast.Slice) -> Any:
        ends = [each and self.value(each) for each in (node.lower, node.upper)]
        return slice(*ends) if not node.step and all(isinstance(each, int | None) for each in ends) else UNKNOWN

    def _attribute(self, node: ast.Attribute) -> Any:
        found = pure.attribute_value(self.value(node.value), node.attr)
        return self.values.get(found.name, found) if isinstance(found, External) else found

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp) -> Any:
        outer = dict(self.values)
        items = None
        if len(node.generators) == 1:
            items = pure.items_of(self.shell, self.value(node.generators[0].iter))
        found = []
        if items is None:
            self._comprehension_item(node, UNKNOWN)  # for the calls in it
        for item in (items or [])[: max(0, self.steps)]:
            found += self._comprehension_item(node, item)
        self.values = outer
        return UNKNOWN if items is None else found

    def _comprehension_item(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp, item: Any) -> list[Any]:
        """Return what one item adds to a comprehension."""
        loop = node.generators[0]
        self.bind(loop.target, item)
        tests = [truth(self.value(each)) for each in loop.ifs]
        if None in tests or item is UNKNOWN:
            for each in node.generators:
                self.bind(each.target, UNKNOWN)
        return [] if False in tests else [self.value(node.elt)]

    _generatorexp = _setcomp = _listcomp

    def _call(self, node: ast.Call) -> Any:
        callee = node.func
        owner = self.value(callee.value if isinstance(callee, ast.Attribute) else callee)
        values = [self.value(each) for each in node.args]
        named = {each.arg or "": self.value(each.value) for each in node.keywords}
        if not isinstance(callee, ast.Attribute):
            return self._apply(owner, values, named)
        if isinstance(owner, External):
            return self._apply(pure.attribute_value(owner, callee.attr), values, named)
        return self._call_method(callee, owner, values, named)

    def _call_method(self, callee: ast.Attribute, owner: Any, values: list[Any], named: dict[str, Any]) -> Any:
        method = callee.attr
        calls.call_method(self.shell, owner, method, values, named)
        if isinstance(owner, list | dict) and method not in ("items", "keys", "values", "get", "index", "copy"):
            self.bind(callee.value, [*owner, *values] if method == "append" else UNKNOWN)
        return pure.method_result(self.shell, owner, method, values, named)

    def _apply(self, function: Any, values: list[Any], named: dict[str, Any]) -> Any:
        if isinstance(function, ast.AST):
            return self.enter(function, values, named)
        if not isinstance(function, External):
            return UNKNOWN
        if function.name == "map" and len(values) == 2:
            return [self._apply(values[0], [item], {}) for item in pure.items_of(self.shell, values[1]) or [UNKNOWN]]
        return self._call_library(function.name, values, named)

    def _call_library(self, name: str, values: list[Any], named: dict[str, Any]) -> Any:
        texts = calls.texts_of(values, named)
        if name == "exec" and texts and is_known(texts[0]):
            self.execute(texts[0])
        elif name in ("sys.exit", "exit", "quit", "os._exit"):
            self.pending_jump = "exit"
        calls.call_function(self.shell, name, values, named)
        return pure.function_result(self.shell, name, values, texts)


def _item_of(owner: Any, key: Any) -> Any:
    if not (isinstance(owner, list) or (isinstance(owner, str) and is_known(owner))):
        return UNKNOWN
    if isinstance(key, slice) or (isinstance(key, int) and -len(owner) <= key < len(owner)):
        return owner[key]
    return UNKNOWN


def binary_operation(sign: ast.operator, left: Any, right: Any) -> Any:
    match sign, left, right:
        case ast.BitOr(), External(), External():
            return External(f"{left.name}|{right.name}")
        case ast.Add(), list(), list():
            return left + right if len(left) + len(right) < 2000 else UNKNOWN
    if isinstance(left, str) or isinstance(right, str):
        return _combined_with_text(sign, text_of(left), right)
    return UNKNOWN


def _combined_with_text(sign: ast.operator, left: str, right: Any) -> str:
    if isinstance(sign, ast.Mod):
        return pure.format_string(left.replace("%d", "%s"), "%s", right if isinstance(right, list) else [right])
    if isinstance(sign, ast.Div):
        return PathValue(os.path.join(left, text_of(right)).removeprefix("./"))
    return left + text_of(right) if isinstance(sign, ast.Add) else UNKNOWN
