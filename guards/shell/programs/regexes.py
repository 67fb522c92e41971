"""POSIX regular expressions, where they are simple enough to run here safely."""

from __future__ import annotations

import re
import warnings

from guards.shell.effects import UNKNOWN

_CLASSES = {"space": r"\s", "digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "blank": r" \t"}


def compiled(source: str, extended: bool, ignore_case: bool = False) -> re.Pattern[str] | None:
    if not extended:  # in basic syntax, these are special only after a backslash
        source = re.sub(
            r"\\.|[(){}|+?]",
            lambda it: it[0][1] if it[0][1:] in tuple("(){}|+?") else it[0] if it[0][0] == "\\" else "\\" + it[0],
            source,
        )
    source = (
        re.sub(r"\[:(\w+):\]", lambda it: _CLASSES.get(it[1], UNKNOWN), source)
        .replace(r"\<", r"\b")
        .replace(r"\>", r"\b")
    )
    # A repeated group, or many repeats, can take Python's matcher exponential time.
    if UNKNOWN in source or re.search(r"\)[*+{]", source) or source.count("*") + source.count("+") > 3:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(source, re.MULTILINE | (re.IGNORECASE if ignore_case else 0))
    except (re.error, OverflowError, RecursionError):
        return None
