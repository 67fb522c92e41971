"""Simulates a Python script's statements to find the calls that write. It follows both sides of an unknown branch."""

from __future__ import annotations

import ast
import warnings
from typing import Any

from guards.shell.effects import UNKNOWN
from guards.shell.inline import python_calls
from guards.shell.inline.python_expressions import PLACEHOLDER, PythonEvaluator, binary_operation
from guards.shell.inline.python_values import External, items_of, truth
from guards.shell.state import Shell

_JUMPS = {"Return": "return", "Break": "break", "Continue": "continue", "Raise": "exit"}


def analyse(shell: Shell, code: str, arguments: list[str]) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            _PythonInterpreter(shell, arguments).execute(code.replace(UNKNOWN, PLACEHOLDER))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return


def _may_prune_walk(node: ast.For | ast.AsyncFor) -> bool:
    """Whether a loop over `os.walk` uses its list of folders, and so may prune the walk."""
    match node.target:
        case ast.Tuple(elts=[_, ast.Name(id=folders), _]):
            inner = (each for statement in node.body for each in ast.walk(statement))
            return any(isinstance(each, ast.Name) and each.id == folders for each in inner)
    return False


class _PythonInterpreter(PythonEvaluator):
    def __init__(self, shell: Shell, arguments: list[str]) -> None:
        super().__init__(shell, arguments)
        self._depth = 0
        self._shared = set[str]()
        self._returned: list[Any] = []
        self._before_loop: dict[str, Any] | None = None

    def execute(self, code: str) -> None:
        self._block(ast.parse(code).body)

    def enter(self, function: Any, values: list[Any], named: dict[str, Any]) -> Any:
        if self._depth >= 5:
            return UNKNOWN
        outer = self.values
        returned = self._returned
        names = [each.arg for each in function.args.args]
        defaults = zip(reversed(names), map(self.value, reversed(function.args.defaults)), strict=False)
        given = {**dict(defaults), **dict(zip(names, values, strict=False)), **named}
        self.values = {**outer, **dict.fromkeys(names, UNKNOWN), **given}
        self._returned = []
        self._depth += 1
        self._block([ast.Return(function.body)] if isinstance(function, ast.Lambda) else function.body)
        result = self._returned[0] if len(self._returned) == 1 else UNKNOWN
        outer |= {name: self.values[name] for name in self._shared & self.values.keys()}
        self.values = outer
        self._returned = returned
        self._depth = self._depth - 1
        if self.pending_jump == "return":
            self.pending_jump = ""
        return result

    def _block(self, statements: list[Any]) -> None:
        for node in statements:
            self.steps -= 1
            if self.steps > 0 and not self.pending_jump:
                self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.For() | ast.AsyncFor():
                self._loop(node)
            case ast.With() | ast.AsyncWith():
                self._with(node)
            case ast.If() | ast.While():
                self._branch(node)
            case ast.Try():
                self._run_alternatives([[*node.body, *node.orelse]])  # a handler runs only if something goes wrong
                self._block(node.finalbody)
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                self._assign(node)
            case ast.Match():
                pass
            case _:
                self._simple_statement(node)

    def _assign(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> None:
        if isinstance(node, ast.AugAssign):
            self.bind(node.target, binary_operation(node.op, self.value(node.target), self.value(node.value)))
            return
        value = self.value(node.value)
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        for target in targets:
            self.bind(target, value)

    def _simple_statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.values[node.name] = node
            case ast.ClassDef():
                self.values[node.name] = UNKNOWN
            case ast.Global() | ast.Nonlocal():
                self._shared.update(node.names)
            case ast.Return():
                self._returned.append(self.value(node.value) if node.value else None)
            case _:
                for child in ast.iter_child_nodes(node):
                    self.value(child)
        self.pending_jump = self.pending_jump or _JUMPS.get(type(node).__name__, "")

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for each in node.names:
            every = [
                name for name in python_calls.ACTIONS if each.name == "*" and name.rpartition(".")[0] == prefix[:-1]
            ]
            self.values |= {name.rpartition(".")[2]: External(name) for name in every}
            self.values[each.asname or each.name] = self.values.get(prefix + each.name, External(prefix + each.name))

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        cwd = self.shell.cwd
        for item in node.items:
            self.bind(item.optional_vars, value := self.value(item.context_expr))
            if isinstance(value, External) and "mock." in value.name:  # any call in the block may be a fake
                return
        has_moved = self.shell.cwd != cwd  # contextlib.chdir
        self._block(node.body)
        if has_moved:
            self.shell.cwd = cwd

    def _loop(self, node: ast.For | ast.AsyncFor) -> None:
        items = items_of(self.shell, self.value(node.iter))
        if items is None or _may_prune_walk(node):
            items = [UNKNOWN]
        outer = self._before_loop
        self._before_loop = outer or dict(self.values)
        for item in items:
            self.bind(node.target, item)
            self._block(node.body)
            leaving = self.pending_jump
            if leaving in ("break", "continue"):
                self.pending_jump = ""
            if leaving not in ("", "continue") or self.steps < 0:
                break
        self._before_loop = outer

    def _branch(self, node: ast.If | ast.While) -> None:
        holds = truth(self.value(node.test))
        if holds is False or (holds and isinstance(node, ast.If)):
            self._block(node.body if holds else node.orelse)
            return
        if self._before_loop:  # a loop that picks among its files may leave the owned ones alone
            self._keep_only(self._before_loop)
        self._run_alternatives([node.body, node.orelse])

    def _run_alternatives(self, branches: list[list[ast.stmt]]) -> None:
        """Run each possible branch. Variables on which the branches disagree become unknown."""
        before = self.values
        cwd = self.shell.cwd
        ends = []
        for branch in branches:
            self.values = dict(before)
            self.shell.cwd = cwd
            self._block(branch)
            if not self.pending_jump:
                ends.append((self.values, self.shell.cwd))
            self.pending_jump = ""
        self.values, self.shell.cwd = ends[0] if ends else (before, cwd)
        for values, folder in ends[1:]:
            self._keep_only(values, unless_missing=True)
            self.values = values | self.values
            self.shell.cwd = folder if folder == self.shell.cwd else None

    def _keep_only(self, other: dict[str, Any], unless_missing: bool = False) -> None:
        """Forget the values that are not the same in `other`."""
        self.steps -= len(self.values) // 20
        for name, value in self.values.items():
            if other.get(name, value if unless_missing else None) is not value:
                self.values[name] = UNKNOWN
