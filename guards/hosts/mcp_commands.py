"""The shell command of an MCP tool that takes one."""

from __future__ import annotations

import shlex
from typing import Any

from guards.hosts.mcp_names import Name, bare_key

_POWERSHELLS = frozenset(("powershell", "pwsh"))
_SHELLS = _POWERSHELLS | frozenset("shell bash sh zsh terminal".split())
_RUN_WORDS = frozenset("run execute exec start spawn launch".split())
_COMMANDS = frozenset("command commands cmd process subprocess cli script".split())
_READ_ONLY_WORDS = frozenset(
    "explain check validate lint parse suggest search get list read history allow block".split()
)
_STORAGE_WORDS = frozenset(
    "create add save store set update edit write register schedule remove delete log record".split()
)
# Their `execute_command` takes a language of their own.
_OTHER_LANGUAGES = frozenset(
    "gdb lldb pdb debugger db database query sql sqlite mysql postgres redis mongo mongodb "
    "rcon minecraft vim nvim neovim obsidian unity godot blender "
    "browser playwright puppeteer selenium chrome javascript js python applescript osascript".split()
)
_COMMAND_KEYS = ("command", "cmd", "commandline", "shellcommand", "argv", "commands", "script")
_ARGUMENT_KEYS = ("args", "arguments")
_FOLDER_KEYS = ("cwd", "workdir", "workingdir", "workingdirectory", "directory", "dir", "projectpath", "repopath")


def command_of(called: Name, arguments: dict[str, Any]) -> str:
    """Return the tool's command, with a `cd` in front if it names a folder, or "" if it runs no local shell."""
    given = _flattened(arguments)
    if called.works_elsewhere(given):
        return ""
    command = _git_command(given) if _runs_git(called) else _shell_command(called, given)
    folder = next((given[key] for key in _FOLDER_KEYS if isinstance(given.get(key), str)), "")
    if command and folder:
        return f"cd {_quoted_folder(folder)}; {command}"
    return command


def is_powershell(called: Name, arguments: dict[str, Any]) -> bool:
    return not _POWERSHELLS.isdisjoint([*called.whole, str(arguments.get("shell")).lower()])


def _flattened(arguments: dict[str, Any]) -> dict[str, Any]:
    """Merge in the nested object in which some tools take all their arguments, and normalise the keys."""
    objects = [value for value in arguments.values() if isinstance(value, dict)]
    if len(objects) == 1:
        arguments = objects[0] | arguments
    return {bare_key(key): value for key, value in arguments.items() if value}


def _runs_git(called: Name) -> bool:
    return set(called.own) - _RUN_WORDS - _COMMANDS == {"git"}


def _git_command(given: dict[str, Any]) -> str:
    words = _text_of("command", {"command": "git"} | given)
    return "git " + words.removeprefix("git ") if words else ""


def _shell_command(called: Name, given: dict[str, Any]) -> str:
    key = next((key for key in _COMMAND_KEYS if key in given), "")
    if not key or _runs_no_shell(called, given):
        return ""
    text = _text_of(key, given)
    # A single word is as often the name of one of the tool's own actions.
    is_a_command_line = key != "script" and " " in text and _STORAGE_WORDS.isdisjoint(called.own)
    return text if is_a_command_line or _is_named_for_commands(called) else ""


def _runs_no_shell(called: Name, given: dict[str, Any]) -> bool:
    language = str(given.get("language") or given.get("interpreter") or "sh").rpartition("/")[2]
    if not _READ_ONLY_WORDS.isdisjoint(called.own) or language.lower() not in _SHELLS:
        return True
    return _SHELLS.isdisjoint(called.own) and not _OTHER_LANGUAGES.isdisjoint(called.whole)


def _is_named_for_commands(called: Name) -> bool:
    own = set(called.own)
    if own & _SHELLS:
        return True
    if own & _RUN_WORDS:
        return bool(own & _COMMANDS) or called.own[-1] in _RUN_WORDS
    return own <= _COMMANDS


def _text_of(key: str, given: dict[str, Any]) -> str:
    value = given[key]
    more: Any = next((given[name] for name in _ARGUMENT_KEYS if name in given), [])
    if isinstance(more, list):
        more = shlex.join(map(str, more))
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        value = "\n".join(value) if key == "commands" else shlex.join(value)
    if not isinstance(value, str) or not isinstance(more, str):
        return ""
    return f"{value} {more}" if more else value


def _quoted_folder(folder: str) -> str:
    if folder.startswith("~/"):
        return "~/" + shlex.quote(folder[2:])
    return shlex.quote(folder)
