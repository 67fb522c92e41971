"""Finds the files that make up a spec's runner.

A change to one makes a result stale, and a control may not touch them.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from guards.core.errors import GuardsError
from guards.core.text import decode
from guards.parsing.makefile import Makefile
from guards.shell import named_files
from guards.system import files, jsonc
from guards.verification.specs.spec_files import PROMPT, Spec

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn")
_RECIPES = {"make": "Makefile", "just": "justfile", "tox": "tox.ini", "composer": "composer.json"}
_RECIPES |= dict.fromkeys(_PACKAGE_MANAGERS, "package.json")
_INPUT = re.compile(r"(?<!<)< *(\w[\w./-]*|\./[\w./-]+)")
# What each runner looks for when it is given no test. A `*` also matches slashes.
_DISCOVERED = {
    "pytest unittest": ("test*.py", "*/test*.py", "*_test.py", "conftest.py", "*/conftest.py"),
    "jest vitest mocha --test": ("*.test.*[jt]s*", "*.spec.*[jt]s*", "test/*[jt]s", "*__tests__/*"),
    "phpunit pest": ("*Test.php",),
    "rspec": ("*_spec.rb",),
    "go": ("*_test.go",),
    "cargo": ("tests/*.rs", "*/tests/*.rs"),
    "mvn mvnw gradle gradlew": ("src/test/*", "*/src/test/*"),
}
_DOTTED_NAME = re.compile(r"\w+(?:\.\w+)+")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|conftest|tests?|[^/]*(?:[._-](?:tests?|spec)|[a-z0-9]Tests?))\.\w+$")


@dataclass(frozen=True)
class RunnerFiles:
    """Paths are from the folder in which the spec's commands start. They need not exist."""

    programs: tuple[str, ...] = ()  # scripts, tests and recipes, which are run
    arguments: tuple[str, ...] = ()  # every other word: a file, a folder, a glob, or no path at all


def is_test(path: str) -> bool:
    """Whether the file is named like a test."""
    return bool(_TEST_FILE.search(path))


def of(spec: Spec, home: str, agent_command: str | None) -> RunnerFiles:
    main = (agent_command or "") if spec.runner == PROMPT else spec.command()
    commands = _with_recipes(home, [spec.text("ready"), main])
    words = [word for command in commands for word in named_files.words_of(command)]
    programs = [file for program, file in _RECIPES.items() if program in words]
    tests = [os.path.normpath(test.partition("::")[0].lstrip("/")) for test in spec.words("test")]
    programs += [test for test in tests if os.path.isfile(f"{home}/{test}")]
    arguments = [*words, *tests]
    for command in commands:
        programs += _programs_of(command)
        arguments += _unnamed_files_of(command, home)
    return RunnerFiles(tuple(dict.fromkeys(programs)), tuple(dict.fromkeys(arguments)))


def from_root(spec: Spec, root: str, agent_command: str | None) -> RunnerFiles:
    """Like `of`, with paths relative to `root`. An invalid spec has no runner files."""
    home = spec.home(root)
    try:
        found = of(spec, home, agent_command)
    except GuardsError:
        return RunnerFiles()

    def moved(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(os.path.relpath(f"{home}/{path}", root) for path in paths)

    return RunnerFiles(moved(found.programs), moved(found.arguments))


def _programs_of(command: str) -> list[str]:
    found = named_files.scripts_of(command) + named_files.modules_of(command)
    words = named_files.words_of(command)
    if "unittest" in words:
        found += [path for word in words for path in _modules_in(word)]
    return found


def _unnamed_files_of(command: str, home: str) -> list[str]:
    """Return the files that a command reads without naming them: stdin, settings and discovered tests."""
    words = named_files.words_of(command)
    names = {os.path.basename(word) for word in words}
    tests = [path for path in (*words, *_programs_of(command)) if _holds_a_test(f"{home}/{path}")]
    found = [os.path.normpath(path) for path in _INPUT.findall(command)]
    for runners, globs in _DISCOVERED.items():
        if not tests and not names.isdisjoint(runners.split()):
            found += globs
    if "pytest" in names:
        found += ["pytest.ini", *(str(folder / "conftest.py") for test in tests for folder in Path(test).parents)]
    if "phpunit" in names:
        found += ["phpunit.xml", "phpunit.xml.dist"]
    return found


def _holds_a_test(path: str) -> bool:
    """Whether a file, folder or glob contains a test."""
    if os.path.isdir(path):
        return any(is_test(name) for _, _, names in os.walk(path) for name in names)
    return is_test(path) and ("*" in path or os.path.isfile(path))


def _modules_in(word: str) -> list[str]:
    """Return the files that a unittest name such as `package.module.Class.method` may refer to."""
    names = word.split(".")
    if not word.isidentifier() and not _DOTTED_NAME.fullmatch(word):
        return []
    return ["/".join(names[:count]) + ".py" for count in range(1, len(names) + 1)]


def _with_recipes(home: str, commands: list[str]) -> list[str]:
    """Add the commands behind `npm test`, `composer test` and `make check`, recursively."""
    found: list[str] = []
    waiting = list(commands)
    while waiting:
        command = waiting.pop(0)
        if command not in found:
            found.append(command)
            waiting += _recipes_of(home, named_files.words_of(command))
    return found


def _recipes_of(home: str, words: list[str]) -> list[str]:
    found = []
    for file in {_RECIPES[program] for program in (*_PACKAGE_MANAGERS, "composer") if program in words}:
        found += _scripts_in(Path(home, file), words)
    if "make" in words:
        makefile = Makefile(decode(files.read(f"{home}/Makefile") or b""))
        for target, rule in makefile.rules.items():
            if target in words:
                found.append(" ".join(["make", *rule.prerequisites]))
                found += [line.lstrip("@+-") for line in makefile.recipe(target)]
    return found


def _scripts_in(manifest: Path, names: list[str]) -> list[str]:
    scripts = jsonc.read(manifest).get("scripts")
    if not isinstance(scripts, dict):
        return []
    return [line for name, line in scripts.items() if name in names and isinstance(line, str)]
