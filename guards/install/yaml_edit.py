"""Adds marked lines to a hook runner's YAML, and takes them out again."""

from __future__ import annotations

import re
from typing import NamedTuple

import yaml

from guards.core.errors import GuardsError

_MARK = "# guards install"
_MARKED = re.compile(r"[ \t]+#[ \t]*guards install[ \t]*$")  # however a formatter has spaced it
_TWO_SPACES_BEFORE_A_COMMENT = re.compile(r"\S  #")  # yamllint wants two, and prettier one


class _InsertionPoint(NamedTuple):
    row: int
    column: int
    missing: list[str]  # the keys that are not there yet


def remove_marked(text: str) -> str:
    """Remove our lines. A marked key stays if somebody has since put lines of their own under it."""
    below: list[str] = []
    for line in reversed(text.splitlines(keepends=True)):
        bare = _MARKED.sub("", line)
        if bare == line or (bare.rstrip().endswith(":") and _first_indent(below) > _indent(line)):
            below.insert(0, bare)
    return "".join(below)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _first_indent(rows: list[str]) -> int:
    return next((_indent(row) for row in rows if row.strip() and not row.strip().startswith("#")), 0)


def insert_marked(text: str, keys: list[str], lines: list[str]) -> str:
    """Put `lines` first in the block under `keys`, making the keys that are missing."""
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise GuardsError(f"it is not valid YAML: {error}") from error
    if text and not text.endswith("\n"):
        text += "\n"
    rows = text.splitlines(keepends=True)
    point = _find_insertion_point(root, rows, _InsertionPoint(len(rows), 0, keys))
    block = ["  " * depth + f"{key}:" for depth, key in enumerate(point.missing)]
    block += ["  " * len(point.missing) + line for line in lines]
    gap = "  " if _TWO_SPACES_BEFORE_A_COMMENT.search(text) else " "
    rows[point.row : point.row] = [f"{' ' * point.column}{line}{gap}{_MARK}\n" for line in block]
    return "".join(rows)


def _find_insertion_point(node: yaml.Node | None, rows: list[str], point: _InsertionPoint) -> _InsertionPoint:
    """Follow the keys as far as they exist. An empty `[]` or `{}` on the way is taken out of `rows`."""
    if node is None or not point.missing:
        return point
    if not isinstance(node, yaml.MappingNode) or node.flow_style:
        raise GuardsError("it is not a block of keys")
    pair = next((pair for pair in node.value if pair[0].value == point.missing[0]), None)
    if pair is None:
        return point
    key, value = pair
    row = key.start_mark.line + 1
    if not value.value:
        rows[row - 1] = rows[row - 1].replace(" []", "").replace(" {}", "")
        return _InsertionPoint(row, key.start_mark.column + 2, point.missing[1:])
    if getattr(value, "flow_style", True):
        raise GuardsError(f"`{key.value}` is written on one line. Write it as a block")
    return _find_insertion_point(value, rows, _InsertionPoint(row, _first_indent(rows[row:]), point.missing[1:]))
