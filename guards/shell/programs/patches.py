"""Programs that apply a patch."""

from __future__ import annotations

import os

from guards.shell import envelope
from guards.shell.effects import DELETE, REPLACE, UNKNOWN
from guards.shell.machine import read
from guards.shell.options import Options
from guards.shell.words import unescaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_VALUED = "-p -i -o -d -r -B -D -F -V -Y -z -g --strip --input --output --directory --reject-file --fuzz --suffix"


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> None:
    if name == "patch":
        _patch(shell, Options(arguments, _VALUED), stdin)
        return
    operations = envelope.parse(arguments[0] if arguments else read(stdin))
    if not operations:
        shell.hide()
    for each in operations:
        if each.kind == envelope.DELETE or each.move_to:
            shell.write(each.path, name, DELETE)
        if each.kind != envelope.DELETE:
            shell.write(each.move_to or each.path, name, text=each.content if each.kind == envelope.ADD else UNKNOWN)


def _patch(shell: Machine, options: Options, stdin: Stream) -> None:
    if options.has("--dry-run -C --check --version --help"):
        return
    shell.hide()  # rejects and backups
    folder, source = options.value("-d --directory"), options.value("-i --input") or "".join(options.operands[1:2])
    if target := options.value("-o --output") or "".join(options.operands[:1]):
        if target != "-":
            shell.write(os.path.join(folder, target), "patch", REPLACE)
        return
    strip = options.value("-p --strip")
    for old, new, is_git in files_in(
        shell.text(os.path.join(folder, source)) if source not in ("", "-") else read(stdin)
    ):
        names = [os.path.join(folder, each) for name in (old, new) if name and (each := stripped(name, strip))]
        for each in names if is_git else [each for each in names if shell.exists(each)][:1] or names[-1:]:
            shell.write(each, "patch", REPLACE)


def stripped(name: str, count: str) -> str:
    return "/".join(name.split("/")[int(count[:3]) :]) if count.isdecimal() else os.path.basename(name)


def files_in(patch: str) -> list[tuple[str, str, bool]]:
    """(old name, new name, in git's format?) for each file; "" stands for /dev/null."""
    found: list[tuple[str, str, bool]] = []
    lines, old_left, new_left, in_git_header = patch.replace("\r\n", "\n").split("\n"), 0, 0, False
    for before, line in zip(["", *lines], lines, strict=False):
        if (old_left > 0 or new_left > 0) and line[:1] in ("", " ", "-", "+", "\\"):
            old_left -= line[:1] in ("", " ", "-")
            new_left -= line[:1] in ("", " ", "+")
        elif line.startswith("@@ -"):
            counts = [each.partition(",")[2] or "1" for each in [*line.split(), "", ""][1:3]]
            (old_left, new_left), in_git_header = (int(each[:9]) if each.isdecimal() else 0 for each in counts), False
        elif line.startswith("diff --git "):
            names = line[11:]
            cut = (
                names.find('" "') + 1
                if names.startswith('"')
                else len(names) // 2
                if names[2 : len(names) // 2] == names[len(names) // 2 + 3 :]
                else names.rfind(" b/")
            )
            found.append((_name(names[:cut]), _name(names[cut + 1 :]), True))
            in_git_header = True
        elif line.startswith("copy from ") and in_git_header:
            found[-1] = ("", found[-1][1], True)
        elif (
            not in_git_header
            and (before[:4], line[:4]) in (("--- ", "+++ "), ("*** ", "--- "))
            and not line.endswith("----")
        ):
            found.append((_name(before[4:]), _name(line[4:]), False))
    return found


def _name(text: str) -> str:
    name = text.partition("\t")[0].strip()
    if name.startswith('"'):
        name = os.fsdecode(unescaped(os.fsencode(name.strip('"')).decode("latin-1")).encode("latin-1", "replace"))
    return "" if name == "/dev/null" else name
