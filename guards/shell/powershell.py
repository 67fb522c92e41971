"""What a PowerShell command certainly does. The rest is left to the after-check, so it is never read-only."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from guards.shell import syntax
from guards.shell.analysis import Interpreter
from guards.shell.effects import REPLACE, UNKNOWN, WRITE, Command, Effects
from guards.shell.powershell_syntax import Statement, statements
from guards.shell.programs import files
from guards.shell.state import Shell

_ALIASES = {
    "set-content": "",
    "add-content": "ac",
    "clear-content": "clc",
    "out-file": "",
    "tee-object": "tee",
    "export-csv": "epcsv",
    "new-item": "ni",
    "remove-item": "ri rm del erase rd",
    "move-item": "mi mv move",
    "copy-item": "cpi cp copy",
    "rename-item": "rni ren",
    "set-location": "sl cd chdir",
    "push-location": "pushd",
    "pop-location": "popd",
    "get-content": "gc cat type",
}
_CMDLETS = {name: cmdlet for cmdlet, aliases in _ALIASES.items() for name in (cmdlet, *aliases.split())}
# A parameter may be cut short. The first that begins so is meant.
_VALUE_OPTIONS = (
    "path literalpath filepath destination newname name value itemtype type encoding filter include exclude "
    "inputobject width delimiter target stream variable erroraction warningaction ea wa totalcount tail"
).split()
_SWITCHES = "recurse force append whatif nonewline noclobber passthru confirm verbose raw notypeinformation".split()
_PATH = ("path", "literalpath", "filepath")
_PICKING = ("filter", "include", "exclude", "whatif", "stream", "variable")  # with one, the target is not certain
_KEYWORDS = "if elseif else for foreach while do switch try catch finally function filter param trap".split()


class _Call(NamedTuple):
    name: str  # as typed
    named: dict[str, list[str]]
    positional: list[list[str]]  # `a, b` is one argument

    def take(self, *parameters: str) -> list[str]:
        """The value of one of `parameters`, or else the next argument that has no name."""
        for parameter in parameters:
            if parameter in self.named:
                return self.named[parameter]
        return self.positional.pop(0) if self.positional else []


def analyse(command: str, cwd: str, environ: Mapping[str, str]) -> Effects:
    syntax.check_size(command)
    shell = Interpreter(cwd, environ)
    shell.effects.hidden_writes = True
    folders: list[str | None] = []
    for statement in statements(command):
        shell.steps_left -= 1
        if shell.steps_left < 0 or _program(statement).lower() in ("exit", "return", "throw"):
            break
        _run(shell, statement, folders)
    return shell.finish()


def _program(statement: Statement) -> str:
    return statement.arguments[0].items[0] if statement.arguments else ""


def _run(shell: Shell, statement: Statement, folders: list[str | None]) -> None:
    shell.current_command = None
    for target in statement.targets:
        shell.write(_as_path(shell, target), "the redirection >")
    program = _program(statement)
    if variable := statement.variable:
        shell.assign(variable, program if len(statement.arguments) == 1 else UNKNOWN)
    elif statement.is_command and program.lower() not in _KEYWORDS:
        _run_command(shell, statement, folders)
    if statement.may_move:
        shell.cwd = None


def _run_command(shell: Shell, statement: Statement, folders: list[str | None]) -> None:
    program, *words = [item for argument in statement.arguments for item in argument.items]
    cmdlet = _CMDLETS.get(program.lower())
    call = _bound(statement) if cmdlet else None
    if cmdlet and call:
        shell.current_command = Command([program, *words], shell.cwd, opaque=False, spellings=((program, *words),))
        shell.effects.commands.append(shell.current_command)
        _run_cmdlet(shell, cmdlet, call, folders)
    elif cmdlet and cmdlet.endswith("-location"):
        shell.cwd = None
    else:  # away from Windows, `rm -rf` and its like are the system's own programs
        shell.run_program([program.replace("\\", "/").removesuffix(".exe"), *words])


def _bound(statement: Statement) -> _Call | None:
    """None if a parameter is not one that we know."""
    call = _Call(_program(statement), {}, [])
    rest = iter(statement.arguments[1:])
    for argument in rest:
        if not argument.is_parameter:
            call.positional.append(argument.items)
            continue
        given, colon, value = argument.items[0].removeprefix("-").partition(":")
        name = _parameter(given.lower())
        if name is None:
            return None
        if colon and value == UNKNOWN and name in _SWITCHES and name != "whatif":
            continue
        if colon or name in _SWITCHES:
            call.named[name] = [value, *argument.items[1:]]
        else:
            following = next(rest, None)
            call.named[name] = following.items if following else []
    return call


def _parameter(given: str) -> str | None:
    if given == "f":  # PowerShell finds it ambiguous, so this is the system's own `rm -f`
        return None
    return next((name for name in (*_VALUE_OPTIONS, *_SWITCHES) if name.startswith(given)), None)


def _as_path(shell: Shell, word: str) -> str:
    word = word.replace("\\", "/")
    if word.startswith("~/"):
        return (shell.value("HOME") or UNKNOWN) + word.removeprefix("~")
    return UNKNOWN if re.match(r"\w+:", word) else word  # a drive, such as Env:


def _paths(shell: Shell, call: _Call) -> list[str]:
    found = []
    for word in call.take(*_PATH):
        path = _as_path(shell, word)
        if "literalpath" in call.named or UNKNOWN in path or not re.search(r"[*?]", path):
            found.append(path)
        elif shell.cwd:
            found += shell.disk.glob(path, shell.cwd, set())
    return found


def _run_cmdlet(shell: Shell, cmdlet: str, call: _Call, folders: list[str | None]) -> None:
    if any(parameter in call.named for parameter in _PICKING):
        return
    paths = _paths(shell, call)
    if cmdlet.endswith("-location"):
        _change_folder(shell, cmdlet, paths, folders)
    elif cmdlet == "new-item":
        _create(shell, call, paths or ["."])
    elif cmdlet == "remove-item":
        _remove(shell, call, paths)
    elif cmdlet.endswith("-item"):
        _transfer(shell, cmdlet, call, paths)
    else:
        _use_content(shell, cmdlet, call, paths)


def _use_content(shell: Shell, cmdlet: str, call: _Call, paths: list[str]) -> None:
    for path in paths:
        if cmdlet == "get-content":
            shell.record_read(path)
        else:
            shell.write(path, call.name, appends=cmdlet == "add-content" or "append" in call.named)


def _change_folder(shell: Shell, cmdlet: str, paths: list[str], folders: list[str | None]) -> None:
    if cmdlet == "pop-location":
        shell.cwd = folders.pop() if folders else None
        return
    if cmdlet == "push-location":
        folders.append(shell.cwd)
    shell.cwd = shell.path(paths[0]) if paths and shell.is_directory(paths[0]) else None


def _create(shell: Shell, call: _Call, paths: list[str]) -> None:
    kind = "".join(call.named.get("itemtype") or call.named.get("type", [])).lower()
    name = _as_path(shell, "".join(call.named.get("name", [])))
    for path in paths:
        path = os.path.join(path, name) if name else path
        if kind.startswith("d"):
            shell.make_directory(path)
        elif "force" in call.named or not shell.exists(path):
            shell.write(path, call.name)


def _remove(shell: Shell, call: _Call, paths: list[str]) -> None:
    if call.name == "rm":  # the system's own takes several
        paths += [_as_path(shell, item) for items in call.positional for item in items]
    recursive = "recurse" in call.named
    shell.record_loss(call.name, [path for path in paths if recursive or not shell.is_directory(path)])
    for path in paths:
        shell.remove(path, call.name, recursive)


def _transfer(shell: Shell, cmdlet: str, call: _Call, sources: list[str]) -> None:
    destination = _as_path(shell, "".join(call.take("destination", "newname"))) or "."
    for source in sources:
        target = destination
        if cmdlet == "rename-item":
            target = os.path.join(os.path.dirname(source), os.path.basename(destination))
        elif shell.is_directory(destination):
            target = f"{destination}/{os.path.basename(source.rstrip('/'))}"
        if cmdlet != "copy-item":
            files.move(shell, source, target, call.name)
        elif not shell.is_directory(source):
            files.copy_content(shell, source, target, call.name, WRITE)
        elif "recurse" in call.named:
            shell.write_tree(target, call.name, REPLACE, source)
