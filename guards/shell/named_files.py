"""Lists the repository files that a command names or runs."""

from __future__ import annotations

import os
import re

from guards.shell.analysis import analyse
from guards.shell.effects import UNKNOWN

_INTERPRETER = re.compile(
    r"(?:ba|z|da)?sh|python[\d.]*|node|tsx|php|ruby|perl|lua|pytest|phpunit|jest|vitest|rspec|bats"
)
_FAKE_ROOT = "/guards-nowhere"  # an empty place, so that the answer does not depend on what exists


def _commands(command: str) -> list[tuple[str, list[str]]]:
    """Return (directory, argv) for each program. The unknown program in front makes every `cd` succeed."""
    found = analyse(f"unknown-program\n{command}", _FAKE_ROOT, {}).commands[1:]
    return [(each.cwd, each.argv) for each in found if each.cwd and not each.is_builtin]


def _from_root(folder: str, word: str) -> list[str]:
    path = os.path.normpath(os.path.join(folder, word.partition("::")[0] or "."))
    return [path[len(_FAKE_ROOT) + 1 :]] if path.startswith(_FAKE_ROOT + "/") and UNKNOWN not in path else []


def words_of(command: str) -> list[str]:
    """Return every argument, read as a path from the root."""
    return [
        path
        for folder, argv in _commands(command)
        for word in argv
        for path in _from_root(folder, word.rpartition("=")[2])
    ]


def files_of(command: str, root: str) -> list[str]:
    """Return the arguments that can be files of the repository, whether or not they exist now."""
    found = []
    for folder, argv in _commands(command):
        for word in argv:
            paths = _from_root(folder, word.rpartition("=")[2])
            found += [path for path in paths if _looks_like_a_path(word) or os.path.isfile(f"{root}/{path}")]
    found += modules_of(command)
    return [path for path in dict.fromkeys(found) if not os.path.isdir(f"{root}/{path}") and "/bin/python" not in path]


def _looks_like_a_path(word: str) -> bool:
    return ("/" in word or "." in word) and " " not in word and not word.startswith("-")


def modules_of(command: str) -> list[str]:
    """Return the files that `python -m NAME` may run."""
    found = []
    for folder, argv in _commands(command):
        if "-m" in argv[1:3] and argv[-1] != "-m":
            module = argv[argv.index("-m") + 1].replace(".", "/")
            found += _from_root(folder, module + ".py") + _from_root(folder, module + "/__main__.py")
    return found


def scripts_of(command: str) -> list[str]:
    """Return the repository's programs that run, and the first file given to each interpreter or test runner."""
    found = []
    for folder, (program, *words) in _commands(command):
        if "/" in program:
            found += _from_root(folder, program)
        is_inline = not {"-c", "-e", "-r", "-p"}.isdisjoint(words[:2])
        script = next(filter(_SCRIPT.fullmatch, words), None)
        if script and _INTERPRETER.fullmatch(os.path.basename(program)) and not is_inline:
            found += _from_root(folder, script)
    return found


_SCRIPT = re.compile(r"[^-*][^*]*\.(?:py|[cm]?[jt]s|sh|php|rb|pl|lua|bats)(?:::.*)?")
