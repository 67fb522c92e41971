"""Checks a range of commits, by the map at its start or by one that is being tried out."""

from __future__ import annotations

from functools import partial

from guards.checkpoints import ranges
from guards.commands import totals
from guards.commands.check import summary
from guards.commands.check.result import CheckResult
from guards.core.entries import OutsideMode
from guards.core.errors import GuardsError
from guards.core.policy import Policy
from guards.system import worktree
from guards.tracking.policy_lookup import PolicyCache


def check_range(policies: PolicyCache, span: str, role: str | None = None, map_file: str | None = None) -> CheckResult:
    cwd = policies.invocation.cwd
    tree = worktree.find(cwd, policies.invocation)
    if tree is None:
        raise GuardsError(f"{cwd} is not in a git repository.")
    checked = ranges.check(policies, tree, span, map_file, role)
    if checked is None:
        policies.required(cwd)
        notice = f"There is no map at the start of {span}, so none applies to these commits."
        return CheckResult(notices=[notice], is_checked=False)
    result = CheckResult(list(checked.verdict.violations), commits=len(checked.commits))
    result.summarize = partial(summary.markdown, tree, checked)
    result.add_bound(checked.policy, checked.paths)
    if map_file is None:
        result.effects = totals.in_ci(result.violations)
        result.note(_range_notice(checked, span))
        return result
    result.effects = totals.in_sessions(checked.policy, result.violations)
    if not checked.commits:
        result.note(f"{span} holds no commit. To look further back, give a range such as HEAD~50..HEAD.")
    elif role is None:
        result.note("Commits that name no agent count as people's, and pass. To judge them too, add --role main.")
    if untried := _keys_without_history(checked.policy):
        result.note(f"History shows only files, so this trial leaves out {', '.join(untried)}.")
    return result


def _range_notice(checked: ranges.CheckedRange, span: str) -> str:
    if not checked.commits:
        return f"{span} holds no commit, so nothing was checked."
    refused = {violation.commit for violation in checked.verdict.refusals}
    if any(commit.id in refused and commit.provenance.has_persons_part for commit in checked.commits):
        return (
            "A squash does not say which of its commits changed a file. If a person's did, fetch the squashed branch "
            "and check again, or approve the squash."
        )
    return ""


def _keys_without_history(policy: Policy) -> list[str]:
    limits_outside = policy.outside is not OutsideMode.FREE or any(role.outside for role in policy.roles.values())
    keys = {"`commands`": policy.commands, "`branches`": policy.branches, "`outside`": limits_outside}
    return [key for key, is_used in keys.items() if is_used]
