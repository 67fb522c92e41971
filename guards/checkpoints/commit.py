"""The commit gate: who wrote each staged path, and whether they may."""

from __future__ import annotations

from collections.abc import Sequence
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
from guards.system.large_files import blob_texts
from guards.system.trees import Delta
from guards.system.worktree import WorkTree
from guards.tracking import breaches, grants, path_facts
from guards.tracking.breaches import Breach
from guards.tracking.edits import Edit, FileVersion, condensed, git_entry, is_in_effect, writers_of
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.store import ContentStore
from guards.tracking.tracker import Tracker
from guards.weakening.suppressions import find_suppressions


class Judgement(NamedTuple):
    verdict: Verdict
    committers: tuple[str, ...]
    writers: dict[str, list[str]]  # of each staged path, for the trailers
    breaches: dict[str, Breach]  # of the staged paths
    recorded: list[str]  # the staged paths whose writers the log knows


def find_repo(maps: PolicyCache, is_by_person: bool) -> GuardedRepo | None:
    """Return the repository with its current map or, if an unhooked agent deleted that, with the map in HEAD."""
    tree = worktree.find(maps.invocation.cwd, maps.invocation)
    if tree is None:
        return None
    repo = maps.of_tree(tree)
    if repo or is_by_person:
        return repo
    committed = _committed_policy(tree)
    return GuardedRepo(tree, committed, tree.root) if committed else None


def _committed_policy(tree: WorkTree) -> Policy | None:
    try:
        copy = map_cache.compile_from_commit(tree, tree.head())
    except BrokenMapError:
        return None
    return copy.policy if copy else None


class _StagedHistory(NamedTuple):
    """What the log knows of one staged version."""

    chain: list[Edit]
    is_exact: bool = False  # the chain ends in this very content
    is_unclaimed: bool = False  # the file changed with no call open, so the committer counts as a writer too


def judge(
    repo: GuardedRepo,
    tracker: Tracker,
    committers: tuple[str, ...],
    pending: Sequence[Edit] = (),
    adds: Sequence[str] = (),
) -> Judgement:
    """Judge the staged changes by who wrote them. Call it after a scan.

    The scan's `pending` edits count as the committer's. `adds` are judged as if they were staged.
    """
    policy = repo.policy
    is_by_person = committers == (roles.HUMAN,)
    breaches.find_open(tracker)  # an editor may have logged a save since
    deltas = staging.changes(repo.tree, adds, only_manual_changes=not is_by_person or bool(tracker.flagged))
    unclaimed = {edit.path: edit for edit in pending}
    staged = {path: _StagedHistory([]) for path in deltas}
    for path, delta in deltas.items():
        is_confined = any(policy.confines(role, path) for role in committers)
        if policy.is_guarded(path) or path in tracker.flagged or is_confined:
            staged[path] = _look_up(tracker, path, delta, unclaimed.get(path))
    found = {path: breach for path, each in staged.items() if (breach := breaches.in_chain(each.chain))}
    known = path_facts.look_up(repo.tree, policy, deltas)
    changes = [_with_writers(policy, known.change(path, ()), staged[path], committers) for path in deltas]
    changes = with_texts(tracker.store, policy, changes, deltas)
    for index, change in enumerate(changes):
        # The writer of a new suppression comment matters even in an unguarded file.
        if not staged[change.path].chain and _gains_suppression(change):
            staged[change.path] = _look_up(tracker, change.path, deltas[change.path], unclaimed.get(change.path))
            changes[index] = _with_writers(policy, change, staged[change.path], committers)
    changes = [_with_steps(tracker.store, change, staged[change.path]) for change in changes]
    checkpoint = Checkpoint(
        Stage.COMMIT,
        is_by_person=is_by_person,
        committed_policy=_committed_policy(repo.tree) if _changes_the_map(policy, changes) else None,
    )
    checkpoint = grants.with_grants(repo.tree, checkpoint)
    others = branches.uses_in_git_hook(repo, committers, "commit")
    others += spec_gate.unmet_requirements(repo, Stage.COMMIT, committers, deltas)
    verdict = decide(policy, checkpoint, [*others, *changes])
    writers = {
        each.path: writers_of(staged[each.path].chain) if each.is_recorded else list(each.writers) for each in changes
    }
    writers |= {path: [roles.APPROVED] for path in verdict.approved if path in writers}
    return Judgement(verdict, committers, writers, found, [path for path in staged if staged[path].chain])


def _look_up(tracker: Tracker, path: str, delta: Delta, pending: Edit | None) -> _StagedHistory:
    """Return the edits behind a staged version. One that no scan saw, as after `add -p`, gets the file's chain."""
    chain = tracker.log.chain(path)
    if pending and git_entry(pending.after) == delta.after:
        return _StagedHistory(chain, is_unclaimed=True)
    last = tracker.log.last_edit(path)
    if last and not last.is_clean and git_entry(last.after) == delta.after:
        return _StagedHistory(chain, is_exact=True)
    if earlier := tracker.log.chain_to(path, FileVersion.from_git(delta.after), delta.before):
        return _StagedHistory(earlier, is_exact=True)
    return _StagedHistory(chain, is_unclaimed=pending is not None)


def _with_writers(policy: Policy, change: Change, staged: _StagedHistory, committers: tuple[str, ...]) -> Change:
    """Fill in the change's writers from the log. The committers count too, unless the log explains all of it."""
    recorded = [role for edit in staged.chain if not edit.is_violation for role in _roles_judged(edit)]
    breach = breaches.in_chain(staged.chain)
    if staged.chain and not breach and not staged.is_unclaimed:
        in_effect = [role for edit in filter(is_in_effect, staged.chain) for role in _roles_judged(edit)]
        return replace(change, writers=tuple(dict.fromkeys(in_effect or recorded)), is_recorded=True)
    change = replace(change, writers=tuple(dict.fromkeys([*recorded, *committers])))
    if breach and breaches.is_certain(policy, breach.latest):
        return replace(change, breach_by=" or ".join(breach.latest.author.possible_roles))
    return replace(change, breach_by=roles.UNKNOWN if breach else "")


def _roles_judged(edit: Edit) -> tuple[str, ...]:
    """Return the roles that must be allowed to make the edit: all its suspects if the writer is unknown."""
    if not is_in_effect(edit):
        return (roles.APPROVED,)
    return edit.author.possible_roles if edit.writer == roles.UNKNOWN else (edit.writer,)


def with_texts(store: ContentStore, policy: Policy, changes: list[Change], deltas: dict[str, Delta]) -> list[Change]:
    """Give changes the texts that `forbid` and `tests` read, if an agent wrote any of those files."""
    wanted = {change.path: deltas[change.path] for change in changes if policy.compares_texts(change.path)}
    if not any(change.agents for change in changes if change.path in wanted):
        return changes
    store.load(content for delta in wanted.values() for content in delta)
    texts = {path: store.texts(*delta) or blob_texts(store.git(), *delta) for path, delta in wanted.items()}
    return [replace(each, texts=texts.get(each.path)) for each in changes]


def _gains_suppression(change: Change) -> bool:
    return isinstance(change.texts, Texts) and bool(find_suppressions({change.path: change.texts}))


def _with_steps(store: ContentStore, change: Change, staged: _StagedHistory) -> Change:
    """Split the change by writer if the log has every edit, so that each is judged only on their own part."""
    if change.texts is None or not change.is_recorded or not staged.is_exact:
        return change
    edits = condensed(staged.chain)
    store.load(version for edit in edits for version in (edit.before, edit.after))
    steps = [
        WriterStep(_roles_judged(edit), texts) for edit in edits if (texts := store.texts(edit.before, edit.after))
    ]
    return replace(change, steps=tuple(steps)) if len(steps) == len(edits) else change


def _changes_the_map(policy: Policy, changes: list[Change]) -> bool:
    by_agents = [change.path for change in changes if set(change.writers) - set(roles.RESERVED)]
    return not policy.is_nested and any(path in policy.maps for path in by_agents)
