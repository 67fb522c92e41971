"""The git hooks that only see to it that an agent's commit has its trailers."""

from __future__ import annotations

from guards.checkpoints import message_file
from guards.core.errors import UsageError
from guards.tracking import actor
from guards.tracking.policy_lookup import PolicyCache


def commit_msg(policies: PolicyCache, arguments: list[str]) -> None:
    """Restore the trailers after the hooks in git's configuration, which no shim can wrap."""
    path = _message_path(policies, arguments)
    guarded = policies.quietly_governing(policies.invocation.cwd)
    if guarded and not actor.is_person(policies.invocation):
        message_file.restore_trailers(guarded.tree, path)


def _message_path(policies: PolicyCache, arguments: list[str]) -> str:
    if not arguments:
        raise UsageError("it needs the file that holds the commit message")
    return policies.invocation.absolute(arguments[0])
