"""The commit gate: who wrote each staged path, and whether they may."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from guards.checkpoints import branches, spec_gate, staging
from guards.core import roles
from guards.core.actions import Change, Texts, WriterStep
from guards.core.decision import decide
from guards.core.errors import BrokenMapError
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage, Verdict
from guards.policy import map_cache
from guards.system import worktree
from guards.system.trees import Delta
from guards.system.worktree import WorkTree
from guards.tracking import grants, standing
from guards.tracking.disk import copies
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache


class Judgement(NamedTuple):
    verdict: Verdict
    committers: tuple[str, ...]
    writers: dict[str, list[str]]  # of each staged path, for the trailers
    changed_again: frozenset[str] = frozenset()  # the breaches that only `restore --force` takes back


def map_for(maps: PolicyCache, is_by_person: bool) -> GuardedRepo | None:
    """The map in force or, if an agent that no hook watched has deleted it, the one in HEAD."""
    tree = worktree.find(maps.invocation.cwd, maps.invocation)
    if tree is None:
        return None
    guarded = maps.of_tree(tree)
    if guarded or is_by_person:
        return guarded
    committed = _committed_policy(tree)
    return GuardedRepo(tree, committed, tree.root) if committed else None


def _committed_policy(tree: WorkTree) -> Policy | None:
    try:
        copy = map_cache.compile_from_commit(tree, tree.head())
    except BrokenMapError:
        return None
    return copy.policy if copy else None


def judge(
    guarded: GuardedRepo,
    ledger: Ledger,
    committers: tuple[str, ...],
    unclaimed: Collection[str] = (),
    adds: Sequence[str] = (),
) -> Judgement:
    """Call it after a scan, whose `unclaimed` paths are the committer's. `adds` are judged as if they were staged."""
    policy = guarded.policy
    is_by_person = committers == (roles.HUMAN,)
    is_all_theirs = is_by_person and not ledger.breaches and not any(ledger.writers.values())
    staged = staging.changes(guarded.tree, adds, beyond_gits_merge=not is_all_theirs)
    known = standing.of(guarded.tree, policy, staged)
    changes = [_with_writers(known.change(path, ()), ledger, committers, unclaimed) for path in staged]
    changes = with_texts(guarded.tree, policy, changes, staged)
    changes = [change if change.path in unclaimed else _with_steps(change, ledger) for change in changes]
    checkpoint = Checkpoint(
        Stage.COMMIT,
        is_paused=grants.is_paused(guarded.tree),
        is_by_person=is_by_person,
        committed_policy=_committed_policy(guarded.tree) if _changes_the_map(policy, changes) else None,
    )
    others = branches.at_a_hook(guarded, ledger, committers, "commit")
    others += spec_gate.unmet(guarded, Stage.COMMIT, committers, staged)
    verdict = decide(policy, checkpoint, [*others, *changes])
    writers = {each.path: [roles.APPROVED] if each.path in verdict.approved else list(each.writers) for each in changes}
    changed_again = frozenset(policy.prefix + path for path, breach in ledger.breaches.items() if breach.moved)
    return Judgement(verdict, committers, writers, changed_again)


def _with_writers(change: Change, ledger: Ledger, committers: tuple[str, ...], unclaimed: Collection[str]) -> Change:
    recorded = ledger.writers.get(change.path, [])
    breach = ledger.breaches.get(change.path)
    if recorded and not breach and change.path not in unclaimed:
        return replace(change, writers=tuple(recorded), is_recorded=True)
    writers = tuple(dict.fromkeys([*recorded, *committers]))
    return replace(change, writers=writers, breach_by=breach.role if breach else "")


def with_texts(tree: WorkTree, policy: Policy, changes: list[Change], deltas: dict[str, Delta]) -> list[Change]:
    """Gives changes the texts that `forbid` and `tests` read, if an agent wrote any of those files."""
    wanted = {change.path: deltas[change.path] for change in changes if policy.needs_texts(change.path)}
    if not any(change.agents for change in changes if change.path in wanted):
        return changes
    reader = copies.Reader(tree)
    reader.fetch(content for delta in wanted.values() for content in delta)
    return [replace(each, texts=reader.texts(*wanted[each.path])) if each.path in wanted else each for each in changes]


def _with_steps(change: Change, ledger: Ledger) -> Change:
    """If several writers took turns at the file, and the last of them left it as it is staged."""
    recorded = ledger.steps.get(change.path, [])
    in_steps = {writer for step in recorded for writer in step.writers}
    has_all_writers = in_steps - {roles.APPROVED} == set(change.writers) - {roles.APPROVED}  # a formatter is no writer
    if len(recorded) < 2 or change.texts is None or not has_all_writers:
        return change
    reader = copies.Reader(ledger.tree)
    steps = [
        WriterStep(tuple(each.writers), texts) for each in recorded if (texts := reader.texts(each.before, each.after))
    ]
    if len(steps) < len(recorded) or steps[-1].texts.after != change.texts.after:
        return change
    unrecorded = WriterStep(change.writers, Texts(change.texts.before, steps[0].texts.before))  # as before a stash
    return replace(change, steps=(unrecorded, *steps))


def _changes_the_map(policy: Policy, changes: list[Change]) -> bool:
    by_agents = [change.path for change in changes if set(change.writers) - set(roles.RESERVED)]
    return not policy.prefix and any(path in policy.maps for path in by_agents)
