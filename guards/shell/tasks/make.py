"""make: the recipes of the named targets and of their prerequisites."""

from __future__ import annotations

import os

from guards.parsing.makefile import Makefile, MakeRule
from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN
from guards.shell.state import Shell, Stream
from guards.shell.tasks import execution

_VALUE_OPTIONS = "-C -f -I -o -W -j? -l? --directory --file --makefile --include-dir"
_MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")
MAX_TARGETS = 100


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    shell.mark_opaque()
    options = Options(arguments, _VALUE_OPTIONS)
    folder = shell.path(os.path.join(".", *options.values("-C --directory")))
    if folder is None or options.has("-n -q -t --just-print --dry-run --recon --question --touch --help"):
        return
    makefile = _read(shell, folder, options)
    goals = [word for word in options.operands if "=" not in word and not word.isdecimal()]  # the 4 of `-j 4`
    first_command = len(shell.effects.commands)
    first_write = len(shell.effects.writes)
    build = _MakeRun(shell, makefile, folder)
    for goal in goals or [makefile.default_goal()]:
        build.make(goal, is_certain=True)
    execution.propagate_dry_run(shell, first_command, first_write)


def _read(shell: Shell, folder: str, options: Options) -> Makefile:
    overrides = {"CURDIR": folder, "PWD": folder}
    for word in options.operands:
        name, equals, value = word.partition("=")
        if equals:
            overrides[name] = value
    makefile = Makefile(overrides=overrides, unknown=UNKNOWN)
    makefile.variables["HOME"] = shell.value("HOME") or UNKNOWN
    for name in options.values("-f --file --makefile") or _MAKEFILE_NAMES:
        if text := execution.read_task_file(shell, os.path.join(folder, name)):
            makefile.read(text)
            break
    for name in makefile.includes[:10]:
        if UNKNOWN not in name:
            makefile.read(execution.read_task_file(shell, os.path.join(folder, name)) or "")
    return makefile


class _MakeRun:
    def __init__(self, shell: Shell, makefile: Makefile, folder: str) -> None:
        self._shell = shell
        self._makefile = makefile
        self._folder = folder
        self._made: set[str] = set()
        self._phony = makefile.rules.get(".PHONY", MakeRule()).prerequisites

    def make(self, target: str, is_certain: bool) -> None:
        rule = self._makefile.rules.get(target)
        task = f"{self._folder}/Makefile {target}"
        if rule is None or UNKNOWN in target or target in self._made or len(self._made) > MAX_TARGETS:
            return
        if not execution.may_enter(self._shell, task):
            return
        self._made.add(target)
        is_certain = is_certain and not rule.is_conditional
        with execution.running_task(self._shell, task, [("make", target)]):
            for name in rule.prerequisites:
                self.make(name, is_certain)
            self._run_recipe(target, is_certain)

    def _run_recipe(self, target: str, is_certain: bool) -> None:
        if target not in self._phony and self._shell.exists(os.path.join(self._folder, target)):
            is_certain = False  # it may be up to date
        lines = [line.lstrip("@-+ \t") for line in self._makefile.recipe(target)]
        if ".ONESHELL" in self._makefile.rules:
            lines = ["\n".join(lines)]
        for line in lines:
            execution.run_code(self._shell, line, self._folder, is_certain)
