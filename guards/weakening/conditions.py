"""What the condition of a skip or a branch tells about the runs that it holds for."""

from __future__ import annotations

import re

from guards.weakening.tree import Kind, Node, spelling, values_in

_VERSION = re.compile(r"version_info|python_version|\bPY_?\d|PHP_VERSION|versions\.node")


def choices(condition: Node, *, holds: bool) -> list[tuple[Node, bool]]:
    """The parts of which any one is enough to make `condition` true, or false, each with the truth it needs."""
    if condition.kind is Kind.NOT:
        return choices(condition.first, holds=not holds)
    if condition.kind is Kind.BINARY and condition.text == ("or" if holds else "and"):
        return [choice for side in condition.children for choice in choices(side, holds=holds)]
    return [(condition, holds)]


def covers_new_versions(condition: Node, *, holds: bool) -> bool:
    """Whether it is so on the language's newer versions. Of a flag such as `PY38` that is taken on trust."""
    return any(_is_so_on_new_versions(part, truth) for part, truth in choices(condition, holds=holds))


def _is_so_on_new_versions(part: Node, truth: bool) -> bool:
    if not _VERSION.search(spelling(part)):
        return False
    if part.kind is not Kind.BINARY or part.text not in ("<", "<=", ">", ">="):
        return True
    is_on_the_left = bool(_VERSION.search(spelling(part.first)))
    asks_for_newer = part.text.startswith(">") == is_on_the_left
    return asks_for_newer == truth


def needed_values(condition: Node, *, holds: bool) -> frozenset[str]:
    """The values without which it is never so, such as `x` in `mode == "x" and WINDOWS`."""
    if condition.kind is Kind.NOT:
        return needed_values(condition.first, holds=not holds)
    if condition.kind is not Kind.BINARY:
        return frozenset()
    if condition.text in (("==", "===") if holds else ("!=", "!==")):
        return frozenset(values_in(condition))
    if condition.text not in ("and", "or"):
        return frozenset()
    left, right = (needed_values(side, holds=holds) for side in (condition.first, condition.last))
    needs_both = (condition.text == "and") == holds
    return left | right if needs_both else left & right
