"""Where a block of masked code ends."""

from __future__ import annotations

import re


def closing(mask: str, start: int) -> int:
    depth = 0
    for found in _BRACKET.finditer(mask, start):
        depth += 1 if found[0] in "([{" else -1
        if depth <= 0:
            return found.end()
    return len(mask)


_BRACKET = re.compile(r"[(\[{}\])]")


def indented_end(mask: str, found: re.Match[str]) -> int:
    indent, at = len(found[0]) - len(found[0].lstrip()), found.end()
    while at < len(mask):
        if mask[at] == "\n" and (line := _NEXT_LINE.match(mask, at)) and len(line[1]) <= indent:
            return at
        at = closing(mask, at) if mask[at] in "([{" else at + 1
    return at


_NEXT_LINE = re.compile(r"\n([ \t]*)\S")
