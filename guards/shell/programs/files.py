"""Copying, moving, linking and removing."""

from __future__ import annotations

import os

from guards.shell import disk
from guards.shell.effects import REPLACE, UNKNOWN, WRITE
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Machine, Stream

_VALUED = "-t --target-directory -S --suffix"
_INSTALL = " -m --mode -o --owner -g --group --strip-program"


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> str:
    options = Options(arguments, {"mkdir": "-m --mode", "install": _VALUED + _INSTALL}.get(name, _VALUED))
    if options.has("--help --version"):
        return UNKNOWN
    if name == "mkdir" or (name == "install" and options.has("-d --directory")):
        for operand in options.operands:
            shell.make_directory(operand)
    elif name == "rename":
        _rename(shell, options)
    elif name in ("cp", "mv", "ln", "install"):
        for source, target in pairs(shell, options, name):
            if not (
                options.has("-n --no-clobber")
                and name in ("cp", "mv")
                and shell.exists(target)
                and not shell.is_directory(source)
            ):
                {"mv": move, "ln": _link}.get(name, _copy)(shell, source, target, name, options)
    else:
        recursive = name not in ("rm", "unlink") or options.has("-r -R --recursive")
        for operand in options.operands:
            shell.remove(operand, name, recursive, even_if_absent=not options.has("-f --force"))
    return UNKNOWN * options.has("-v --verbose")


def pairs(shell: Machine, options: Options, name: str) -> list[tuple[str, str]]:
    """Each source with its destination."""
    sources, folder = options.operands, options.value("-t --target-directory")
    if not folder:
        sources, last = (sources, ".") if name == "ln" and len(sources) == 1 else (sources[:-1], "".join(sources[-1:]))
        is_link = (path := shell.path(last)) and shell.disk.kind(path, follows=False) == disk.LINK
        as_file = options.has("-T --no-target-directory") or (name == "ln" and options.has("-n") and is_link)
        if as_file or not (shell.is_directory(last) or last.endswith("/") or len(sources) > 1):
            return [(source, last) for source in sources if source not in shell.unmatched]
        if len(sources) == 1 and shell.is_directory(sources[0]) and not shell.exists(last) and UNKNOWN not in last:
            return [(sources[0], last)]
        folder = last
    keeps_path = options.has("--parents")
    names = [
        each if keeps_path else UNKNOWN if each.endswith(UNKNOWN) else os.path.basename(each.rstrip("/"))
        for each in sources
    ]
    return [
        (source, f"{folder}/{each}")
        for source, each in zip(sources, names, strict=True)
        if source not in shell.unmatched
    ]


def _copy(shell: Machine, source: str, target: str, name: str, options: Options) -> None:
    if options.has("-s -l --symbolic-link --link") and name == "cp" and not shell.is_directory(source):
        _link(shell, source, target, name, options)
    elif not shell.is_directory(source):
        follows = name == "cp" and not options.has("--remove-destination")
        place(shell, source, target, name, WRITE if follows else REPLACE)
    elif options.has("-r -R -a --recursive --archive"):
        path = shell.path(source)
        if path and not source.endswith(("/", "/.")) and os.path.islink(path) and not options.has("-L -H"):
            shell.write(target, name, REPLACE)
        elif options.has("-n --no-clobber") and path:
            for each in shell.disk.files_below(path):
                if not shell.exists(f"{target}/{each}"):
                    shell.write(f"{target}/{each}", name)
        else:
            shell.write_tree(target, f"{name} -r", REPLACE, source)


def place(shell: Machine, source: str, target: str, why: str, kind: str) -> None:
    path = shell.path(source)
    is_small = path and (path in shell.disk.planned or (os.path.isfile(path) and os.path.getsize(path) < 100_000))
    shell.write(target, why, kind, shell.text(source) if is_small else UNKNOWN)


def move(shell: Machine, source: str, target: str, why: str, options: Options | None = None) -> None:
    path = shell.path(source)
    if path and shell.disk.is_directory(path, follows=False):
        shell.write_tree(target, why, REPLACE, source)
    else:
        place(shell, source, target, why, REPLACE)
    shell.remove(source, why, even_if_absent=True)


def _link(shell: Machine, source: str, target: str, name: str, options: Options) -> None:
    write = shell.write(target, name, REPLACE)
    is_as_written = options.has("-s --symbolic") and not options.has("-r --relative")
    points_to = source if is_as_written else shell.path(source)
    if write and points_to and UNKNOWN not in points_to:  # a write to a hard link changes both names too
        shell.disk.plan(write.path, disk.LINK, points_to)


def _rename(shell: Machine, options: Options) -> None:
    """Perl's takes an expression, util-linux's two strings."""
    from guards.shell.programs.regexes import Substitution

    shell.hide()
    first, *rest = options.operands or [""]
    change = Substitution.read(first, extended=True)
    for operand in [] if options.has("-n --no-act --nono") else rest if change else rest[1:]:
        target = change.apply(operand) if change else operand.replace(first, rest[0], 1)
        if target != operand and shell.exists(operand):
            move(shell, operand, target, "rename")
