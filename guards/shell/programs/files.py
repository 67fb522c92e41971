"""Copying, moving, linking and removing."""

from __future__ import annotations

import os
import re
import sys

from guards.parsing.options import Options, word_at
from guards.shell import disk
from guards.shell.effects import REPLACE, UNKNOWN, WRITE, WriteKind
from guards.shell.programs.regexes import Substitution
from guards.shell.state import Shell, Stream

_VALUE_OPTIONS = "-t --target-directory -S --suffix"
_INSTALL_VALUE_OPTIONS = " -B -f -m --mode -o --owner -g --group --strip-program"


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> str:
    options = Options(
        arguments, {"mkdir": "-m --mode", "install": _VALUE_OPTIONS + _INSTALL_VALUE_OPTIONS}.get(name, _VALUE_OPTIONS)
    )
    if options.has("--help --version"):
        return UNKNOWN
    if name == "mkdir" or (name == "install" and options.has("-d --directory")):
        for operand in options.operands:
            shell.make_directory(operand)
    elif name in ("rename", "zmv"):
        _rename(shell, name, options)
    elif name in ("cp", "mv", "ln", "install"):
        for source, target in source_target_pairs(shell, options, name):
            _transfer(shell, source, target, name, options)
    else:
        _remove(shell, name, options)
    return UNKNOWN if options.has("-v --verbose") else ""


def _remove(shell: Shell, name: str, options: Options) -> None:
    if name.startswith("trash"):  # nothing is lost
        for operand in options.operands:
            shell.remove(operand, name)
    else:
        recursive = name == "rimraf" or options.has("-r -R --recursive")
        remove(shell, options.operands, name, recursive, even_if_absent=not options.has("-f --force"))


def remove(shell: Shell, names: list[str], why: str, recursive: bool, even_if_absent: bool = False) -> None:
    """Delete files for good."""
    lost = [name for name in names if recursive or not shell.is_directory(name)]
    shell.record_loss("rm -r" if why == "rm" and recursive else why, lost)
    for name in names:
        if recursive:
            shell.record_tree_removal(name)
        shell.remove(name, why, recursive, even_if_absent)


def _transfer(shell: Shell, source: str, target: str, name: str, options: Options) -> None:
    no_clobber = name in ("cp", "mv") and options.has("-n --no-clobber")
    if no_clobber and shell.exists(target) and not shell.is_directory(source):
        return
    if name == "mv":
        move(shell, source, target, name)
    elif name == "ln":
        _link(shell, source, target, name, options)
    elif not shell.is_directory(source):
        _copy_file(shell, source, target, name, options)
    elif options.has("-r -R -a --recursive --archive"):
        _copy_tree(shell, source, target, name, options)


def source_target_pairs(shell: Shell, options: Options, name: str) -> list[tuple[str, str]]:
    """Pair each source of `cp`, `mv`, `ln` or `install` with its destination."""
    sources = options.operands
    target = options.value("-t --target-directory")
    is_folder = True
    if not target and name == "ln" and len(sources) == 1:
        target = "."
    elif not target:
        target = word_at(sources, -1)
        sources = sources[:-1]
        is_folder = _goes_inside(shell, options, name, sources, target)
    return [
        (source, f"{target}/{_name_inside(source, name, options)}" if is_folder else target)
        for source in sources
        if source not in shell.unmatched_globs
    ]


def _goes_inside(shell: Shell, options: Options, name: str, sources: list[str], target: str) -> bool:
    if options.has("-T --no-target-directory") or _replaces_link(shell, options, name, target):
        return False
    if len(sources) != 1 or shell.is_directory(target):
        return True
    is_renamed_folder = shell.is_directory(sources[0]) and not shell.exists(target) and UNKNOWN not in target
    return target.endswith("/") and not is_renamed_folder


def _replaces_link(shell: Shell, options: Options, name: str, target: str) -> bool:
    path = shell.path(target)
    if path is None or not options.has({"ln": "-n -h --no-dereference", "mv": "-h"}.get(name, "")):
        return False
    return shell.disk.kind(path, follow_links=False) is disk.LINK


def _name_inside(source: str, name: str, options: Options) -> str:
    if options.has("--parents"):
        return source
    if source.endswith(UNKNOWN):
        return UNKNOWN
    if name == "cp" and source.endswith("/") and sys.platform == "darwin":  # BSD's copies what is in the folder
        return "."
    return os.path.basename(source.rstrip("/"))


def _copy_file(shell: Shell, source: str, target: str, name: str, options: Options) -> None:
    if name == "cp" and options.has("-s -l --symbolic-link --link"):
        _link(shell, source, target, name, options)
    else:
        follow_links = name == "cp" and not options.has("--remove-destination")
        copy_content(shell, source, target, name, WRITE if follow_links else REPLACE)


def _copy_tree(shell: Shell, source: str, target: str, name: str, options: Options) -> None:
    path = shell.path(source)
    if path and not source.endswith(("/", "/.")) and os.path.islink(path) and not options.has("-L -H"):
        shell.write(target, name, REPLACE)
    elif path and options.has("-n --no-clobber"):
        for each in shell.disk.files_below(path):
            if not shell.exists(f"{target}/{each}"):
                shell.write(f"{target}/{each}", name)
    else:
        shell.write_tree(target, f"{name} -r", REPLACE, source)


def copy_content(shell: Shell, source: str, target: str, why: str, kind: WriteKind) -> None:
    """Write `target` with the content of `source`."""
    path = shell.path(source)
    is_small = path and (path in shell.disk.pending or (os.path.isfile(path) and os.path.getsize(path) < 100_000))
    shell.write(target, why, kind, shell.read_text(source) if is_small else UNKNOWN)


def move(shell: Shell, source: str, target: str, why: str) -> None:
    path = shell.path(source)
    if path and shell.disk.is_directory(path, follow_links=False):
        shell.write_tree(target, why, REPLACE, source)
    else:
        copy_content(shell, source, target, why, REPLACE)
    shell.remove(source, why, even_if_absent=True)


def _link(shell: Shell, source: str, target: str, name: str, options: Options) -> None:
    write = shell.write(target, name, REPLACE)
    is_as_written = options.has("-s --symbolic") and not options.has("-r --relative")
    points_to = source if is_as_written else shell.path(source)
    if write and points_to and UNKNOWN not in points_to:  # a write to a hard link changes both names too
        shell.disk.set_pending(write.path, disk.LINK, points_to)


def _rename(shell: Shell, name: str, options: Options) -> None:
    shell.mark_opaque()
    if options.has("-n --no-act --nono") or len(options.operands) < 2:
        return
    moves = _zmv(shell, options) if name == "zmv" else _renamings(options.operands)
    for source, target in moves:
        if target != source and shell.exists(source):
            move(shell, source, target, name)


def _renamings(operands: list[str]) -> list[tuple[str, str]]:
    """Return the (old, new) names. Perl's `rename` takes an expression, and util-linux's takes two strings."""
    first, *rest = operands
    if change := Substitution.read(first, extended=True):
        return [(name, change.apply(name)) for name in rest]
    return [(name, name.replace(first, rest[0], 1)) for name in rest[1:]]


def _zmv(shell: Shell, options: Options) -> list[tuple[str, str]]:
    """Return the (old, new) names for zsh's `zmv '(*).md' '$1.txt'`. Of a new name, only the folder is known."""
    pattern, target = options.operands[:2]
    if not shell.cwd or UNKNOWN in pattern or "|" in pattern or not options.has_only("-f -v -w -W -q"):
        return []
    sources = shell.disk.glob(re.sub(r"[()]", "", pattern), shell.cwd, {"globstar"})
    start = re.split(r"[$*]", target)[0]
    return [(source, start + UNKNOWN) for source in sources]
