"""The verdict on a range of commits, by the map at its start or by one on trial."""

from __future__ import annotations

from guards.checkpoints import ranges
from guards.commands import totals
from guards.commands.check.outcome import Outcome
from guards.core.entries import OutsideMode
from guards.core.errors import GuardsError, UsageError
from guards.core.policy import Policy
from guards.system import worktree
from guards.tracking.policy_lookup import PolicyCache


def of_range(maps: PolicyCache, span: str, role: str | None = None, map_file: str | None = None) -> Outcome:
    cwd = maps.invocation.cwd
    if ".." not in span:
        raise UsageError(f"--range takes A..B, not {span!r}.")
    tree = worktree.find(cwd, maps.invocation)
    if tree is None:
        raise GuardsError(f"{cwd} is not in a git repository.")
    checked = ranges.check(maps, tree, span, map_file, role)
    if checked is None:
        maps.required(cwd)
        notice = f"There is no map at the start of {span}, so it binds none of these commits."
        return Outcome(notices=[notice], is_checked=False)
    outcome = Outcome(list(checked.verdict.violations), commits=checked.commits)
    outcome.add_bound(checked.policy, checked.paths)
    if map_file is None:
        outcome.effects = totals.in_ci(outcome.violations)
        return outcome
    outcome.effects = totals.in_sessions(checked.policy, outcome.violations)
    if not checked.commits:
        outcome.note(f"{span} holds no commit. To look further back, give a range such as HEAD~50..HEAD.")
    elif role is None:
        outcome.note("Commits that name no agent count as people's, and pass. To judge them too, add --role main.")
    if untried := _beyond_history(checked.policy):
        outcome.note(f"History shows only files, so this trial leaves out {', '.join(untried)}.")
    return outcome


def _beyond_history(policy: Policy) -> list[str]:
    limits_outside = policy.outside is not OutsideMode.FREE or any(role.outside for role in policy.roles.values())
    keys = {"`commands`": policy.commands, "`branches`": policy.branches, "`outside`": limits_outside}
    return [key for key, is_used in keys.items() if is_used]
