"""The .NET methods that change files or build their names, such as `[IO.File]::WriteAllText`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from guards.shell.effects import UNKNOWN
from guards.shell.inline import actions
from guards.shell.powershell.values import MAX_TEXT_LENGTH, FileInfo, PsValue, path_of
from guards.shell.state import Shell

# For each action of `inline.actions`, the methods that perform it.
_METHODS = {
    "write": "io.file.writealltext io.file.writealllines io.file.writeallbytes io.file.appendalltext io.file.create "
    "io.file.appendalllines io.file.createtext io.file.appendtext io.file.openwrite io.streamwriter.new",
    "remove": "io.file.delete io.directory.delete",
    "copy": "io.file.copy",
    "move": "io.file.move io.file.replace io.directory.move",
    "extract": "io.compression.zipfile.extracttodirectory",
}
_ACTIONS = {name: action for action, names in _METHODS.items() for name in names.split()}
_FILE_INFO_METHODS = {"delete": "delete", "moveto": "move", "copyto": "copy", "appendtext": "appendtext"}
_STRING_METHODS: dict[str, Callable[[str], str]] = {
    "tolower": str.lower,
    "toupper": str.upper,
    "trim": str.strip,
    "tostring": str,
}
_STRING_TESTS = {"startswith": str.startswith, "endswith": str.endswith, "contains": str.__contains__}


def call_static(shell: Shell, name: str, arguments: list[str]) -> PsValue:
    """Call a method such as `io.file.delete`. `shell.cwd` must be the process's, which `Set-Location` leaves alone."""
    paths = [path_of(shell, text) for text in arguments] or [UNKNOWN]
    if name in _ACTIONS:
        is_recursive = name == "io.directory.delete" and len(arguments) > 1
        if _ACTIONS[name] != "remove" or is_recursive or not shell.is_directory(paths[0]):
            actions.perform(shell, _ACTIONS[name], paths)
        return []
    match name:
        case "io.path.combine" | "io.path.join":
            return [os.path.join(*paths)]
        case "io.path.getfullpath":
            return [shell.path(paths[0]) or UNKNOWN]
        case "io.file.exists" | "io.directory.exists" if shell.path(paths[0]):
            return [shell.exists(paths[0])]
        case "io.file.readalltext":
            shell.record_read(paths[0])
            return [shell.read_text(paths[0])]
        case "io.directory.createdirectory":
            shell.make_directory(paths[0])
    return [UNKNOWN]


def call_method(shell: Shell, owner: Any, name: str, arguments: list[str]) -> PsValue:
    if isinstance(owner, FileInfo) and name in _FILE_INFO_METHODS:
        kind = "io.directory." if shell.is_directory(owner) else "io.file."
        return call_static(shell, kind + _FILE_INFO_METHODS[name], [owner, *arguments])
    if not isinstance(owner, str) or UNKNOWN in "".join([owner, *arguments]):
        return [UNKNOWN]
    match arguments:
        case [] if name in _STRING_METHODS:
            return [_STRING_METHODS[name](owner)]
        case [text] if name in _STRING_TESTS:
            return [_STRING_TESTS[name](owner, text)]
        case [old, new] if name == "replace" and owner.count(old) * len(new) + len(owner) < MAX_TEXT_LENGTH:
            return [owner.replace(old, new)]
    return [UNKNOWN]
