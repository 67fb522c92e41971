"""npm, pnpm, yarn and bun: the scripts of `package.json`, and the programs that they start directly."""

from __future__ import annotations

import json
import os
import shlex
from typing import NamedTuple

from guards.parsing.options import Options, split_at
from guards.shell.programs import interpreters, wrappers
from guards.shell.programs.wrapper_table import DIRECTORY_OPTIONS
from guards.shell.state import Shell, Stream
from guards.shell.tasks import execution

_FILTERS = "--filter -F --workspace"
_VALUE_OPTIONS = f"{DIRECTORY_OPTIONS} {_FILTERS} --loglevel --registry"
_NPM_SHORTHANDS = {"test": "test", "t": "test", "start": "start", "stop": "stop", "restart": "restart"}
# After any other word, pnpm, yarn and bun look for a script or an installed program.
_OWN_COMMANDS = frozenset(
    "add audit bin cache ci config create dedupe deploy env fetch help i import info init install licenses link list "
    "ls outdated pack patch plugin pm prune publish rebuild remove rm root set store un uninstall unlink up update "
    "upgrade version view why workspace workspaces".split()
)


class _Package(NamedTuple):
    folder: str
    name: str
    scripts: dict[str, str]


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> Stream | None:
    shell.mark_opaque()
    global_options = Options(_expand_workspace_flag(name, arguments), _VALUE_OPTIONS, stop_at_operand=True)
    verb, *words = global_options.operands or [""]
    if verb in ("exec", "dlx", "x"):
        return wrappers.run_package(shell, words, stdin, wrappers.directory_of(shell, global_options, shell.cwd))
    if verb == "init" and not Options(words).operands:
        shell.write("package.json", f"{name} init")
    elif name == "yarn" and verb == "workspace" and words:
        return run(shell, name, ["--filter", *words], stdin)
    elif call := _script_call(name, global_options):
        return _run_named(shell, name, call, stdin)
    if name == "bun":
        interpreters.run(shell, name, arguments, stdin)
    return None


def _script_call(name: str, global_options: Options) -> Options | None:
    """Return the package manager's options, with the script and its arguments as operands."""
    verb, *words = global_options.operands or [""]
    if verb not in ("run", "run-script"):
        script = _implied_script(name, verb, global_options)
        if not script:
            return None
        words = [script, *words]
    # npm takes every option before `--` for itself
    call = Options(words, _VALUE_OPTIONS, stop_at_operand=name != "npm")
    call.given = global_options.given + call.given
    if call.operand(1) == "--":
        del call.operands[1]
    return call if call.operands else None


def _implied_script(name: str, verb: str, global_options: Options) -> str:
    if name == "npm":
        return _NPM_SHORTHANDS.get(verb, "")
    if name == "bun" and (verb in ("test", "build") or global_options.has("-e -p --eval --print")):
        return ""
    return "" if verb in _OWN_COMMANDS else verb


def _run_named(shell: Shell, name: str, call: Options, stdin: Stream) -> Stream | None:
    script = call.operands[0]
    packages = [package for package in _packages(shell, call) if script in package.scripts]
    if packages:
        first_command = len(shell.effects.commands)
        first_write = len(shell.effects.writes)
        for package in packages:
            _follow(shell, name, package, call)
        execution.propagate_dry_run(shell, first_command, first_write)
    elif name == "bun" and "." in script:
        interpreters.run(shell, name, call.operands, stdin)
    elif name != "npm":
        return wrappers.run_package(shell, call.operands, stdin, wrappers.directory_of(shell, call, shell.cwd))
    return None


def _follow(shell: Shell, name: str, package: _Package, call: Options) -> None:
    script, *arguments = call.operands
    task = f"{package.folder}/package.json {script}"
    if not execution.may_enter(shell, task):
        return
    spellings = [(name, "run", script, *arguments), (name, script, *arguments)]
    with execution.running_task(shell, task, spellings):
        has_hooks = not call.has("--ignore-scripts")
        is_sure_of_hooks = name in ("npm", "bun")  # whether pnpm and yarn run them depends on the version
        if has_hooks and (before := package.scripts.get("pre" + script)):
            execution.run_code(shell, before, package.folder, is_sure_of_hooks)
        execution.run_code(shell, f"{package.scripts[script]} {shlex.join(arguments)}", package.folder)
        if has_hooks and (after := package.scripts.get("post" + script)):
            execution.run_code(shell, after, package.folder, is_sure_of_hooks)


def _packages(shell: Shell, call: Options) -> list[_Package]:
    start = shell.path(call.value(DIRECTORY_OPTIONS, "."))
    nearest = next(filter(None, (_read(shell, folder) for folder in execution.folders_upward(start))), None)
    if nearest is None:
        return []
    if not call.has(f"{_FILTERS} -r --recursive --workspaces"):
        return [nearest]
    wanted = {each.removeprefix("./") for each in call.values(_FILTERS)}
    members = _members(shell, nearest.folder)
    return [each for each in members if not wanted or {each.name, each.folder[len(nearest.folder) + 1 :]} & wanted]


def _members(shell: Shell, root: str) -> list[_Package]:
    """Find a workspace's packages in the usual folders."""
    files = shell.disk.glob("*/package.json", root, set())
    for group in ("packages", "apps", "libs", "services", "tools"):
        files += shell.disk.glob(f"{group}/*/package.json", root, set())
    return list(filter(None, (_read(shell, os.path.dirname(f"{root}/{file}")) for file in files[:50])))


def _read(shell: Shell, folder: str) -> _Package | None:
    try:
        manifest = json.loads(execution.read_task_file(shell, folder + "/package.json") or "")
    except (ValueError, RecursionError):
        return None
    if not isinstance(manifest, dict):
        return None
    scripts = manifest.get("scripts")
    if not isinstance(scripts, dict):
        scripts = {}
    scripts = {name: code for name, code in scripts.items() if isinstance(code, str)}
    return _Package(folder, str(manifest.get("name")), scripts)


def _expand_workspace_flag(name: str, arguments: list[str]) -> list[str]:
    """Rewrite npm's `-w` as `--workspace`. pnpm's `-w` takes no value."""
    if name != "npm":
        return arguments
    own, rest = split_at(arguments, "--")
    own = ["--workspace" if word == "-w" else word for word in own]
    return [*own, "--", *rest] if rest else own
