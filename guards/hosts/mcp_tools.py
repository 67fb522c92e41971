"""Reads from an MCP tool's name and arguments what it is certain to write. The after-check sees the rest."""

from __future__ import annotations

from typing import Any

from guards.core.shown import Shown
from guards.hosts import mcp_commands
from guards.hosts.mcp_names import Name, bare_key, words_of
from guards.hosts.payloads import edit_of
from guards.session.event import FileEdit, ToolCall, ToolKind


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs
_WRITES = _set("write edit create replace insert append prepend patch save modify overwrite rewrite touch truncate")
_WRITES |= _set("chmod format reformat update multiedit multireplace")
_WRITES_GIVEN_TEXT = _set("set put apply add")  # `add_file` may add it to a list
_REMOVES = _set("delete remove unlink rm rmdir trash")
_MOVES = _set("move rename mv")
_COPIES = _set("copy cp export download")
_READS = _set("read get list search find view show describe stat check preview explain query fetch upload open")
_SHOWS = _set("read get view show fetch")  # with a file as their object: not `get_file_info`
_VERBS = _WRITES | _WRITES_GIVEN_TEXT | _REMOVES | _MOVES | _COPIES | _READS

# What they act on. With any other word, as in `set_breakpoint`, the path may only say where something else belongs.
_FOLDERS = _set("directory directories folder folders dir")
_FILES = _FOLDERS | _set("file files path paths fs filesystem notebook pdf csv json yaml markdown excel workbook")
_KINDS_OF_FILE = _set("script scene shader document config")  # `remove_script` may only detach one
_PARTS = _set("text content contents line lines block blocks range span spans symbol body code cell cells data")
_PARTS |= _set("string str regex pattern literal diff edits changes section from")
_FILLERS = _set("a and or in into to at by with after before new full whole multi multiple many batch bulk")
_FILLERS |= _set("safe smart fast local binary recursive search find tool editor based")
_ABOUT_FILES = _FILES | _PARTS | _FILLERS | _WRITES

# Arguments
_PATHS = _set("path paths file files filepath filepaths filename relativepath absolutepath notebookpath")
_PATHS |= _set("targetfile pathinproject uri directory dirpath")
_SOURCES = _set("source src from sourcepath oldpath frompath srcpath sourcefile")
_OUTPUTS = _set("outputpath outputfile savepath")
_DESTINATIONS = _OUTPUTS | _set("destination dest dst to target newpath topath targetpath destinationpath destpath")
_TEXTS = _set("content contents text newtext edits spans patch diff changes code")


def parse(call_id: str, tool: str, name: str, arguments: Any) -> ToolCall:
    """Translate a call. `name` is the tool's own, without its server's."""
    call = ToolCall(call_id, tool, ToolKind.MCP)
    if not isinstance(arguments, dict) or _is_on_a_code_host(arguments):
        return call
    called = Name(words_of(name), words_of(tool))
    if command := mcp_commands.command_of(called, arguments):
        return call._replace(command=command, is_powershell=mcp_commands.is_powershell(called, arguments))
    verb = _verb(called, arguments)
    if verb and verb not in _READS and not _is_a_dry_run(arguments) and not called.works_elsewhere(arguments):
        call = call._replace(edits=tuple(_edits(verb, _objects(called, verb), arguments)))
    if call.edits:
        return call
    paths = tuple(_values(arguments, _PATHS))
    shows_content = verb in _SHOWS and verb in called.own and _objects(called, verb) <= _ABOUT_FILES - _FOLDERS
    return call._replace(reads=paths, shown=tuple(map(Shown, paths)) if shows_content else ())


def _is_on_a_code_host(arguments: dict[str, Any]) -> bool:
    return {"owner", "repo"} <= arguments.keys() or {"project_id", "branch"} <= arguments.keys()


def _is_a_dry_run(arguments: dict[str, Any]) -> bool:
    return any(bare_key(key) == "dryrun" and value is True for key, value in arguments.items())


def _verb(called: Name, arguments: dict[str, Any]) -> str:
    if arguments.get("command") == "view":  # an editor tool with several commands
        return "view"
    verb = next((word for word in called.own if word in _VERBS), "")
    if verb in ("search", "find") and "replace" in called.own:
        return "replace"
    return verb


def _objects(called: Name, verb: str) -> set[str]:
    """Return the words after the verb or, in a name such as `file_write`, the one before it."""
    position = called.own.index(verb)
    return set(called.own[position + 1 :] or called.own[:position][-1:])


def _edits(verb: str, objects: set[str], arguments: dict[str, Any]) -> list[FileEdit]:
    paths = _values(arguments, _PATHS)
    destinations = [FileEdit(path) for path in _values(arguments, _DESTINATIONS)]
    outputs = [FileEdit(path) for path in _values(arguments, _OUTPUTS)]
    if not _are_about_files(verb, objects):
        return outputs
    if verb in _COPIES:
        return destinations
    if verb in _MOVES | _REMOVES and objects.isdisjoint(_PARTS):
        return _removals(verb, arguments, destinations)
    if not objects.isdisjoint(_FOLDERS) or (verb in _WRITES_GIVEN_TEXT and not _has_text(arguments)):
        return []
    return outputs or [edit_of({**arguments, "path": path}, "path") for path in paths]


def _are_about_files(verb: str, objects: set[str]) -> bool:
    if verb == "create" and objects and objects.isdisjoint(_FILES | _KINDS_OF_FILE):  # as in `create_diff`
        return False
    if verb in _WRITES:
        return objects <= _ABOUT_FILES | _KINDS_OF_FILE
    return objects <= _ABOUT_FILES


def _removals(verb: str, arguments: dict[str, Any], destinations: list[FileEdit]) -> list[FileEdit]:
    if verb in _REMOVES:
        return [FileEdit(path, deletes=True) for path in _values(arguments, _PATHS)]
    return [FileEdit(path, deletes=True) for path in _values(arguments, _PATHS | _SOURCES)] + destinations


def _has_text(arguments: dict[str, Any]) -> bool:
    return not _TEXTS.isdisjoint(map(bare_key, arguments))


def _values(arguments: dict[str, Any], keys: frozenset[str]) -> list[str]:
    """Return the local paths under any of `keys`."""
    found = []
    for key, value in arguments.items():
        if bare_key(key) in keys:
            found += _paths_in(value)
    return found


def _paths_in(value: object) -> list[str]:
    if isinstance(value, list):
        return [path for item in value for path in _paths_in(item)]
    if isinstance(value, dict):
        return _values(value, _PATHS)
    if isinstance(value, str) and value and ("://" not in value or value.startswith("file://")):
        return [value]
    return []
