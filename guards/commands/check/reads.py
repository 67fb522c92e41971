"""The verdict on reading some paths."""

from __future__ import annotations

import os

from guards.commands.check.files import acting_roles
from guards.commands.check.result import CheckResult
from guards.core import roles
from guards.core.decision import decide
from guards.core.errors import UsageError
from guards.core.patterns import any_file_in
from guards.core.verdict import Checkpoint, Stage
from guards.session import targets
from guards.session.read_plan import read_of
from guards.tracking.policy_lookup import PolicyCache


def check_reads(policies: PolicyCache, paths: list[str], role: str | None) -> CheckResult:
    """Judge a read of each path by `role`. A person who names no role gets the verdict for `main`."""
    if not paths:
        raise UsageError("--read needs a path.")
    cwd = policies.invocation.cwd
    result = CheckResult()
    result.note(policies.required(cwd).notice)
    for given in paths:
        full = targets.absolute_path(given, cwd, policies.invocation)
        for repo, path in targets.locate(policies, any_file_in(full) if os.path.isdir(full) else full):
            readers = [
                roles.MAIN if each == roles.HUMAN and role is None else each for each in acting_roles(repo, role)
            ]
            reads = [read_of(repo, reader, path) for reader in readers]
            result.violations += decide(repo.policy, Checkpoint(Stage.COMMAND), reads).violations
    return result
