"""Shell wildcards, with what `fnmatch` lacks: backslashes, `[[:digit:]]`, `[^a]` and `{a,b}`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

_NAMED_CLASS = r"\[:[a-z]{0,10}:\]"
BRACKETS = rf"\[(?>[!^]?)(?>\]?)(?:{_NAMED_CLASS}|\\.|[^\]\\])*+\]"
_TOKEN = re.compile(rf"\*+|{BRACKETS}|\\.|.", re.DOTALL)
_MEMBER = rf"({_NAMED_CLASS})|\\?(.)(?:-\\?(.))?"
_CLASSES = {
    "[:alnum:]": r"[^\W_]",
    "[:alpha:]": r"[^\W\d_]",
    "[:blank:]": r"[ \t]",
    "[:digit:]": r"\d",
    "[:punct:]": r"[^\w\s\x00-\x1f\x7f]|_",
    "[:space:]": r"\s",
    "[:xdigit:]": r"[0-9a-fA-F]",
}
_CASES = {"[:lower:]": str.islower, "[:upper:]": str.isupper}
_LAST_CASED_LETTER = 0x2200  # Latin, Greek, Cyrillic, Armenian and Georgian lie below it
_NEVER_MATCHES = "(?!)"


def is_wild(pattern: str) -> bool:
    return any(char in pattern for char in "*?[\\")


def wildcard_match(pattern: str, text: str) -> bool:
    """Whether all of `text` matches. `*` crosses anything, `/` included."""
    if not is_wild(pattern):
        return pattern == text
    return _compiled(pattern).fullmatch(text) is not None


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(as_regex(pattern, "."), re.DOTALL)


def as_regex(pattern: str, any_letter: str) -> str:
    """Translate a pattern to a regex. Each `*` but the last is an atomic group, which limits backtracking."""
    segments = [""]
    for token in _TOKEN.findall(pattern):
        if token.startswith("*"):
            segments.append("")
        else:
            segments[-1] += _letter(token, any_letter)
    if len(segments) == 1:
        return segments[0]
    first, *middle, last = segments
    return first + "".join(f"(?>{any_letter}*?{each})" for each in middle) + f"{any_letter}*{last}"


def _letter(token: str, any_letter: str) -> str:
    if token == "?":
        return any_letter
    if len(token) == 1 or token.startswith("\\"):
        return re.escape(token[-1])
    body = token[1:-1]
    if body.startswith(("!", "^")):
        return f"(?!{_members(body[1:])}){any_letter}"
    return f"(?={_members(body)}){any_letter}"


def _members(body: str) -> str:
    choices = []
    for name, low, high in re.findall(_MEMBER, body, re.DOTALL):
        if name:
            choices.append(_named_class(name))
        elif high > low:
            choices.append(f"[{re.escape(low)}-{re.escape(high)}]")
        else:  # git reads a range that runs backwards as its first letter
            choices.append(re.escape(low))
    return "|".join(choices) or _NEVER_MATCHES


def _named_class(name: str) -> str:
    if name in _CASES:
        return "[" + "".join(filter(_CASES[name], map(chr, range(_LAST_CASED_LETTER)))) + "]"
    return _CLASSES.get(name, _NEVER_MATCHES)


def escaped(text: str) -> str:
    """Return a pattern that matches only `text`."""
    return re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", text)


def expand_braces(
    pattern: str, limit: int = 1000, expand_sequence: Callable[[str], list[str]] = lambda text: []
) -> list[str]:
    """Expand every `{a,b}`. More than `limit` results mean that the list was cut.

    `expand_sequence` expands a group without a comma, such as `{1..3}`, or returns [] to leave it as it is.
    """
    done: list[str] = []
    waiting = [pattern]
    while waiting and len(done) <= limit:
        text = waiting.pop()
        if choices := _expand_first_group(text, expand_sequence):
            waiting += reversed(choices)
        else:
            done.append(text)
    return done


def _expand_first_group(text: str, expand_sequence: Callable[[str], list[str]]) -> list[str]:
    """Expand the first group to close. Return [] if there is none."""
    if "{" not in text:
        return []
    open_groups: list[list[int]] = []  # for each, the indexes of its brace and its commas
    for sign in re.finditer(r"\\.|[{,}]", text, re.DOTALL):
        if sign[0] == "{":
            open_groups.append([sign.start()])
        elif open_groups and sign[0] == ",":
            open_groups[-1].append(sign.start())
        elif open_groups and sign[0] == "}":
            cuts = [*open_groups.pop(), sign.start()]
            choices = [text[start + 1 : end] for start, end in pairwise(cuts)]
            if len(choices) == 1:
                choices = expand_sequence(choices[0])
            if choices:
                return [text[: cuts[0]] + choice + text[sign.end() :] for choice in choices]
    return []
