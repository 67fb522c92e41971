"""PowerShell's values and operators, as far as they lead to file names."""

from __future__ import annotations

import operator
import os
import re
from typing import Any

from guards.core.wildcards import wildcard_match
from guards.shell.effects import UNKNOWN
from guards.shell.programs.regexes import compile_posix
from guards.shell.state import Shell

# Every value is a list of items, as in a pipeline, and $null is the empty one. An item is a string, which may hold
# UNKNOWN, a `FileInfo`, a bool, a dict of values, or the node of a script block or a type.
PsValue = list[Any]

MAX_ITEMS = 2000
MAX_TEXT_LENGTH = 200_000
_COMPARISONS = {"-lt": operator.lt, "-le": operator.le, "-gt": operator.gt, "-ge": operator.ge}
_NEGATIONS = {"-ne": "-eq", "-notlike": "-like", "-notmatch": "-match", "-notin": "-in", "-notcontains": "-contains"}


class FileInfo(str):
    """A file or a folder as an object. Its text is its absolute path."""

    __slots__ = ()


def texts_of(value: PsValue) -> list[str]:
    return [item if isinstance(item, str) else UNKNOWN for item in value]


def text_of(value: PsValue, separator: str = " ") -> str:
    texts = texts_of(value)
    return separator.join(texts) if sum(map(len, texts)) + len(separator) * len(texts) < MAX_TEXT_LENGTH else UNKNOWN


def path_of(shell: Shell, text: str) -> str:
    """Convert a PowerShell path to one for `shell`."""
    text = shell.expand_home(text.replace("\\", "/"))
    return UNKNOWN if re.match(r"\w+:", text) else text  # a drive, such as Env:


def truth(value: PsValue) -> bool | None:
    """Return a value as a condition, or None if it is not known."""
    if any(isinstance(item, str) and UNKNOWN in item for item in value):
        return None
    return len(value) > 1 or (bool(value) and value[0] not in (False, "", "0"))


def from_truth(result: bool | None) -> PsValue:
    return [UNKNOWN if result is None else result]


def is_like(pattern: str, text: str) -> bool:
    return wildcard_match(pattern.lower().replace("\\", "/"), text.lower().replace("\\", "/"))


def unary(sign: str, value: PsValue) -> PsValue:
    if sign in ("!", "-not"):
        return [UNKNOWN] if truth(value) is None else [not truth(value)]
    return {",": value, "-": ["-" + text_of(value)], "-join": [text_of(value, "")]}.get(sign, [UNKNOWN])


def binary(sign: str, left: PsValue, right: PsValue) -> PsValue:
    match sign:
        case "-and" | "-or":
            results = (truth(left), truth(right))
            decisive = sign == "-or"
            return [decisive] if decisive in results else from_truth(None if None in results else not decisive)
        case "-as":
            return [] if right and getattr(right[0], "text", "") == "void" else left
        case "+":
            return _add(left, right)
        case "-join":
            return [text_of(left, text_of(right))]
        case "-f":
            return [_format(text_of(left), texts_of(right))]
        case "-replace":
            return [_replace(text, *texts_of([*right, "", ""])[:2]) for text in texts_of(left)]
        case "[]":
            return _index(left, text_of(right))
        case ".." if _are_numbers(left, right):
            return [str(number) for number in range(int(left[0]), int(right[0]) + 1)[:MAX_ITEMS]]
    result = _compare(_NEGATIONS.get(sign, sign), left, right)
    return from_truth(result if result is None else result != (sign in _NEGATIONS))


def _are_numbers(*values: PsValue) -> bool:
    return all(re.fullmatch(r"-?\d{1,9}", text_of(value), re.ASCII) for value in values)


def _add(left: PsValue, right: PsValue) -> PsValue:
    if _are_numbers(left, right):
        return [str(int(left[0]) + int(right[0]))]
    if len(left) == 1 and not isinstance(left[0], FileInfo):
        return [text_of([text_of(left), text_of(right)], "")]
    return [*left, *right][:MAX_ITEMS]


def _format(template: str, arguments: list[str]) -> str:
    pieces = re.split(r"\{(\d)\}", template)
    if "{" in "".join(pieces) or any(int(number) >= len(arguments) for number in pieces[1::2]):
        return UNKNOWN
    return text_of([arguments[int(piece)] if at % 2 else piece for at, piece in enumerate(pieces)], "")


def _replace(text: str, pattern: str, new: str) -> str:
    regex = compile_posix(pattern, extended=True, ignore_case=True)
    if regex is None or "$" in new or "\n" in text or UNKNOWN in text or len(text + new) > 1000:
        return UNKNOWN
    return regex.sub(lambda _: new, text)


def _index(value: PsValue, key: str) -> PsValue:
    if len(value) == 1 and isinstance(value[0], dict):
        return _entry(value[0], key)
    is_list = len(value) > 1 and UNKNOWN not in value
    return value[int(key) :][:1] if is_list and _are_numbers([key]) else [UNKNOWN]


def _entry(table: dict[str, PsValue], key: str) -> PsValue:
    """Look a key up as a hash table does: in any case, and before the table's own `Keys` and `Values`."""
    own = {"keys": list(table), "values": [item for value in table.values() for item in value]}
    return list((own | {name.lower(): value for name, value in table.items()}).get(key.lower(), [UNKNOWN]))


def _compare(sign: str, left: PsValue, right: PsValue) -> bool | None:
    if sign == "-contains":
        return _compare("-in", right, left)
    text, other = text_of(left), text_of(right)
    if UNKNOWN in text + other or len(left) > 1:  # on a list, an operator is a filter
        return None
    match sign:
        case "-eq":
            return text.lower() == other.lower()
        case "-in":
            return text.lower() in map(str.lower, texts_of(right))
        case "-like":
            return is_like(other, text)
        case "-match":
            regex = compile_posix(other, extended=True, ignore_case=True)
            return regex and len(text) < 100_000 and any(regex.search(line[:2000]) for line in text.split("\n"))
    return _COMPARISONS[sign](int(text), int(other)) if sign in _COMPARISONS and _are_numbers(left, right) else None


def property_of(shell: Shell, value: PsValue, name: str) -> PsValue:
    """Return a property of each item."""
    if name == "count" and UNKNOWN not in value:
        return [str(len(value))]
    found = []
    for item in value:
        if isinstance(item, dict):
            found += _entry(item, name)
        else:
            found.append(_file_property(shell, item, name) if isinstance(item, FileInfo) else UNKNOWN)
    return found


def _file_property(shell: Shell, path: str, name: str) -> Any:
    folder, leaf = os.path.split(path)
    stem, extension = os.path.splitext(leaf)
    if name == "psiscontainer":
        return shell.is_directory(path)
    if name in ("directory", "parent"):
        return FileInfo(folder)
    if name in ("fullname", "path", "pspath", "providerpath"):
        return str(path)
    return {"name": leaf, "basename": stem, "extension": extension, "directoryname": folder}.get(name, UNKNOWN)
