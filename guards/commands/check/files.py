"""The verdict on paths as they are on disk, and on the index."""

from __future__ import annotations

import os
from dataclasses import replace

from guards.checkpoints import commit
from guards.commands.check.outcome import Outcome
from guards.core import roles
from guards.core.actions import Change, Texts
from guards.core.decision import decide
from guards.core.patterns import ANY_FILE
from guards.core.text import decode
from guards.core.verdict import Checkpoint, Stage
from guards.session import targets
from guards.tracking import actor, standing
from guards.tracking.disk import contents
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.scan import scan


def acting(guarded: GuardedRepo, role: str | None) -> tuple[str, ...]:
    if role is None:
        return actor.current(Ledger(guarded.tree), guarded.policy, commits=True)
    return (role if role == roles.HUMAN else guarded.policy.role_of(role),)


def of_paths(maps: PolicyCache, paths: list[str], role: str | None) -> Outcome:
    """As if `role` wrote each file as it is now."""
    cwd = maps.invocation.cwd
    home = maps.governing(cwd)
    found = []
    for path in paths:
        full = targets.absolute_path(path, cwd, maps.invocation)
        found += targets.locate(maps, f"{full}/{ANY_FILE}" if os.path.isdir(full) else full, home=home)
    if not found:
        maps.required(cwd)
    outcome = Outcome()
    for guarded in {each.guarded.root: each.guarded for each in found}.values():
        inside = dict.fromkeys(each.path for each in found if each.guarded.root == guarded.root)
        _judge_paths(outcome, guarded, list(inside), role)
    return outcome


def _judge_paths(outcome: Outcome, guarded: GuardedRepo, paths: list[str], role: str | None) -> None:
    policy = guarded.policy
    writers = acting(guarded, role)
    if role is None and writers == (roles.HUMAN,) and any(map(policy.owner_of, paths)):
        outcome.note("A person passes every entry. For an agent's verdict, add --role main.")
    known = standing.of(guarded.tree, policy, paths)
    changes = [_against_head(guarded, known.change(path, writers)) for path in paths]
    outcome.violations += decide(policy, Checkpoint(Stage.COMMAND), changes).violations
    outcome.add_bound(policy, paths)
    outcome.note(guarded.notice)


def _against_head(guarded: GuardedRepo, change: Change) -> Change:
    if not guarded.policy.needs_texts(change.path):
        return change
    now = contents.small_file(guarded.tree.absolute(change.path))
    if now is None:
        return change
    committed = guarded.tree.git.run("cat-file", "blob", f"HEAD:{change.path}").out
    return replace(change, texts=Texts(decode(committed), decode(now)))


def of_staged(maps: PolicyCache, role: str | None, only: list[str]) -> Outcome:
    invocation = maps.invocation
    guarded = commit.map_for(maps, actor.is_person(invocation)) or maps.required(invocation.cwd)
    ledger = Ledger(guarded.tree)
    unclaimed = scan(ledger, guarded.policy, claims=False).unclaimed
    judgement = commit.judge(guarded, ledger, acting(guarded, role), unclaimed)
    wanted = tuple(os.path.realpath(invocation.absolute(path)) + "/" for path in only) or ("",)
    violations = [each for each in judgement.verdict.violations if f"{guarded.home}/{each.path}/".startswith(wanted)]
    outcome = Outcome(violations)
    outcome.add_bound(guarded.policy, judgement.writers)
    outcome.note(guarded.notice)
    return outcome
