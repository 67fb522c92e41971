"""The files that git's rarer commands create: archives, patches, clones and worktrees."""

from __future__ import annotations

import os

from guards.parsing.options import Options
from guards.shell.effects import UNKNOWN, LossScope
from guards.shell.programs.git_queries import GitQueries
from guards.shell.state import Shell


def write(shell: Shell, verb: str, options: Options) -> None:
    for target in options.values("--output") + _output_files(verb, options):
        shell.write(target, f"git {verb}")
    if folder := _output_folder(verb, options):
        shell.write_into(folder, "git worktree add" if verb == "worktree" else f"git {verb}")
    if verb == "read-tree":
        _read_tree(shell, options)
    if verb == "worktree" and options.operand(0) == "remove" and options.has("-f --force") and options.operand(1):
        why = "git worktree remove --force"
        shell.record_loss(why, [options.operand(1)], LossScope.FILES_AND_INDEX)
        shell.remove(options.operand(1), why)


def _output_files(verb: str, options: Options) -> list[str]:
    match verb:
        case "archive":
            return options.values("-o")
        case "config" if options.operand(1) or options.has("--unset"):
            return options.values("-f --file")
        case "bundle" if options.operand(0) == "create":
            return options.operands[1:2]
        case "merge-file" if not options.has("-p --stdout -L"):
            return options.operands[:1]
        case "interpret-trailers" if options.has("--in-place"):
            return options.operands
    return []


def _output_folder(verb: str, options: Options) -> str:
    """Return the folder that receives files of unknown names, or ""."""
    match verb:
        case "format-patch" if not options.has("--stdout --output"):
            return options.value("-o --output-directory", ".")
        case "checkout-index":
            return os.path.dirname(options.value("--prefix"))
        case "worktree" if options.operand(0) == "add" and ".claude/worktrees/" not in options.operand(1):
            return options.operand(1) or UNKNOWN
        case "clone" if options.operands:
            source = os.path.basename(options.operand(0).rstrip("/"))
            return options.operand(1) or source.removesuffix(".git") or UNKNOWN
    return ""


def _read_tree(shell: Shell, options: Options) -> None:
    if options.has("-u") and len(options.operands) == 1 and not options.has("--prefix -n --dry-run"):
        repository = GitQueries(shell, shell.cwd)
        for path in repository.changed([repository.resolve(options.operand(0)) or UNKNOWN], []) or ():
            shell.write(path, "git read-tree -u")
