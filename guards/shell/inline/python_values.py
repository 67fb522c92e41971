"""The values that a Python script's pure calls give. A value is a string, a Path, a list, a dict, or UNKNOWN."""

from __future__ import annotations

import os

from guards.shell.effects import UNKNOWN
from guards.shell.machine import Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SAME = ("str", "os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath", "sorted", "list", "tuple")
_OF_A_NAME = {"os.path.basename": os.path.basename, "os.path.dirname": os.path.dirname}


class Path(str):
    __slots__ = ()


class Archive(str):
    """An open tar or zip file."""

    __slots__ = ()


def text_of(value: Any) -> str:
    return value if isinstance(value, str) and len(value) < 100_000 else UNKNOWN


def filled(form: str, hole: str, values: list[Any]) -> str:
    """`form % values` or `form.format(*values)`, where the holes are plain."""
    pieces = form.split(hole)
    if len(pieces) != len(values) + 1 or any(char in "".join(pieces) for char in "%{"):
        return UNKNOWN
    return "".join(piece + text_of(value) for piece, value in zip(pieces, [*values, ""], strict=True))


def of_function(shell: Machine, name: str, values: list[Any], texts: list[str]) -> Any:
    first = "".join(texts[:1])
    if name in ("pathlib.Path", "Path", "pathlib.PosixPath", "os.path.join"):
        return (str if name == "os.path.join" else Path)(os.path.join(*texts or ["."]))
    if name in ("os.getcwd", "pathlib.Path.cwd"):
        return Path(shell.cwd or UNKNOWN)
    if name in ("tarfile.open", "zipfile.ZipFile"):
        return Archive(first)
    if name in ("os.getenv", "os.environ.get"):
        return shell.value(first) or UNKNOWN
    if name in ("glob.glob", "glob.iglob") and first:
        return _glob(shell, first, set())
    if name == "os.listdir" and (path := shell.path(first or ".")):
        return shell.disk.names(path)
    if name == "os.walk" and (path := shell.path(first)):
        found = [os.path.split(os.path.join(first, each)) for each in shell.disk.files_below(path)]
        return [[folder, UNKNOWN, [file]] for folder, file in found]
    if name in _OF_A_NAME and UNKNOWN not in first:
        return _OF_A_NAME[name](first)
    return values[0] if name in _SAME and values else UNKNOWN


def of_method(shell: Machine, owner: Any, method: str, values: list[Any], texts: list[str]) -> Any:
    if isinstance(owner, dict):
        views = {"items": [list(pair) for pair in owner.items()], "keys": list(owner), "values": list(owner.values())}
        return views.get(method, UNKNOWN)
    if isinstance(owner, Path):
        return _of_path(shell, owner, method, texts)
    if not isinstance(owner, str) or UNKNOWN in owner:
        return UNKNOWN
    if method == "format":
        return filled(owner, "{}", values)
    if method == "join" and values and isinstance(values[0], list):
        return owner.join(map(text_of, values[0]))
    return owner.split() if method == "split" and not values else UNKNOWN


def _of_path(shell: Machine, path: Path, method: str, texts: list[str]) -> Any:
    if method in ("glob", "rglob", "iterdir"):
        found = _glob(shell, os.path.join(path, "**" * (method == "rglob"), "".join(texts[:1]) or "*"), {"dotglob"})
        return list(map(Path, found)) if isinstance(found, list) else found
    if method in ("joinpath", "resolve", "absolute"):
        return Path(os.path.join(path, *texts))
    if method == "with_suffix" and texts:
        return Path(os.path.splitext(path)[0] + texts[0])
    return Path(os.path.join(os.path.dirname(path), texts[0])) if method == "with_name" and texts else UNKNOWN


def _glob(shell: Machine, pattern: str, options: set[str]) -> Any:
    if UNKNOWN in pattern or not shell.cwd:
        return UNKNOWN
    return shell.disk.glob(pattern, shell.cwd, {"globstar", *options})
