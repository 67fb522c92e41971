"""Translates POSIX regular expressions to Python's, if they are simple enough to run safely."""

from __future__ import annotations

import re
import warnings

from guards.shell.effects import UNKNOWN

_CLASSES = {"space": r"\s", "digit": "0-9", "alpha": "a-zA-Z", "alnum": "a-zA-Z0-9", "blank": r" \t"}


def compile_posix(source: str, extended: bool, ignore_case: bool = False) -> re.Pattern[str] | None:
    if not extended:  # in basic syntax, these are special only after a backslash
        source = re.sub(
            r"\\.|[(){}|+?]",
            _from_basic_syntax,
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


class Substitution:
    """One plain `s/old/new/` of sed, perl, rename or tar."""

    def __init__(self, search: re.Pattern[str], new: str, everywhere: bool) -> None:
        self.search = search
        self._new = new
        self._everywhere = everywhere

    @classmethod
    def read(cls, script: str, extended: bool) -> Substitution | None:
        mark = script[1:2]
        if script[:1] != "s" or not mark or mark.isalnum():
            return None
        parts = script.rstrip(";").replace("\\" + mark, "\1").split(mark)
        if len(parts) != 4 or parts[3].strip("gIi") or not parts[1] or "\\n" in parts[1]:
            return None
        search = compile_posix(parts[1].replace("\1", f"[{mark}]"), extended, ignore_case="i" in parts[3].lower())
        return search and cls(search, parts[2].replace("\1", mark), "g" in parts[3])

    def apply(self, line: str) -> str:
        if len(line) > 1000 or len(self._new) > 1000:
            return UNKNOWN
        return self.search.sub(self._replacement, line, count=0 if self._everywhere else 1)

    def _replacement(self, found: re.Match[str]) -> str:
        def piece(mark: re.Match[str]) -> str:
            key = mark[0][-1].replace("&", "0") if mark[0] != "\\&" else "&"
            if key.isdecimal() and int(key) <= found.re.groups:
                return found[int(key)] or ""
            return UNKNOWN if key.isalnum() else key

        return re.sub(r"\\.|\$\d|&", piece, self._new)


def search_patterns(script: str, extended: bool) -> list[re.Pattern[str]] | None:
    """Return the patterns that an editing script looks for, or None if it may change a file without any of them."""
    if whole := Substitution.read(script, extended):
        return [whole.search]
    found = []
    for step in filter(str.strip, re.split(r"[;\n]", script)):
        change = Substitution.read(step.strip(), extended)
        addressed = re.match(r"\s*/([^/]+)/\s*[daics]", step)
        search = change.search if change else addressed and compile_posix(addressed[1], extended)
        if search is None:
            return None
        found.append(search)
    return found


def _from_basic_syntax(found: re.Match[str]) -> str:
    text = found[0]
    if not text.startswith("\\"):
        return "\\" + text
    return text[1] if text[1] in "(){}|+?" else text
