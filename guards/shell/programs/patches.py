"""Programs that apply a patch."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from guards.parsing.options import Options, word_at
from guards.shell import apply_patch
from guards.shell.effects import DELETE, REPLACE, UNKNOWN
from guards.shell.state import Shell, Stream, read
from guards.shell.words import unescape

_VALUE_OPTIONS = (
    "-p -i -o -d -r -B -D -F -V -Y -z -g --strip --input --output --directory --reject-file --fuzz --suffix"
)


class Patched(NamedTuple):
    """One file of a patch. An empty name stands for /dev/null."""

    old: str
    new: str
    is_git: bool  # the patch is in git's format


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    if name == "patch":
        _patch(shell, Options(arguments, _VALUE_OPTIONS), stdin)
        return
    operations = apply_patch.parse(arguments[0] if arguments else read(stdin))
    if not operations:
        shell.mark_opaque()
    for each in operations:
        if each.kind == apply_patch.DELETE or each.move_to:
            shell.write(each.path, name, DELETE)
        if each.kind != apply_patch.DELETE:
            shell.write(each.move_to or each.path, name, text=each.content if each.kind == apply_patch.ADD else UNKNOWN)


def _patch(shell: Shell, options: Options, stdin: Stream) -> None:
    if options.has("--dry-run -C --check --version --help"):
        return
    shell.mark_opaque()  # rejects and backups
    folder = options.value("-d --directory")
    if target := options.value("-o --output") or options.operand(0):
        if target != "-":
            shell.write(os.path.join(folder, target), "patch", REPLACE)
        return
    source = options.value("-i --input", "-")
    text = read(stdin) if source in ("", "-") else shell.read_text(os.path.join(folder, source))
    for patched in files_in(text):
        for name in _targets(shell, patched, folder, options.value("-p --strip")):
            shell.write(name, "patch", REPLACE)


def _targets(shell: Shell, patched: Patched, folder: str, strip: str) -> list[str]:
    names = [stripped(name, strip) for name in (patched.old, patched.new)]
    names = [os.path.join(folder, name) for name in names if name]
    if patched.is_git:
        return names
    return [name for name in names if shell.exists(name)][:1] or names[-1:]


def stripped(name: str, count: str) -> str:
    return "/".join(name.split("/")[int(count[:3]) :]) if count.isdecimal() else os.path.basename(name)


def files_in(patch: str) -> list[Patched]:
    found: list[Patched] = []
    is_in_git_header = False
    for before, line in _outside_hunks(patch):
        if line.startswith("@@ -"):
            is_in_git_header = False
        elif line.startswith("diff --git "):
            found.append(_of_git_header(line.removeprefix("diff --git ")))
            is_in_git_header = True
        elif is_in_git_header:
            if line.startswith("copy from "):
                found[-1] = found[-1]._replace(old="")
        elif (before[:4], line[:4]) in (("--- ", "+++ "), ("*** ", "--- ")) and not line.endswith("----"):
            found.append(Patched(_name(before[4:]), _name(line[4:]), is_git=False))
    return found


def _outside_hunks(patch: str) -> Iterator[tuple[str, str]]:
    """Yield (previous line, line) for each line outside a hunk's body."""
    old_left = 0
    new_left = 0
    for before, line in pairwise(["", *patch.replace("\r\n", "\n").split("\n")]):
        mark = line[:1] or " "
        if max(old_left, new_left) > 0 and mark in " -+\\":
            if mark in " -":
                old_left -= 1
            if mark in " +":
                new_left -= 1
            continue
        if line.startswith("@@ -"):
            old_left = _length(word_at(line.split(), 1))
            new_left = _length(word_at(line.split(), 2))
        yield before, line


def _length(span: str) -> int:
    count = span.partition(",")[2] or "1"
    return int(count[:9]) if count.isdecimal() else 0


def _of_git_header(names: str) -> Patched:
    middle = len(names) // 2
    if names.startswith('"'):
        cut = names.find('" "') + 1
    elif names[len("a/") : middle] == names[middle + len(" b/") :]:  # the same name, which may hold spaces
        cut = middle
    else:
        cut = names.rfind(" b/")
    return Patched(_name(names[:cut]), _name(names[cut + 1 :]), is_git=True)


def _name(text: str) -> str:
    name = text.partition("\t")[0].strip()
    if name.startswith('"'):
        name = os.fsdecode(unescape(os.fsencode(name.strip('"')).decode("latin-1")).encode("latin-1", "replace"))
    return "" if name == "/dev/null" else name
