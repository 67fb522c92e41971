"""Splits import statements into single names, because import sorters merge and split the statements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from ast_grep_py import SgNode

# What an import sorter treats as a whole: the parts that identify it, and the names by which code uses it.
Imported = tuple[tuple[str, ...], list[str]]

_SORTED_WHOLE = frozenset(
    """import_declaration import_header import_statement import_from_statement preproc_include using_directive
    namespace_use_declaration""".split()
)


def split_import(node: SgNode, language: str) -> list[Imported] | None:
    """Return what a statement imports, or None if it is not an import."""
    kind = node.kind()
    if kind == "import_statement" and node.field("source"):
        return list(_javascript(node))
    if kind == "import_declaration" and language == "go":
        return [_go(spec) for spec in node.find_all(kind="import_spec")]
    if language == "rust":
        return _rust(node)
    if kind in _SORTED_WHOLE and language != "css":
        return [(_words(node.text()), [])]
    return None


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"""\w+|[^\s,;()'"]""", text))


def _javascript(statement: SgNode) -> Iterator[Imported]:
    """Yield the default, namespace and named imports, or the module itself if it is imported for its effects."""
    parts = {child.kind(): child for child in statement.children()}
    attributes = _words(parts["import_attribute"].text()) if "import_attribute" in parts else ()
    module = (parts["string"].text()[1:-1], *attributes)
    if "import_clause" not in parts:
        yield module, []
        return
    modifier = ("type",) if "type" in parts else ()
    for clause in parts["import_clause"].named_children():
        for name in clause.named_children() if clause.kind() == "named_imports" else [clause]:
            if name.kind() != "comment":
                yield (*module, clause.kind(), *modifier, *_words(name.text())), name.text().split()[-1:]


def _go(spec: SgNode) -> Imported:
    *alias, path = (child.text() for child in spec.named_children() if child.kind() != "comment")
    if alias in (["_"], ["."]):
        return (*alias, path), []
    # A package's name is usually a word near the end of its path, as in `yaml.v3`, `go-isatty` and `chi/v5`.
    return (*alias, path), alias or re.findall(r"\w+", " ".join(path.split("/")[-2:]))


def _rust(node: SgNode) -> list[Imported] | None:
    """Return what a Rust item imports, or None if it is not an import.

    Rust uses a trait without naming it, so no import counts as unused.
    """
    if node.kind() == "attribute_item":
        if derived := re.fullmatch(r"#\[derive\((.*)\)\]", node.text(), re.DOTALL):  # rustfmt merges these as well
            return [(("derive", name.strip()), []) for name in derived[1].split(",") if name.strip()]
        item = next((each for each in node.next_all() if each.kind() != "attribute_item"), node)
        return [] if _is_rust_import(item) else None  # it moves with its import
    if not _is_rust_import(node):
        return None
    attributes = takewhile(lambda each: each.kind() == "attribute_item", node.prev_all())
    head = _words("".join(each.text() for each in attributes))
    if node.kind() != "use_declaration":
        return [((*head, *_words(node.text())), [])]
    visibility = _words(node.text().partition("use")[0])
    return [((*head, *visibility, *path), []) for path in _rust_paths(node.named_children()[-1])]


def _is_rust_import(node: SgNode) -> bool:
    return node.kind() in ("use_declaration", "extern_crate_declaration", "mod_item") and not node.field("body")


def _rust_paths(tree: SgNode) -> Iterator[tuple[str, ...]]:
    """Expand `a::{self, b::{c, d}}` to `a`, `a::b::c` and `a::b::d`."""
    parts = [child for child in tree.named_children() if "comment" not in child.kind()]
    if tree.kind() == "use_list":
        for part in parts:
            yield from _rust_paths(part)
    elif tree.kind() == "scoped_use_list":
        prefix = _words(tree.text().partition("{")[0])[:-2]
        for path in _rust_paths(parts[-1]):
            yield (*prefix, *path[1:]) if path[0] == "self" else (*prefix, ":", ":", *path)
    else:
        yield _words(tree.text())
