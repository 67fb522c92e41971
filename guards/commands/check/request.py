"""Picks the check that was asked for, and loads only that one.

The shell's analyser, for one, takes longer to load than most checks take to run.
"""

from __future__ import annotations

from typing import NamedTuple

from guards.commands.check.result import CheckResult
from guards.core.errors import UsageError
from guards.session import visibility
from guards.tracking.policy_lookup import PolicyCache


class CheckRequest(NamedTuple):
    """The arguments of `guards check`."""

    paths: list[str]
    staged: bool = False
    span: str | None = None
    command: str | None = None
    is_read: bool = False
    role: str | None = None
    map_file: str | None = None


def run_check(policies: PolicyCache, request: CheckRequest) -> CheckResult:
    if request.is_read and (request.staged or request.span or request.command or request.map_file):
        raise UsageError("--read takes only paths and --role.")
    if request.is_read:
        from guards.commands.check.reads import check_reads

        return check_reads(policies, request.paths, request.role)
    result = _check_changes(policies, request)
    result.redact(visibility.hidden_from_caller(policies.repo_at_unless_broken(policies.invocation.cwd)))
    return result


def _check_changes(policies: PolicyCache, request: CheckRequest) -> CheckResult:
    if [request.span is not None, request.command is not None, bool(request.staged or request.paths)].count(True) > 1:
        raise UsageError("give paths or --staged, or --range, or --command, but only one of them.")
    if request.span is not None:
        from guards.commands.check.history import check_range

        return check_range(policies, request.span, request.role, request.map_file)
    if request.map_file is not None:
        raise UsageError("--map needs --range A..B: it tries a map on commits.")
    if request.command is not None:
        from guards.commands.check.command_line import check_command

        return check_command(policies, request.command, request.role)
    from guards.commands.check.files import check_paths, check_staged

    if request.paths and not request.staged:
        return check_paths(policies, request.paths, request.role)
    return check_staged(policies, request.role, request.paths)
