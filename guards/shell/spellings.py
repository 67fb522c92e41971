"""The equivalent ways to write one command, against which the map's command patterns are matched."""

from __future__ import annotations

import os
import re

from guards.parsing.options import Options
from guards.shell.effects import Spelling

_INTERPRETER = re.compile(r"(python|pypy|pip)[\d.]*|(?:ba|z|da)?sh|node|tsx|ruby|perl|php")
_NEUTRAL_OPTION = re.compile(
    r"-q|--quiet|--silent|--verbose|\+[\w.-]+"
)  # the last is a toolchain: `cargo +nightly fmt`
MAX_SPELLINGS = 16
MAX_WORDS = 100  # no pattern is longer, and xargs can hand a program thousands of files


def spellings_of(argv: list[str], cwd: str | None) -> tuple[Spelling, ...]:
    """Return the command's spellings, first the one that was typed. Runners such as `npx` add theirs later."""
    found = [tuple(argv[:MAX_WORDS])]
    for spelling in found:
        for other in _variants(spelling, cwd):
            if other and other not in found and len(found) < MAX_SPELLINGS:
                found.append(other)
    return tuple(found)


def _variants(spelling: Spelling, cwd: str | None) -> list[Spelling]:
    program = spelling[0]
    arguments = spelling[1:]
    found = [(name, *arguments) for name in _program_names(program, cwd)]
    if interpreter := _INTERPRETER.fullmatch(program):
        if family := interpreter[1]:  # python3.12
            found += [(family, *arguments), (family + "3", *arguments)]
        found += _started_by(program, list(arguments), cwd)
    elif program == "go" and arguments[:1] in (("run",), ("tool",)) and arguments[1:]:
        found.append((without_version(arguments[1]).rpartition("/")[2], *arguments[2:]))
    elif arguments and _NEUTRAL_OPTION.fullmatch(arguments[0]):
        found.append((program, *arguments[1:]))
    return found


def _program_names(program: str, cwd: str | None) -> list[str]:
    folder, slash, name = program.rpartition("/")
    if not slash:
        return []
    names = _relative(program, cwd)
    if os.path.basename(folder) in ("bin", ".bin", "sbin") and _is_installed(folder):
        names.append(name)
    return names


def _is_installed(folder: str) -> bool:
    """Whether a `bin` folder belongs to an environment, like `.venv/bin`, and not to the project itself."""
    return "/" in folder.removeprefix("./")


def _relative(path: str, cwd: str | None) -> list[str]:
    if cwd:
        path = path.removeprefix(cwd + "/")
    if path.startswith("/"):
        return []
    path = os.path.normpath(path)
    return [path, "./" + path]


def _started_by(interpreter: str, arguments: list[str], cwd: str | None) -> list[Spelling]:
    """Return what an interpreter runs: `python -m ruff` is `ruff`, and `bash ./gen.sh` is `./gen.sh`."""
    options = Options(arguments, "-W -X", stop_at_operand=True)
    if not options.operands or interpreter.startswith("pip"):
        return []
    first, *rest = options.operands
    if options.has("-m"):
        return [(first, *rest), (first.replace("_", "-"), *rest)]
    if options.has("-c") or (options.has("-e -p -r") and not interpreter.endswith("sh")):
        return []
    scripts = _relative(first, cwd)
    return [(interpreter, script, *rest) for script in scripts[:1]] + [(script, *rest) for script in scripts[1:]]


def without_version(package: str) -> str:
    """Return a package's program: `prettier` for `prettier@3`, and `biome` for `@biomejs/biome@latest`."""
    if package.startswith("@"):
        package = package.partition("/")[2]
    return re.split(r"@|[=~<>]=|\[", package, maxsplit=1)[0] or package
