"""Compares versions of a file: was it only formatted, and was a change kept or undone?"""

from __future__ import annotations

import re
from collections import Counter

from guards.core.actions import Texts

_LAYOUT = re.compile(r"""[\s'"(),;]""")
MIN_WRAPPED_LINE_LENGTH = 20
MAX_WRAPPED_LINES = 50


def is_formatting_only(path: str, before: bytes, after: bytes) -> bool:
    """Return whether a formatter or an import sorter could have turned `before` into `after`."""
    from guards.formatting.compare import has_same_syntax  # loads the parsers of every language

    if b"\0" in before or b"\0" in after:  # in a binary file no byte is white space
        return before == after
    old, new = (data.decode("utf-8-sig", "backslashreplace").replace("\r\n", "\n") for data in (before, after))
    return has_same_syntax(path, old, new)


def is_undone(change: Texts, now: str) -> bool:
    """Return whether nothing of a change is left in `now`. One that only removed lines is undone when they are back."""
    before = Counter(_bare_lines(change.before))
    after = Counter(_bare_lines(change.after))
    present = Counter(_bare_lines(now))
    if added := after - before:
        is_gone = all(present[line] <= before[line] for line in added)
        return is_gone and not _has_wrapped_line(list(added), change.before, now)
    removed = before - after
    return bool(removed) and all(present[line] >= before[line] for line in removed)


def _bare_lines(text: str) -> list[str]:
    """Return the lines without their layout, so that reformatting does not look like an undo."""
    return list(filter(None, (_LAYOUT.sub("", line) for line in text.split("\n"))))


def _has_wrapped_line(added: list[str], before: str, now: str) -> bool:
    """Return whether a formatter has wrapped one of the lines. Short ones are ignored: they match by chance."""
    longest = sorted(added, key=len, reverse=True)[:MAX_WRAPPED_LINES]
    earlier = _LAYOUT.sub("", before)
    later = _LAYOUT.sub("", now)
    return any(later.count(line) > earlier.count(line) for line in longest if len(line) >= MIN_WRAPPED_LINE_LENGTH)


def is_kept(change: Texts, now: str) -> bool:
    """Return whether `now` has every line that a change added, and none that it removed."""
    before = Counter(change.before.split("\n"))
    after = Counter(change.after.split("\n"))
    present = Counter(now.split("\n"))
    if before == after:  # it only moved lines, which counting cannot follow
        return False
    has_the_added = all(present[line] >= after[line] for line in after - before)
    return has_the_added and all(present[line] <= after[line] for line in before - after)
