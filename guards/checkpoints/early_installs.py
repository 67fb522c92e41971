"""The commands that can displace the shims, with no moment to repair them before git runs."""

from __future__ import annotations

import os
import re

from guards.install.condition import Condition
from guards.shell.effects import Command
from guards.system.hook_scripts import read_script

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_INSTALLS = ("install", "i", "ci", "add", "prepare")
_ALWAYS_INSTALL = ("husky", "simple-git-hooks", "yarn")  # even with no argument
# The scripts of package.json that an install runs. Lefthook is known by its name.
_SCRIPT_FOR_HOOKS = r'"(?:prepare|(?:pre|post)?install)"\s*:.*(?<!left)hook'


def displaces(command: Command, condition: Condition, root: str) -> bool:
    program = os.path.basename(command.argv[0])
    if not condition.displaced_by or not _installs(program, command.argv[1:]):
        return False
    if program in _PACKAGE_MANAGERS:
        return any(_sets_hooks_up(folder, condition) for folder in {root, command.cwd or root})
    return program in condition.displaced_by


def _installs(program: str, arguments: list[str]) -> bool:
    if not arguments:
        return program in _ALWAYS_INSTALL
    return program == "husky" or any(word in _INSTALLS for word in arguments[:2])


def _sets_hooks_up(folder: str, condition: Condition) -> bool:
    names = [rf"\b{name}\b" for name in condition.displaced_by]
    return bool(re.search("|".join([_SCRIPT_FOR_HOOKS, *names]), read_script(f"{folder}/package.json"), re.IGNORECASE))
