"""rsync, scp and ditto."""

from __future__ import annotations

import os

from guards.core.patterns import Patterns
from guards.parsing.options import Options
from guards.shell.effects import DELETE, REPLACE, UNKNOWN
from guards.shell.state import Shell, Stream, read

_VALUE_OPTIONS = {
    "rsync": "-e -f -B -T -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --chmod "
    "--log-file --backup-dir --suffix --link-dest --timeout --port --max-size --min-size --bwlimit --temp-dir",
    "scp": "-P -i -o -F -l -c -J -S",
}


def run(shell: Shell, name: str, arguments: list[str], stdin: Stream) -> None:
    options = Options(arguments, _VALUE_OPTIONS.get(name, ""))
    shell.mark_opaque()
    *sources, target = options.operands or [""]
    options.given = [_as_rule(*each) for each in options.given]
    for log in options.values("--log-file"):
        shell.write(log, "rsync --log-file")
    if not sources or options.has("-n --dry-run --list-only -f -F -C --filter --exclude-from --include-from"):
        return
    if options.value("--files-from"):
        _send_listed(shell, options, sources[0], target, stdin)
        return
    for source in sources:
        if source not in shell.unmatched_globs:
            _send_operand(shell, name, options, source, target)


def _send_listed(shell: Shell, options: Options, source: str, target: str, stdin: Stream) -> None:
    listing = options.value("--files-from")
    text = read(stdin) if listing == "-" else shell.read_text(listing)
    for each in text.splitlines():
        if each and not shell.is_directory(f"{source}/{each}") and _is_included(options, each):
            _send(shell, options, f"{source}/{each}", f"{target}/{each}")


def _send_operand(shell: Shell, name: str, options: Options, source: str, target: str) -> None:
    inside = source.lstrip("/") if options.has("-R --relative") else os.path.basename(source)
    if not shell.is_directory(source):
        _send_file(shell, options, source, target, inside)
    elif name == "ditto":
        _send_tree(shell, options, source, target, "")
    elif options.has("-r -a --recursive --archive"):
        _send_tree(shell, options, source, target, "" if inside == "." else inside)


def _send_file(shell: Shell, options: Options, source: str, target: str, inside: str) -> None:
    if shell.is_directory(target) or target.endswith("/") or len(options.operands) > 2:
        target = f"{target}/{inside or UNKNOWN}"
    if _is_included(options, inside):
        _send(shell, options, source, target)


def _as_rule(name: str, value: str) -> tuple[str, str]:
    """Rewrite `-f '- *.md'` as `--exclude '*.md'`."""
    rule = {"- ": "--exclude", "+ ": "--include"}.get(value[:2]) if name in ("-f", "--filter") else None
    return (rule, value[2:]) if rule else (name, value)


def _is_remote(name: str) -> bool:
    return ":" in name.partition("/")[0]


def _is_included(options: Options, path: str) -> bool:
    """Whether rsync's filters let a path through. The first matching rule decides."""
    rules = [
        (name, Patterns([value if "/" not in value.rstrip("/") or value[0] == "/" else "**/" + value]))
        for name, value in options.given
        if name in ("--include", "--exclude") and value
    ]
    name = next(
        (
            name
            for name, pattern in rules
            if pattern.matches(path) and not _only_includes_directories(options, name, pattern, path)
        ),
        "",
    )
    return name != "--exclude"


def _only_includes_directories(options: Options, name: str, pattern: Patterns, path: str) -> bool:
    """Whether a rule, like `--include '*/'`, only lets rsync enter directories and says nothing of their files."""
    return (
        name == "--include"
        and pattern.matches(os.path.dirname(path) + "/\1")
        and not any("**" in each for each in options.values(name))
    )


def _send(shell: Shell, options: Options, source: str, target: str) -> None:
    if not _is_remote(target) and not _may_be_skipped(shell, options, target) and not _is_same(shell, source, target):
        shell.write(target, "rsync", REPLACE)
    if options.has("--remove-source-files") and not _is_remote(source):
        shell.remove(source, "rsync --remove-source-files")


def _may_be_skipped(shell: Shell, options: Options, target: str) -> bool:
    if options.has("--max-size --min-size"):
        return True
    return options.has("--ignore-existing -u --update" if shell.exists(target) else "--existing")


def _is_same(shell: Shell, source: str, target: str) -> bool:
    source_path = shell.path(source)
    target_path = shell.path(target)
    if source_path is None or target_path is None:
        return False
    data = shell.disk.read_bytes(source_path)
    return data is not None and data == shell.disk.read_bytes(target_path)


def _send_tree(shell: Shell, options: Options, source: str, target: str, inside: str) -> None:
    names = shell.disk.files_below(shell.path(source) or "/")
    for each in names:
        if _is_included(options, os.path.join(inside, each)):
            _send(shell, options, f"{source}/{each}", os.path.join(target, inside, each))
    if not _is_remote(target) and any(name.startswith("--del") for name, _ in options.given):
        _delete_others(shell, options, names, source, target, inside)


def _delete_others(shell: Shell, options: Options, sent: list[str], source: str, target: str, inside: str) -> None:
    folder = shell.path(os.path.join(target, inside))
    if folder is None or shell.disk.entries_left <= 0:  # the list of what is sent may have been cut short
        return
    for name in set(shell.disk.listdir(folder)) - set(shell.disk.listdir(shell.path(source) or "")):
        if _is_included(options, os.path.join(inside, name, "file")):
            shell.record_tree_removal(f"{folder}/{name}")
    others = sorted(set(shell.disk.files_below(folder)) - set(sent))
    if not options.has("--delete-excluded"):
        others = [each for each in others if _is_included(options, os.path.join(inside, each))]
    paths = [f"{folder}/{each}" for each in others]
    shell.record_loss("rsync --delete", paths)
    for path in paths:
        shell.write(path, "rsync --delete", DELETE)
