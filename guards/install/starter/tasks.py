"""Finds a repository's own tasks, in every workspace, and the programs that run them."""

from __future__ import annotations

import json
from typing import NamedTuple

from guards.core.wildcards import escaped
from guards.install.starter.inventory import Inventory
from guards.parsing.makefile import Makefile

# By lockfile. All but npm run a script with or without `run`.
_SCRIPT_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock*": "bun", "package-lock.json": "npm run"}
# By settings file. The shell analyser cannot see which programs these start.
_OPAQUE_RUNNERS = {
    "{J,j}ustfile": "just *",
    "Taskfile.y*ml": "task *",
    "turbo.json": "turbo *",
    "nx.json": "nx *",
    "vite.config.*": "vite *",
    "Rakefile": "rake *",
    "composer.json": "composer *",
    "tox.ini": "tox *",
    "noxfile.py": "nox *",
    "gradlew": "gradlew *",
    "pom.xml": "mvn* *",
    "build.rs": "cargo *",
    "*.csproj": "dotnet *",
    "CMakeLists.txt": "cmake *",
    "mix.exs": "mix *",
}


class ProjectTask(NamedTuple):
    """A make target or a package script."""

    runner: str
    name: str
    code: str

    @property
    def pattern(self) -> str:
        return f"{self.runner} {escaped(self.name)} *"


def find(inventory: Inventory) -> list[ProjectTask]:
    """Return the targets of each Makefile and the scripts of each package.json."""
    tasks = []
    for path in inventory.matching("Makefile"):
        rules = Makefile(inventory.text(path)).rules
        tasks += [ProjectTask("make", name, "\n".join(rule.recipe)) for name, rule in rules.items()]
    runners = [runner for lockfile, runner in _SCRIPT_RUNNERS.items() if inventory.matching(lockfile)] or ["npm run"]
    for path in inventory.matching("package.json"):
        for name, code in package_section(inventory, path, "scripts").items():
            tasks += [ProjectTask(runner, name, str(code)) for runner in runners]
    return [task for task in tasks if task.name.isprintable()]


def package_section(inventory: Inventory, path: str, key: str) -> dict[str, object]:
    """Return one object of a package.json, or an empty one if it is missing or the file does not parse."""
    try:
        return dict(json.loads(inventory.text(path))[key])
    except (ValueError, LookupError, TypeError):
        return {}


def opaque_runners(inventory: Inventory) -> list[str]:
    """Return patterns for the build tools whose tasks Guards cannot read, and which may start any generator."""
    return [pattern for settings, pattern in _OPAQUE_RUNNERS.items() if inventory.matching(settings)]
