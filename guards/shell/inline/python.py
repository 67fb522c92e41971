"""Follows a Python script's strings and paths into the calls that write."""

from __future__ import annotations

import ast
import os
import warnings
from typing import Any

from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import WHY, act
from guards.shell.machine import Machine

_FUNCTIONS = {
    "open": "open io.open codecs.open gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile",
    "write": "os.truncate os.chmod os.chown os.mkfifo numpy.save numpy.savetxt",
    "write second": "urllib.request.urlretrieve torch.save",
    "remove": "os.remove os.unlink shutil.rmtree",
    "copy": "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.copymode",
    "move": "os.rename os.replace os.renames shutil.move",
    "link": "os.symlink os.link",
    "cd": "os.chdir contextlib.chdir",
    "run": "os.system os.popen subprocess.run subprocess.call subprocess.check_call subprocess.check_output "
    "subprocess.Popen subprocess.getoutput",
}
_PATH_METHODS = {
    "write": "write_text write_bytes touch chmod symlink_to hardlink_to",
    "remove": "unlink",
    "move": "rename replace",
    "open": "open",
}
_ACTIONS, _PATH_ACTIONS = (
    {name: action for action, names in table.items() for name in names.split()} for table in (_FUNCTIONS, _PATH_METHODS)
)
_SAVERS = ("to_csv", "to_json", "to_excel", "to_parquet", "to_pickle", "savefig", "save")
_SAME = ("str", "os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath", "sorted", "list", "tuple")
_KEYWORDS = ("file", "path", "filename", "src", "args", "dst", "target", "mode")
_HOLE = "_guards_unknown_"


class _Path(str):
    __slots__ = ()


def analyse(shell: Machine, code: str, arguments: list[str]) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            _Reader(shell, arguments).block(ast.parse(code.replace(UNKNOWN, _HOLE)).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return


def _text(value: Any) -> str:
    return value if isinstance(value, str) and len(value) < 100_000 else UNKNOWN


class _Reader:
    """A value is a string, a _Path, a list, or UNKNOWN."""

    def __init__(self, shell: Machine, arguments: list[str]) -> None:
        self._shell, self._steps, self._depth = shell, 20_000, 0
        self._values: dict[str, Any] = {"sys.argv": ["-c", *arguments]}
        self._imports: dict[str, str] = {}
        self._functions: dict[str, ast.FunctionDef] = {}

    def block(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            self._steps -= 1
            if self._steps > 0:
                self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            self._imports |= {each.asname or each.name: prefix + each.name for each in node.names}
        elif isinstance(node, ast.FunctionDef):
            self._functions[node.name] = node
        elif isinstance(node, ast.Assign):
            value = self._value(node.value)
            for target in node.targets:
                self._bind(target, value)
        elif isinstance(node, ast.AugAssign | ast.AnnAssign):
            value = self._value(node.value)
            self._bind(node.target, value if isinstance(node, ast.AnnAssign) else UNKNOWN)
        elif isinstance(node, ast.For):
            self._loop(node)
        elif isinstance(node, ast.With):
            for item in node.items:
                self._bind(item.optional_vars, self._value(item.context_expr))
            self.block(node.body)
        elif isinstance(node, ast.If) and isinstance(node.test, ast.Constant):
            self.block(node.body if node.test.value else node.orelse)
        elif not isinstance(node, ast.ClassDef | ast.AsyncFunctionDef):
            self._children(node)

    def _loop(self, node: ast.For) -> None:
        items = self._value(node.iter)
        # A loop that picks among its files may leave the owned ones alone.
        picks = any(isinstance(each, ast.If) for each in ast.walk(node))
        for item in items if isinstance(items, list) and not picks else [UNKNOWN]:
            self._bind(node.target, item)
            self.block(node.body)

    def _children(self, node: ast.AST) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.block([child])
            elif isinstance(child, ast.expr):
                self._value(child)
            else:
                self._children(child)

    def _bind(self, target: ast.expr | None, value: Any) -> None:
        if isinstance(target, ast.Name):
            self._values[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            values = (
                value if isinstance(value, list) and len(value) == len(target.elts) else [UNKNOWN] * len(target.elts)
            )
            for each, item in zip(target.elts, values, strict=True):
                self._bind(each, item)

    def _name(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._name(node.value)}.{node.attr}"
        if isinstance(node, ast.Call) and self._name(node.func) == "__import__" and node.args:
            return _text(self._value(node.args[0]))
        return self._imports.get(node.id, node.id) if isinstance(node, ast.Name) else "?"

    def _value(self, node: ast.expr | None) -> Any:
        if isinstance(node, ast.Constant):
            return (
                node.value.replace(UNKNOWN, "").replace(_HOLE, UNKNOWN) if isinstance(node.value, str) else node.value
            )
        if isinstance(node, ast.Name):
            return self._values.get(node.id, self._values.get(self._name(node), UNKNOWN))
        if isinstance(node, ast.List | ast.Tuple):
            return [self._value(each) for each in node.elts]
        if isinstance(node, ast.JoinedStr):
            return "".join(
                _text(self._value(each.value if isinstance(each, ast.FormattedValue) else each)) for each in node.values
            )
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Div):
            left, right = _text(self._value(node.left)), _text(self._value(node.right))
            return left + right if isinstance(node.op, ast.Add) else _Path(os.path.join(left, right))
        if isinstance(node, ast.Subscript):
            items, index = self._value(node.value), self._value(node.slice)
            return (
                items[index] if isinstance(items, list) and isinstance(index, int) and index < len(items) else UNKNOWN
            )
        if isinstance(node, ast.Attribute):
            owner = self._value(node.value)
            if isinstance(owner, _Path) and UNKNOWN not in owner and node.attr in ("parent", "name"):
                return _Path(os.path.dirname(owner) or ".") if node.attr == "parent" else os.path.basename(owner)
            return self._values.get(self._name(node), UNKNOWN)
        if isinstance(node, ast.ListComp | ast.GeneratorExp):
            loop = node.generators[0]
            is_plain = len(node.generators) == 1 and not loop.ifs
            self._loop(ast.For(loop.target, loop.iter if is_plain else ast.Constant(0), [ast.Expr(node.elt)], []))
        elif isinstance(node, ast.Call):
            return self._call(node)
        elif node and not isinstance(node, ast.Lambda):
            self._children(node)
        return UNKNOWN

    def _call(self, node: ast.Call) -> Any:
        name = self._name(node.func)
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else UNKNOWN
        values = [self._value(each) for each in node.args]
        named = {each.arg or "": self._value(each.value) for each in node.keywords}
        texts = [_text(each) for each in [*values, *(named[key] for key in _KEYWORDS if key in named)]]
        method = name.rpartition(".")[2]
        if isinstance(owner, _Path):
            return self._path_method(owner, method, texts)
        if name in self._functions and self._depth < 5:
            self._enter(self._functions[name], values, named)
        elif _ACTIONS.get(name) == "run":
            self._run(next(iter(values), named.get("args")), named)
        elif name in _ACTIONS:
            act(self._shell, _ACTIONS[name], texts)
        elif name == "os.open" and any(flag in ast.dump(node) for flag in ("O_WRONLY", "O_RDWR", "O_CREAT")):
            act(self._shell, "write", texts)
        elif name.startswith("fileinput.") and named.get("inplace") in (True, 1):
            files = next(iter(values), named.get("files"))
            for each in files if isinstance(files, list) else [files]:
                self._shell.write(_text(each), WHY)
        elif method in _SAVERS and texts:
            act(self._shell, "write", texts)
        return self._result(name, values, texts)

    def _result(self, name: str, values: list[Any], texts: list[str]) -> Any:
        if name in ("pathlib.Path", "Path", "pathlib.PosixPath", "os.path.join"):
            return (str if name == "os.path.join" else _Path)(os.path.join(*texts or ["."]))
        if name in ("os.getcwd", "pathlib.Path.cwd"):
            return _Path(self._shell.cwd or UNKNOWN)
        if name in ("glob.glob", "glob.iglob") and texts:
            return self._glob(texts[0], set())
        if name == "os.listdir" and (path := self._shell.path("".join(texts[:1]) or ".")):
            return self._shell.disk.names(path)
        return values[0] if name in _SAME and values else UNKNOWN

    def _glob(self, pattern: str, options: set[str]) -> Any:
        if UNKNOWN in pattern or not self._shell.cwd:
            return UNKNOWN
        return self._shell.disk.glob(pattern, self._shell.cwd, {"globstar", *options})

    def _path_method(self, path: _Path, method: str, texts: list[str]) -> Any:
        if method in _PATH_ACTIONS:
            act(self._shell, _PATH_ACTIONS[method], [path, *texts])
        elif method in ("glob", "rglob", "iterdir"):
            found = self._glob(os.path.join(path, "**" * (method == "rglob"), "".join(texts[:1]) or "*"), {"dotglob"})
            return list(map(_Path, found)) if isinstance(found, list) else found
        elif method in ("joinpath", "resolve", "absolute"):
            return _Path(os.path.join(path, *texts))
        elif method in ("with_suffix", "with_name") and texts:
            return _Path(
                os.path.splitext(path)[0] + texts[0]
                if method == "with_suffix"
                else os.path.join(os.path.dirname(path), texts[0])
            )
        return UNKNOWN

    def _run(self, command: Any, named: dict[str, Any]) -> None:
        shell, before = self._shell, self._shell.cwd
        shell.cwd = shell.path(_text(named["cwd"])) if "cwd" in named else before
        act(shell, "run", list(map(_text, command)) if isinstance(command, list) else [_text(command)])
        shell.cwd = before

    def _enter(self, function: ast.FunctionDef, values: list[Any], named: dict[str, Any]) -> None:
        outer, names = self._values, [each.arg for each in function.args.args]
        self._values = {**outer, **dict.fromkeys(names, UNKNOWN), **dict(zip(names, values, strict=False)), **named}
        self._depth += 1
        self.block(function.body)
        self._values, self._depth = outer, self._depth - 1
