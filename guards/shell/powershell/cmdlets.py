"""The cmdlets that change, list or name files. To add one, add a row to `CMDLETS`."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from guards.shell import builtins
from guards.shell.effects import REPLACE, UNKNOWN, WRITE
from guards.shell.powershell.values import (
    MAX_ITEMS,
    FileInfo,
    PsValue,
    binary,
    is_like,
    path_of,
    text_of,
    texts_of,
    truth,
)
from guards.shell.programs import archives, files
from guards.shell.state import Shell


@dataclass
class CmdletCall:
    """A cmdlet with its parameters bound."""

    shell: Shell
    name: str  # as typed
    parameters: dict[str, PsValue]  # by full lower-case name
    piped: PsValue | None

    def is_on(self, switch: str) -> bool:
        return truth(self.parameters.get(switch, [])) is True

    def texts(self, parameter: str) -> list[str]:
        return texts_of(self.parameters.get(parameter, []))

    def path(self, parameter: str) -> str:
        return path_of(self.shell, text_of(self.parameters.get(parameter, [])))

    def paths(self, default: str = "") -> list[str]:
        """Return the paths that are given or piped in, with wildcards expanded."""
        if "literalpath" in self.parameters:
            return [path_of(self.shell, text) for text in self.texts("literalpath")]
        items = self.parameters.get("path", [default] if self.piped is None else self.piped)
        found = []
        for text in filter(None, texts_of(items)):
            path = path_of(self.shell, text)
            if isinstance(text, FileInfo) or UNKNOWN in path or not {"*", "?"} & set(path):
                found.append(path)
            elif self.shell.cwd:
                found += self.shell.disk.glob(path, self.shell.cwd, {"dotglob"} if self.is_on("force") else set())
        return found

    def selected(self, paths: list[str]) -> list[str]:
        """Apply `-Filter`, `-Include` and `-Exclude`."""
        for parameter in ("filter", "include", "exclude"):
            if patterns := self.texts(parameter):
                if UNKNOWN in "".join(patterns):
                    return [UNKNOWN]
                is_wanted = parameter != "exclude"
                paths = [path for path in paths if _has_name(path, patterns) == is_wanted]
        return paths


def _has_name(path: str, patterns: list[str]) -> bool:
    return any(is_like(pattern, os.path.basename(path)) for pattern in patterns)


def _file_infos(shell: Shell, paths: list[str]) -> PsValue:
    return [FileInfo(full) if (full := shell.path(path)) else UNKNOWN for path in paths]


def _set_content(call: CmdletCall, appends: bool = False) -> PsValue:
    """Handle the cmdlets that write text. Their input is the text, or the files if `-Value` gives that."""
    lines = call.parameters.get("value", call.parameters.get("inputobject", call.piped or []))
    text = text_of(lines, "") if call.is_on("nonewline") else text_of([*lines, ""], "\n")
    if any(isinstance(line, FileInfo) for line in lines):  # they are formatted as a table
        text = UNKNOWN
    if "variable" not in call.parameters:
        for path in call.selected(call.paths()):
            call.shell.write(path, call.name, text=text, appends=appends or call.is_on("append"))
    return []


def _add_content(call: CmdletCall) -> PsValue:
    return _set_content(call, appends=True)


def _clear_content(call: CmdletCall) -> PsValue:
    for path in call.selected(call.paths()):
        call.shell.write(path, call.name, text="")
    return []


def _tee(call: CmdletCall) -> PsValue:
    _set_content(call)
    return call.piped or []


def _write_output_file(call: CmdletCall) -> PsValue:
    for parameter in call.parameters.keys() & {"outfile", "destinationpath"} or call.parameters.keys() & {"path"}:
        call.shell.write(call.path(parameter), call.name)
    return [UNKNOWN]


def _expand_archive(call: CmdletCall) -> PsValue:
    for archive in call.paths():
        folder = call.path("destinationpath") or os.path.splitext(os.path.basename(archive))[0]
        members = archives.members(call.shell, archive)
        archives.extract(call.shell, members, folder, call.name, keep_existing=not call.is_on("force"))
    return []


def _new_item(call: CmdletCall) -> PsValue:
    name = call.path("name")
    paths = [os.path.join(path, name) if name else path for path in call.paths(".")]
    for path in paths:
        if "".join(call.texts("itemtype") or call.texts("type")).lower().startswith("d"):
            call.shell.make_directory(path)
        elif call.is_on("force") or not call.shell.exists(path):
            call.shell.write(path, call.name)
    return _file_infos(call.shell, paths)


def _remove_item(call: CmdletCall) -> PsValue:
    for text in call.texts("path"):
        if text.lower().startswith("env:"):
            call.shell.record_unset(text[len("env:") :].lstrip("\\/"))
    paths = call.paths()
    recursive = call.is_on("recurse")
    if recursive and call.parameters.keys() & {"filter", "include", "exclude"}:  # they apply at every depth
        tops = [path for path in paths if path != "."]  # pwsh refuses the current folder
        paths = [file for top in tops for file in _descendants(call, top) if not call.shell.is_directory(file)]
    files.remove(call.shell, call.selected(paths), call.name, recursive)
    return []


def _transfers(call: CmdletCall) -> list[tuple[str, str]]:
    destination = call.path("destination") or "."
    is_folder = call.shell.is_directory(destination)
    return [
        (source, f"{destination}/{os.path.basename(source.rstrip('/'))}" if is_folder else destination)
        for source in call.selected(call.paths())
    ]


def _move_item(call: CmdletCall) -> PsValue:
    for source, target in _transfers(call):
        files.move(call.shell, source, target, call.name)
    return []


def _copy_item(call: CmdletCall) -> PsValue:
    for source, target in _transfers(call):
        if not call.shell.is_directory(source):
            files.copy_content(call.shell, source, target, call.name, WRITE)
        elif call.is_on("recurse"):
            call.shell.write_tree(target, call.name, REPLACE, source)
    return []


def _rename_item(call: CmdletCall) -> PsValue:
    name = os.path.basename(call.path("newname"))
    for source in call.paths():
        if name != os.path.basename(source):
            files.move(call.shell, source, os.path.join(os.path.dirname(source), name), call.name)
    return []


def _set_location(call: CmdletCall) -> PsValue:
    shell = call.shell
    folder = "".join(call.paths("~")[:1])
    shell.cwd = shell.path(folder) if shell.is_directory(folder) else None
    return []


def _push_location(call: CmdletCall) -> PsValue:
    builtins.push_directory(call.shell)
    return _set_location(call)


def _pop_location(call: CmdletCall) -> PsValue:
    builtins.pop_directory(call.shell)
    return []


def _get_content(call: CmdletCall) -> PsValue:
    lines: PsValue = []
    for path in call.selected(call.paths()):
        call.shell.record_read(path)
        text = call.shell.read_text(path)
        lines += [text] if call.is_on("raw") else text.splitlines()
    return [UNKNOWN] if call.parameters.keys() & {"totalcount", "tail", "head"} or len(lines) > MAX_ITEMS else lines


def _select_string(call: CmdletCall) -> PsValue:
    if call.piped:  # text is searched itself, and is no file's name
        call.piped = [item for item in call.piped if isinstance(item, FileInfo)]
    if call.is_on("quiet"):
        return [UNKNOWN]
    paths = call.selected(call.paths())
    for path in paths:
        call.shell.record_read(path)
    return [match for path in paths for match in _first_match(call, path)] + [UNKNOWN]


def _first_match(call: CmdletCall, path: str) -> PsValue:
    """Return the object that names a file in which `Select-String` certainly finds its pattern."""
    pattern = call.texts("pattern")
    full = call.shell.path(path)
    if not full or len(pattern) != 1 or call.is_on("simplematch") or call.is_on("casesensitive"):
        return []
    is_found = truth(binary("-match", [call.shell.read_text(path)], pattern))
    return [{"path": [full], "filename": [os.path.basename(full)]}] if is_found else []


def _get_item(call: CmdletCall) -> PsValue:
    paths = [path for path in call.selected(call.paths(".")) if UNKNOWN in path or call.shell.exists(path)]
    return _file_infos(call.shell, paths)


def _get_child_item(call: CmdletCall) -> PsValue:
    shell = call.shell
    patterns = [path_of(shell, text) for text in call.texts("path")]
    is_wild = any("*" in pattern for pattern in patterns)
    if UNKNOWN in "".join(call.paths(".")) or "depth" in call.parameters or not shell.cwd:
        return [UNKNOWN]
    if call.is_on("recurse") and is_wild and len(patterns) == 1:  # the last part of the path is then a filter
        folder, name = os.path.split(patterns[0])
        found = [path for path in _descendants(call, folder or ".") if _has_name(path, [name])]
    elif call.is_on("recurse"):
        found = [path for top in call.paths(".") for path in _descendants(call, top)]
    elif is_wild:
        found = call.paths()
    else:
        found = [path for top in call.paths(".") for path in _children(call, top)]
    if call.is_on("file") or call.is_on("directory"):
        found = [path for path in found if shell.is_directory(path) == call.is_on("directory")]
    found = call.selected(found)[:MAX_ITEMS]
    if call.is_on("name"):
        return [UNKNOWN] if call.is_on("recurse") else list(map(os.path.basename, found))
    return _file_infos(shell, found)


def _children(call: CmdletCall, path: str) -> list[str]:
    """List a folder. A file stands for itself."""
    if not call.shell.is_directory(path):
        return [path] if call.shell.exists(path) else []
    folder = call.shell.path(path) or ""
    names = call.shell.disk.listdir(folder)
    return [os.path.join(path, name) for name in names if call.is_on("force") or not name.startswith(".")]


def _descendants(call: CmdletCall, top: str) -> list[str]:
    found = _children(call, top)
    for path in found:
        if path != top and call.shell.disk.is_directory(call.shell.path(path) or "", follow_links=False):
            found += _children(call, path)
    return found


def _test_path(call: CmdletCall) -> PsValue:
    shell = call.shell
    paths = call.selected(call.paths())
    kind = "".join(call.texts("pathtype")).lower()
    if any(shell.exists(path) and kind in ("", "container" if shell.is_directory(path) else "leaf") for path in paths):
        return [True]
    return [UNKNOWN if shell.has_unknown_files or not all(map(shell.path, paths)) else False]


def _join_path(call: CmdletCall) -> PsValue:
    parts = [path_of(call.shell, text).lstrip("/") for text in call.texts("childpath")]
    return [os.path.join(path_of(call.shell, text), *parts) for text in call.texts("path") or [UNKNOWN]]


def _split_path(call: CmdletCall) -> PsValue:
    return list(map(os.path.basename if call.is_on("leaf") else os.path.dirname, call.paths()))


def _write_output(call: CmdletCall) -> PsValue:
    return call.parameters.get("inputobject", call.piped or [])


class Cmdlet(NamedTuple):
    run: Callable[[CmdletCall], PsValue]
    positional: str = "path"  # the parameters that need no name, in order
    switches: str = ""  # besides `COMMON_SWITCHES`


# A parameter's name may be abbreviated.
COMMON_SWITCHES = "recurse force append whatif nonewline noclobber passthru confirm verbose raw notypeinformation"
VALUE_PARAMETERS = (
    "path literalpath destination newname name value itemtype type encoding filter include exclude inputobject width "
    "delimiter target variable erroraction warningaction ea wa totalcount head tail depth pathtype destinationpath "
    "outfile uri method headers compressionlevel filepath context"
)
# Each key is a cmdlet and its aliases.
_ROWS = {
    "set-content": Cmdlet(_set_content, "path value"),
    "add-content ac": Cmdlet(_add_content, "path value"),
    "out-file": Cmdlet(_set_content, "path encoding"),
    "tee-object tee": Cmdlet(_tee),
    "clear-content clc": Cmdlet(_clear_content),
    "export-csv epcsv export-clixml": Cmdlet(_write_output_file),
    "invoke-webrequest iwr invoke-restmethod irm": Cmdlet(_write_output_file, "uri", "usebasicparsing"),
    "compress-archive": Cmdlet(_write_output_file, "path destinationpath", "update"),
    "expand-archive": Cmdlet(_expand_archive, "path destinationpath"),
    "new-item ni": Cmdlet(_new_item),
    "remove-item ri rm del erase rd": Cmdlet(_remove_item),
    "move-item mi mv move": Cmdlet(_move_item, "path destination"),
    "copy-item cpi cp copy": Cmdlet(_copy_item, "path destination"),
    "rename-item rni ren": Cmdlet(_rename_item, "path newname"),
    "set-location sl cd chdir": Cmdlet(_set_location),
    "push-location pushd": Cmdlet(_push_location),
    "pop-location popd": Cmdlet(_pop_location),
    "get-content gc cat type": Cmdlet(_get_content),
    "get-item gi resolve-path rvpa convert-path get-location gl pwd": Cmdlet(_get_item),
    "get-childitem gci dir": Cmdlet(_get_child_item, "path filter", "file directory name"),
    "select-string sls": Cmdlet(_select_string, "pattern path", "list quiet simplematch casesensitive allmatches"),
    "test-path": Cmdlet(_test_path),
    "join-path": Cmdlet(_join_path, "path childpath"),
    "split-path": Cmdlet(_split_path, switches="leaf parent"),
    "write-output echo write": Cmdlet(_write_output, "inputobject"),
}
CMDLETS = {name: cmdlet for names, cmdlet in _ROWS.items() for name in names.split()}
