"""The values that a Python script's pure calls give.

A value is one of the classes here, a string, a list, a dict, a constant, or UNKNOWN. A string may hold UNKNOWN.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell

MAX_TEXT_LENGTH = 100_000
_OPENERS = {
    "open": "text",
    "io.open": "text",
    "tarfile.open": "archive",
    "zipfile.ZipFile": "archive",
    "sqlite3.connect": "database",
}
_IDENTITY_FUNCTIONS = "os.fspath os.path.normpath sorted list tuple set".split()
_PATH_SPLITTERS = ("os.path.basename", "os.path.dirname", "os.path.splitext", "os.path.split")
_TESTS = {"os.path.exists": "exists", "os.path.isfile": "is_file", "os.path.isdir": "is_dir"}
_STRING_METHODS = (
    "replace strip lstrip rstrip lower upper startswith endswith split rsplit splitlines partition rpartition "
    "removeprefix removesuffix count"
).split()


class PathValue(str):
    __slots__ = ()


@dataclass(frozen=True)
class OpenFile:
    """A file that is open: as text, as an archive, or as a database."""

    kind: str
    path: str


class External:
    """An imported or built-in object, by its dotted name. The name of a call's result ends in `()`."""

    def __init__(self, name: str) -> None:
        self.name = name[-200:]


def text_of(value: Any) -> str:
    if isinstance(value, int) and not isinstance(value, bool) and abs(value) < 1 << 60:
        return str(value)
    return value if isinstance(value, str) and len(value) < MAX_TEXT_LENGTH else UNKNOWN


def is_known(value: Any) -> bool:
    if isinstance(value, list | dict):
        return len(value) < 2000 and not any(isinstance(each, list | dict) or not is_known(each) for each in value)
    return UNKNOWN not in value if isinstance(value, str) else value is None or isinstance(value, int)


def truth(value: Any) -> bool | None:
    return bool(value) if is_known(value) else None


def items_of(shell: Shell, value: Any) -> list[Any] | None:
    if isinstance(value, OpenFile) and value.kind == "text":
        text = _read(shell, value.path)
        return text.splitlines(keepends=True) if is_known(text) else None
    return list(value) if isinstance(value, list | dict) else None


def format_string(form: str, hole: str, values: list[Any]) -> str:
    """Evaluate `form % values` or `form.format(*values)`, if the placeholders are plain."""
    pieces = form.split(hole)
    if len(pieces) != len(values) + 1 or any(char in "".join(pieces) for char in "%{"):
        return UNKNOWN
    return "".join(piece + text_of(value) for piece, value in zip(pieces, [*values, ""], strict=True))


def function_result(shell: Shell, name: str, values: list[Any], texts: list[str]) -> Any:
    first = "".join(texts[:1])
    if name in _OPENERS:
        return OpenFile(_OPENERS[name], first)
    if name in ("__import__", "importlib.import_module"):
        return External(first)
    if name == "getattr" and len(values) == 2 and isinstance(values[0], External):
        return External(f"{values[0].name}.{texts[1]}")
    if name in _IDENTITY_FUNCTIONS and values:
        return values[0]
    found = _path_function(shell, name, texts)
    return found if found is not None else _collection_function(shell, name, values, first)


def _path_function(shell: Shell, name: str, texts: list[str]) -> Any:
    """Evaluate a function that builds a path or a string. Return None for any other."""
    match name:
        case "pathlib.Path" | "Path" | "pathlib.PosixPath":
            return PathValue(_tidy(os.path.join(*texts or ["."])))
        case "os.path.join":
            return os.path.join(*texts or [UNKNOWN])
        case "os.getcwd" | "pathlib.Path.cwd":
            return PathValue(shell.cwd or UNKNOWN)
        case "pathlib.Path.home" | "Path.home":
            return PathValue(shell.expand_home("~"))
    return _string_function(shell, name, "".join(texts[:1]))


def _string_function(shell: Shell, name: str, text: str) -> Any:
    if name in ("os.getenv", "os.environ.get"):
        return shell.value(text) or UNKNOWN
    if name == "os.path.expanduser":
        return shell.expand_home(text)
    if name == "str":
        return str(text)
    if name in ("os.path.abspath", "os.path.realpath"):
        return shell.path(text) or UNKNOWN
    return _split_path(name, text)


def _split_path(name: str, path: str) -> str | list[str] | None:
    if name not in _PATH_SPLITTERS or UNKNOWN in path:
        return None
    found = getattr(os.path, name.removeprefix("os.path."))(path)
    return found if isinstance(found, str) else list(found)


def _collection_function(shell: Shell, name: str, values: list[Any], first: str) -> Any:
    if name in ("enumerate", "zip"):
        return _enumerate_or_zip(shell, name, values) or External(name + "()")
    if name in _TESTS:
        return _path_method(shell, PathValue(first), _TESTS[name], [])
    return _listing_function(shell, name, first)


def _enumerate_or_zip(shell: Shell, name: str, values: list[Any]) -> Any:
    lists = [items_of(shell, each) for each in values]
    if not lists or None in lists:
        return None
    if name == "enumerate":
        return [list(pair) for pair in enumerate(lists[0] or ())]
    return [list(each) for each in zip(*filter(None, lists), strict=False)]


def _listing_function(shell: Shell, name: str, first: str) -> Any:
    if name in ("glob.glob", "glob.iglob") and first:
        return _glob(shell, first, set())
    if name == "os.listdir" and (path := shell.path(first or ".")):
        return shell.disk.listdir(path)
    if name == "os.walk" and (path := shell.path(first)):
        found = [os.path.split(os.path.join(first, each)) for each in shell.disk.files_below(path)]
        return [[folder, UNKNOWN, [file]] for folder, file in found]
    return External(name + "()")


def attribute_value(owner: Any, name: str) -> Any:
    if isinstance(owner, External):
        return External(f"{owner.name}.{name}")
    if not isinstance(owner, PathValue) or UNKNOWN in owner:
        return UNKNOWN
    stem, suffix = os.path.splitext(os.path.basename(owner))
    known = {"name": stem + suffix, "stem": stem, "suffix": suffix, "parts": owner.split("/")}
    return PathValue(os.path.dirname(owner) or ".") if name == "parent" else known.get(name, UNKNOWN)


def method_result(shell: Shell, owner: Any, method: str, values: list[Any], named: dict[str, Any]) -> Any:
    if isinstance(owner, dict):
        views = {"items": [list(pair) for pair in owner.items()], "keys": list(owner), "values": list(owner.values())}
        return views.get(method, UNKNOWN)
    if isinstance(owner, OpenFile):
        return _file_method(shell, owner, method, values)
    if isinstance(owner, PathValue):
        return _path_method(shell, owner, method, list(map(text_of, values)))
    return _string_method(owner, method, values, named) if isinstance(owner, str) and is_known(owner) else UNKNOWN


def _file_method(shell: Shell, file: OpenFile, method: str, values: list[Any]) -> Any:
    if method == "cursor":
        return file
    if file.kind != "text" or values:
        return UNKNOWN
    if method == "readlines":
        return items_of(shell, file) or UNKNOWN
    return _read(shell, file.path) if method == "read" else UNKNOWN


def _string_method(text: str, method: str, values: list[Any], named: dict[str, Any]) -> Any:
    if method == "format":
        for key, value in named.items():
            text = text.replace(f"{{{key}}}", text_of(value), 9)
        return format_string(text, "{}", values)
    if method == "join" and values and isinstance(values[0], list):
        return text.join(map(text_of, values[0])) if len(text) < 10 else UNKNOWN
    return UNKNOWN if named else _builtin_string_method(text, method, values)


def _builtin_string_method(text: str, method: str, values: list[Any]) -> Any:
    if method not in _STRING_METHODS or not all(map(is_known, values)) or _grows_too_long(text, method, values):
        return UNKNOWN
    try:
        found = getattr(text, method)(*(tuple(each) if isinstance(each, list) else each for each in values))
    except (TypeError, ValueError, OverflowError):
        return UNKNOWN
    return list(found) if isinstance(found, tuple) else found


def _grows_too_long(text: str, method: str, values: list[Any]) -> bool:
    if method != "replace" or len(values) < 2:
        return False
    return text.count(text_of(values[0])) * len(text_of(values[1])) > MAX_TEXT_LENGTH


def _path_method(shell: Shell, path: PathValue, method: str, texts: list[str]) -> Any:
    if method in ("glob", "rglob", "iterdir"):
        return _paths_in(shell, os.path.join(path, "**") if method == "rglob" else path, "".join(texts[:1]) or "*")
    if method in ("exists", "is_file", "is_dir") and shell.path(path):
        return shell.exists(path) and (method == "exists" or shell.is_directory(path) == (method == "is_dir"))
    if method == "read_text":
        return _read(shell, path)
    return _derived_path(shell, path, method, texts)


def _paths_in(shell: Shell, folder: str, pattern: str) -> Any:
    found = _glob(shell, os.path.join(folder, pattern), {"dotglob"})
    return [PathValue(_tidy(each)) for each in found] if isinstance(found, list) else found


def _derived_path(shell: Shell, path: PathValue, method: str, texts: list[str]) -> Any:
    match method:
        case "open":
            return OpenFile("text", path)
        case "expanduser":
            return PathValue(shell.expand_home(path))
        case "joinpath":
            return PathValue(os.path.join(path, *texts))
        case "resolve" | "absolute":
            return PathValue(shell.path(path) or UNKNOWN)
        case "with_suffix" if texts:
            return PathValue(os.path.splitext(path)[0] + texts[0])
        case "with_name" if texts:
            return PathValue(os.path.join(os.path.dirname(path), texts[0]))
    return UNKNOWN


def _tidy(path: str) -> str:
    return path.removeprefix("./").rstrip("/") or path


def _read(shell: Shell, path: str) -> str:
    return text_of(shell.read_text(path)).replace("\r\n", "\n")


def _glob(shell: Shell, pattern: str, options: set[str]) -> Any:
    if UNKNOWN in pattern or not shell.cwd:
        return UNKNOWN
    return shell.disk.glob(pattern, shell.cwd, {"globstar", *options})
