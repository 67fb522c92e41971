"""mise: the tasks of its configuration, those that are files, and `mise exec`."""

from __future__ import annotations

import os
import re
import shlex
from typing import NamedTuple

from guards.core.wildcards import wildcard_match
from guards.parsing.options import Options, split_at
from guards.shell.effects import UNKNOWN
from guards.shell.programs import delegation
from guards.shell.state import Shell, Stream
from guards.shell.tasks import execution

_CONFIGURATIONS = "mise.toml .mise.toml mise/config.toml .mise/config.toml .config/mise.toml .config/mise/config.toml"
_TASK_FOLDERS = "mise-tasks .mise-tasks mise/tasks .mise/tasks .config/mise/tasks"
_VALUE_OPTIONS = "-C --cd -E --env -j --jobs -o --output"
_OWN_COMMANDS = frozenset(
    "activate cache config current doctor env help i install list ls outdated plugins self-update set settings "
    "tasks trust u uninstall up upgrade use version watch where which".split()
)


class _MiseTask(NamedTuple):
    code: list[str]
    depends: list[str]
    folder: str = ""
    may_be_fresh: bool = False  # with `sources`, mise skips a task whose outputs are newer


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    shell.mark_opaque()
    global_options = Options(arguments, _VALUE_OPTIONS, stop_at_operand=True)
    verb, *words = global_options.operands or ["help"]
    if verb in ("exec", "x"):
        return delegation.run_in_environment(shell, split_at(words, "--")[1], stdin)
    if verb in _OWN_COMMANDS:
        return None
    call = Options(words if verb in ("run", "r") else global_options.operands, _VALUE_OPTIONS, stop_at_operand=True)
    call.given += global_options.given
    if not call.has("-n --dry-run -h --help"):
        _run_tasks(shell, call)
    return None


def _run_tasks(shell: Shell, call: Options) -> None:
    project = _project(shell, shell.path(call.value("-C --cd", ".")))
    if project is None:
        return
    first_command = len(shell.effects.commands)
    first_write = len(shell.effects.writes)
    rest = call.operands or ["default"]
    while rest:
        words, rest = split_at(rest, ":::")
        if words:
            project.follow(words[0], [word for word in words[1:] if word != "--"])
    execution.propagate_dry_run(shell, first_command, first_write)


def _project(shell: Shell, start: str | None) -> _MiseProject | None:
    for folder in execution.folders_upward(start):
        for name in _CONFIGURATIONS.split():
            text = execution.read_task_file(shell, f"{folder}/{name}")
            if text is not None:
                return _MiseProject(shell, folder, _tasks_in(text))
        if any(shell.disk.is_directory(f"{folder}/{name}") for name in _TASK_FOLDERS.split()):
            return _MiseProject(shell, folder, {})
    return None


def _tasks_in(text: str) -> dict[str, _MiseTask]:
    import tomllib  # costly, and only mise needs it

    try:
        table = tomllib.loads(text).get("tasks")
    except (ValueError, RecursionError):
        return {}
    if not isinstance(table, dict):
        return {}
    tasks = {}
    for name, entry in table.items():
        fields = entry if isinstance(entry, dict) else {"run": entry}
        code = _strings(fields.get("run")) or [shlex.quote(file) for file in _strings(fields.get("file"))]
        task = _MiseTask(
            code, _strings(fields.get("depends")), "".join(_strings(fields.get("dir"))), "sources" in fields
        )
        for each in [name, *_strings(fields.get("alias"))]:
            tasks[each] = task
    return tasks


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def _is_shell_code(code: str) -> bool:
    first_line = code.lstrip().partition("\n")[0]
    return not first_line.startswith("#!") or re.search(r"\b(?:ba|z|da)?sh\b", first_line) is not None


class _MiseProject:
    def __init__(self, shell: Shell, root: str, tasks: dict[str, _MiseTask]) -> None:
        self._shell = shell
        self._root = root
        self._tasks = tasks
        self._done: set[str] = set()

    def follow(self, name: str, arguments: list[str]) -> None:
        key = f"{self._root}/mise {name}"
        task = self._tasks.get(name) or self._file_task(name)
        if task is None or name in self._done or not execution.may_enter(self._shell, key):
            return
        self._done.add(name)
        with execution.running_task(self._shell, key, [("mise", "run", name, *arguments), ("mise", name, *arguments)]):
            for pattern in task.depends:
                for other in self._names(pattern.partition(" ")[0]):
                    self.follow(other, [])
            self._run(task, arguments)

    def _run(self, task: _MiseTask, arguments: list[str]) -> None:
        folder = self._shell.path(os.path.join(self._root, self._render(task.folder)))
        scripts = [self._render(code).strip() for code in task.code]
        if scripts and "\n" not in scripts[-1]:
            scripts[-1] += " " + shlex.join(arguments)
        for code in filter(_is_shell_code, scripts):
            execution.run_code(self._shell, code, folder, is_certain=not task.may_be_fresh)

    def _render(self, template: str) -> str:
        text = re.sub(r"\{\{ *config_root *\}\}", lambda _: self._root, template)
        return re.sub(r"\{[{%][^{}]*[}%]\}", UNKNOWN, text)

    def _names(self, pattern: str) -> list[str]:
        if "*" not in pattern:
            return [pattern]
        names = list(self._tasks)
        for folder in _TASK_FOLDERS.split():
            names += [file.replace("/", ":") for file in self._shell.disk.files_below(f"{self._root}/{folder}")]
        return [name for name in names if wildcard_match(pattern, name)]

    def _file_task(self, name: str) -> _MiseTask | None:
        if UNKNOWN in name:
            return None
        for folder in _TASK_FOLDERS.split():
            path = f"{self._root}/{folder}/{name.replace(':', '/')}"
            for candidate in (path, path + ".sh", path + "/_default"):
                if code := execution.read_task_file(self._shell, candidate):
                    return _file_task(code)
        return None


def _file_task(code: str) -> _MiseTask:
    settings = dict(re.findall(r"^# ?\[?MISE\]? +(\w+) *= *(.*)$", code, re.MULTILINE))
    depends = re.findall(r'"([^"]+)"', settings.get("depends", ""))
    return _MiseTask([code], depends, settings.get("dir", "").strip('"'), "sources" in settings)
