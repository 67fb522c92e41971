"""rsync and its like."""

from __future__ import annotations

import os

from guards.core.patterns import Patterns
from guards.shell.effects import DELETE, REPLACE, UNKNOWN
from guards.shell.machine import Machine, read
from guards.shell.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.shell.machine import Stream

_VALUED = {
    "rsync": "-e -f -B -T -M --rsh --filter --exclude --include --exclude-from --include-from --files-from --chmod "
    "--log-file --backup-dir --suffix --link-dest --timeout --port --max-size --min-size --bwlimit --temp-dir",
    "scp": "-P -i -o -F -l -c -J -S",
}


def run(shell: Machine, name: str, arguments: list[str], stdin: Stream) -> None:
    options = Options(arguments, _VALUED.get(name, ""))
    shell.hide()
    *sources, target = options.operands or [""]
    options.given = [_as_rule(*each) for each in options.given]
    for log in options.values("--log-file"):
        shell.write(log, "rsync --log-file")
    if options.has("-n --dry-run --list-only -f -F -C --filter --exclude-from --include-from"):
        return
    if listing := options.value("--files-from"):
        for each in (read(stdin) if listing == "-" else shell.text(listing)).splitlines() if sources else ():
            if each and not shell.is_directory(f"{sources[0]}/{each}") and _is_wanted(options, each):
                _send(shell, options, f"{sources[0]}/{each}", f"{target}/{each}")
        return
    recursive = options.has("-r -a --recursive --archive") or name == "ditto"
    for source in [each for each in sources if each not in shell.unmatched]:
        inside = source.lstrip("/") if options.has("-R --relative") else os.path.basename(source)
        if not shell.is_directory(source):
            is_folder = shell.is_directory(target) or target.endswith("/") or len(sources) > 1
            if _is_wanted(options, inside):
                _send(shell, options, source, f"{target}/{inside or UNKNOWN}" if is_folder else target)
        elif recursive:
            _send_tree(shell, options, source, target, "" if name == "ditto" or inside == "." else inside)


def _as_rule(name: str, value: str) -> tuple[str, str]:
    """`-f '- *.md'` is `--exclude '*.md'`."""
    rule = {"- ": "--exclude", "+ ": "--include"}.get(value[:2]) if name in ("-f", "--filter") else None
    return (rule, value[2:]) if rule else (name, value)


def _is_remote(name: str) -> bool:
    return ":" in name.partition("/")[0]


def _is_wanted(options: Options, path: str) -> bool:
    """The first rule that matches decides, for each directory on the way and for the file."""
    rules = [
        (name, Patterns([value if "/" not in value.rstrip("/") or value[0] == "/" else "**/" + value]))
        for name, value in options.given
        if name in ("--include", "--exclude") and value
    ]
    name = next(
        (name for name, pattern in rules if pattern.matches(path) and not _only_opens(options, name, pattern, path)), ""
    )
    return name != "--exclude"


def _only_opens(options: Options, name: str, pattern: Patterns, path: str) -> bool:
    """`--include '*/'` lets rsync into directories, and says nothing of their files."""
    return (
        name == "--include"
        and pattern.matches(os.path.dirname(path) + "/\1")
        and not any("**" in each for each in options.values(name))
    )


def _send(shell: Machine, options: Options, source: str, target: str) -> None:
    paths = [shell.path(source), shell.path(target)]
    data = [shell.disk.data(path) if path else None for path in paths]
    exists = shell.exists(target)
    is_skipped = options.has("--ignore-existing") if exists else options.has("--existing")
    is_skipped |= options.has("--max-size --min-size") or (exists and options.has("-u --update"))  # it may be
    if not _is_remote(target) and not is_skipped and (data[0] is None or data[0] != data[1]):
        shell.write(target, "rsync", REPLACE)
    if options.has("--remove-source-files") and not _is_remote(source):
        shell.remove(source, "rsync --remove-source-files")


def _send_tree(shell: Machine, options: Options, source: str, target: str, inside: str) -> None:
    names = shell.disk.files_below(shell.path(source) or "/")
    for each in names:
        if _is_wanted(options, os.path.join(inside, each)):
            _send(shell, options, f"{source}/{each}", os.path.join(target, inside, each))
    folder = shell.path(os.path.join(target, inside))
    if folder and not _is_remote(target) and any(name.startswith("--del") for name, _ in options.given):
        for each in set(shell.disk.files_below(folder)) - set(names) if shell.disk.budget > 0 else ():
            if options.has("--delete-excluded") or _is_wanted(options, os.path.join(inside, each)):
                shell.write(f"{folder}/{each}", "rsync --delete", DELETE)
