"""Reads Python with its own parser, which already ignores brackets, quotes and the spelling of numbers."""

from __future__ import annotations

import ast
import io
import tokenize
import warnings

from guards.formatting.fingerprint import Fingerprint, ImportedName


def read_python(text: str, *, exports_imports: bool) -> Fingerprint | None:
    """Return None for a syntax error. With `exports_imports`, as for `__init__.py`, no import counts as unused."""
    reader = _PythonReader(exports_imports)
    try:
        with warnings.catch_warnings(action="ignore"):  # about escapes such as "\d"
            reader.visit(ast.parse(text))
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if token.type == tokenize.COMMENT:
                reader.result.add_comment(token.string)
    except (SyntaxError, ValueError, MemoryError, tokenize.TokenError):  # MemoryError: nested too deeply
        return None
    return reader.result


class _PythonReader(ast.NodeVisitor):
    def __init__(self, exports_imports: bool) -> None:
        self.result = Fingerprint()
        self._exports_imports = exports_imports

    def generic_visit(self, node: ast.AST) -> None:
        self.result.tokens.append((type(node),))
        for name, value in ast.iter_fields(node):
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, ast.AST):
                    self.visit(item)
                else:
                    self.result.tokens.append((item,))
            self.result.tokens.append((name,))

    def visit_Name(self, node: ast.Name) -> None:
        self.result.tokens.append(node.id)

    def visit_Constant(self, node: ast.Constant) -> None:
        self.result.tokens.append(repr(node.value))  # an annotation or `__all__` can name an import in a string

    def visit_Expr(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Constant(str(docstring)):
                self.result.tokens.append(("docstring", *docstring.split()))
            case _:
                self.generic_visit(node)

    def visit_Delete(self, node: ast.Delete) -> None:
        match node.targets:
            case [ast.Tuple(targets)]:  # black writes a long `del a, b` as `del (a, b)`
                node = ast.Delete(targets)
        self.generic_visit(node)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            self._add_import("", alias)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self._add_import("." * node.level + (node.module or ""), alias)

    def _add_import(self, module: str, alias: ast.alias) -> None:
        name = alias.asname or alias.name.partition(".")[0]
        is_exported = self._exports_imports or alias.asname == alias.name
        is_needed = is_exported or module == "__future__" or name == "*"
        bound_names = frozenset() if is_needed else frozenset({name})
        self.result.imports.add(ImportedName((len(self.result.tokens),), (module, alias.name, name), bound_names))
