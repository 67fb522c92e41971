"""The operators of parameter expansion, such as `${name%.txt}`."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from guards.core.wildcards import is_wild, wildcard_match
from guards.shell.effects import UNKNOWN

# zsh's `${file:t}`
_MODIFIERS: dict[str, Callable[[str], str]] = {
    "h": lambda value: os.path.dirname(value.rstrip("/")) or ".",
    "t": lambda value: os.path.basename(value.rstrip("/")),
    "r": lambda value: os.path.splitext(value)[0],
    "e": lambda value: os.path.splitext(value)[1].removeprefix("."),
    "l": str.lower,
    "u": str.upper,
}


def apply_operator(value: str, operator: str, argument: str, cwd: str | None) -> str:
    """Apply a trimming, replacing, slicing or case operator to a value."""
    if UNKNOWN in value + argument or len(value) > 300 or len(argument) > 100:
        return UNKNOWN
    if operator in ("#", "##"):
        return _without_prefix(value, argument, is_greedy=operator == "##")
    if operator in ("%", "%%"):
        return _without_suffix(value, argument, is_greedy=operator == "%%")
    if operator == ":":
        return apply_modifiers(value, argument, cwd) if argument[:1].isalpha() else _slice(value, argument)
    if operator in ("/", "//"):
        return _replaced(value, argument, is_everywhere=operator == "//")
    return {"^^": value.upper(), ",,": value.lower()}.get(operator, UNKNOWN)


def apply_modifiers(value: str, modifiers: str, cwd: str | None) -> str:
    """Apply zsh's modifiers, as in `${file:t:r}`."""
    for name in modifiers.split(":"):
        if name in ("a", "A") and cwd:
            value = os.path.normpath(os.path.join(cwd, value))
        elif name in _MODIFIERS:
            value = _MODIFIERS[name](value)
        else:
            return UNKNOWN
    return value


def apply_flags(values: list[str], flags: str) -> list[str]:
    """Apply zsh's flags, as in `${(f)text}`, `${(s:,:)text}` and `${=text}`."""
    flags = flags.replace("@", "")
    text = " ".join(values)
    if flags in ("", "~", "^", "P"):
        return values
    if flags in ("f", "0"):
        return text.splitlines()
    if flags == "=":
        return text.split()
    if flags.startswith("s") and len(flags) > 3 and flags[1] == flags[-1]:
        return text.split(flags[2:-1])
    return {"U": [text.upper()], "L": [text.lower()]}.get(flags, [UNKNOWN])


def _without_prefix(value: str, pattern: str, is_greedy: bool) -> str:
    for cut in sorted(range(len(value) + 1), reverse=is_greedy):
        if wildcard_match(pattern, value[:cut]):
            return value[cut:]
    return value


def _without_suffix(value: str, pattern: str, is_greedy: bool) -> str:
    for cut in sorted(range(len(value) + 1), reverse=not is_greedy):
        if wildcard_match(pattern, value[cut:]):
            return value[:cut]
    return value


def _slice(value: str, argument: str) -> str:
    start, _, length = argument.partition(":")
    if not start.isdecimal():
        return UNKNOWN
    rest = value[int(start) :]
    if not length:
        return rest
    return rest[: int(length)] if length.isdecimal() else UNKNOWN


def _replaced(value: str, argument: str, is_everywhere: bool) -> str:
    old, _, new = argument.partition("/")
    if not old or is_wild(old):
        return UNKNOWN
    if old[0] in "#%":
        return UNKNOWN if is_everywhere else _replaced_at_end(value, old[0], old[1:], new)
    return value.replace(old, new, -1 if is_everywhere else 1)


def _replaced_at_end(value: str, anchor: str, old: str, new: str) -> str:
    if anchor == "#" and value.startswith(old):
        return new + value.removeprefix(old)
    if anchor == "%" and value.endswith(old):
        return value.removesuffix(old) + new
    return value


def apply_subscript(items: list[str], subscript: str) -> list[str]:
    """Apply a zsh subscript such as `[2]`, `[-1]` or `[2,-1]`. They count from 1."""
    bounds = re.fullmatch(r"(-?[1-9]\d{0,8})(?:,(-?[1-9]\d{0,8}))?", subscript)
    if bounds is None or UNKNOWN in items:
        return [UNKNOWN]
    first = int(bounds[1])
    last = int(bounds[2] or first)
    start = first - 1 if first > 0 else len(items) + first
    end = last if last > 0 else len(items) + last + 1
    return items[max(start, 0) : max(end, 0)]
