"""Picks the check that was asked for, and loads only that one.

GitPython, which a range needs, and the shell's analyser each take longer to load than most checks take to run.
"""

from __future__ import annotations

from guards.commands.check.outcome import Outcome
from guards.core.errors import UsageError
from guards.session import visibility
from guards.tracking.policy_lookup import PolicyCache


def of_request(
    maps: PolicyCache,
    paths: list[str],
    staged: bool,
    span: str | None,
    line: str | None,
    role: str | None,
    map_file: str | None = None,
    is_read: bool = False,
) -> Outcome:
    if is_read and (staged or span or line or map_file):
        raise UsageError("--read takes only paths and --role.")
    if is_read:
        from guards.commands.check.reads import of_reads

        return of_reads(maps, paths, role)
    outcome = _of_changes(maps, paths, staged, span, line, role, map_file)
    outcome.redact(visibility.hidden_from_caller(maps.quietly_governing(maps.invocation.cwd)))
    return outcome


def _of_changes(
    maps: PolicyCache,
    paths: list[str],
    staged: bool,
    span: str | None,
    line: str | None,
    role: str | None,
    map_file: str | None,
) -> Outcome:
    if [span is not None, line is not None, bool(staged or paths)].count(True) > 1:
        raise UsageError("give paths or --staged, or --range, or --command, but only one of them.")
    if span is not None:
        from guards.commands.check.history import of_range

        return of_range(maps, span, role, map_file)
    if map_file is not None:
        raise UsageError("--map needs --range A..B: it tries a map on commits.")
    if line is not None:
        from guards.commands.check.command_line import of_command

        return of_command(maps, line, role)
    from guards.commands.check.files import of_paths, of_staged

    if paths and not staged:
        return of_paths(maps, paths, role)
    return of_staged(maps, role, paths)
