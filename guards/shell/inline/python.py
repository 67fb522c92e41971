"""Follows a Python script's strings and paths into the calls that write."""

from __future__ import annotations

import os
import warnings

from guards.shell.effects import UNKNOWN
from guards.shell.inline.actions import WHY, act
from guards.shell.inline.python_values import Archive, Path, filled, of_function, of_method, text_of
from guards.shell.machine import Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast
    from typing import Any
else:
    import _ast as ast  # the node types alone: `ast` costs half of Python's start

_FUNCTIONS = {
    "open": "open io.open codecs.open gzip.open bz2.open lzma.open tarfile.open zipfile.ZipFile",
    "write": "os.truncate os.chmod os.chown os.mkfifo logging.FileHandler numpy.save numpy.savetxt",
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
_KEYWORDS = ("file", "path", "filename", "src", "args", "dst", "target", "mode")
_OPEN_FLAGS = ("O_WRONLY", "O_RDWR", "O_CREAT")
_HOLE = "_guards_unknown_"


def analyse(shell: Machine, code: str, arguments: list[str]) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):
            _Reader(shell, arguments).block(_statements(code.replace(UNKNOWN, _HOLE)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return


def _statements(code: str) -> list[ast.stmt]:
    module: Any = compile(code, "<script>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    return list(module.body)


def _inside(node: ast.AST) -> list[ast.AST]:
    values = [getattr(node, name, None) for name in node._fields]
    return [
        each
        for value in values
        for each in (value if isinstance(value, list) else [value])
        if isinstance(each, ast.AST)
    ]


def _below(node: ast.AST) -> list[ast.AST]:
    found = [node]
    for each in found:
        found += _inside(each)
    return found


class _Reader:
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
        picks = any(isinstance(each, ast.If) for each in _below(node))
        for item in items if isinstance(items, list | dict) and not picks else [UNKNOWN]:
            self._bind(node.target, item)
            self.block(node.body)

    def _children(self, node: ast.AST) -> None:
        for child in _inside(node):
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
            return text_of(self._value(node.args[0]))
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
                text_of(self._value(each.value if isinstance(each, ast.FormattedValue) else each))
                for each in node.values
            )
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Div):
            left, right = text_of(self._value(node.left)), text_of(self._value(node.right))
            return left + right if isinstance(node.op, ast.Add) else Path(os.path.join(left, right))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            form, given = text_of(self._value(node.left)), self._value(node.right)
            return filled(form.replace("%d", "%s"), "%s", given if isinstance(given, list) else [given])
        if isinstance(node, ast.Dict):
            return {
                text_of(self._value(key)): self._value(each) for key, each in zip(node.keys, node.values, strict=True)
            }
        if isinstance(node, ast.Subscript):
            items, index = self._value(node.value), self._value(node.slice)
            if self._name(node.value) == "os.environ":
                return self._shell.value(text_of(index)) or UNKNOWN
            return (
                items[index] if isinstance(items, list) and isinstance(index, int) and index < len(items) else UNKNOWN
            )
        if isinstance(node, ast.Attribute):
            owner = self._value(node.value)
            if isinstance(owner, Path) and UNKNOWN not in owner and node.attr in ("parent", "name"):
                return Path(os.path.dirname(owner) or ".") if node.attr == "parent" else os.path.basename(owner)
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
        texts = [text_of(each) for each in [*values, *(named[key] for key in _KEYWORDS if key in named)]]
        method = name.rpartition(".")[2]
        if isinstance(owner, Path) and method in _PATH_ACTIONS:
            act(self._shell, _PATH_ACTIONS[method], [owner, *texts])
        elif isinstance(owner, Archive) and method == "extractall":
            act(self._shell, "extract", [owner, *texts[:1], "."])
        elif name == "shutil.unpack_archive":
            act(self._shell, "extract", [*texts, "."])
        elif name == "shutil.make_archive" and texts[1:]:
            act(self._shell, "write", [f"{texts[0]}.{texts[1].replace('gztar', 'tar.gz')}"])
        elif name == "exec" and texts and UNKNOWN not in texts[0]:
            self.block(_statements(texts[0]))
        elif name in self._functions and self._depth < 5:
            self._enter(self._functions[name], values, named)
        elif _ACTIONS.get(name) == "run":
            self._run(next(iter(values), named.get("args")), named)
        elif name in _ACTIONS:
            act(self._shell, _ACTIONS[name], texts)
        elif name == "os.open" and any(getattr(each, "attr", "") in _OPEN_FLAGS for each in _below(node)):
            act(self._shell, "write", texts)
        elif name.startswith("fileinput.") and named.get("inplace") in (True, 1):
            files = next(iter(values), named.get("files"))
            for each in files if isinstance(files, list) else [files]:
                self._shell.write(text_of(each), WHY)
        elif method in _SAVERS and texts:
            act(self._shell, "write", texts)
        if owner != UNKNOWN:
            return of_method(self._shell, owner, method, values, texts)
        return of_function(self._shell, name, values, texts)

    def _run(self, command: Any, named: dict[str, Any]) -> None:
        shell, before = self._shell, self._shell.cwd
        shell.cwd = shell.path(text_of(named["cwd"])) if "cwd" in named else before
        act(shell, "run", list(map(text_of, command)) if isinstance(command, list) else [text_of(command)])
        shell.cwd = before

    def _enter(self, function: ast.FunctionDef, values: list[Any], named: dict[str, Any]) -> None:
        outer, names = self._values, [each.arg for each in function.args.args]
        self._values = {**outer, **dict.fromkeys(names, UNKNOWN), **dict(zip(names, values, strict=False)), **named}
        self._depth += 1
        self.block(function.body)
        self._values, self._depth = outer, self._depth - 1
