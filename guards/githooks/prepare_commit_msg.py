"""git's prepare-commit-msg hook: the trailers, and the gate for commits that skip pre-commit."""

from __future__ import annotations

import os

from guards.core import roles
from guards.core.decision import REFUSE
from guards.core.errors import OK, REFUSED, UsageError
from guards.gate import stamping
from guards.gate.commit import for_commit
from guards.gate.occasion import Occasion
from guards.githooks.common import pass_gate


def main(arguments: list[str]) -> int:
    if not arguments:
        raise UsageError("it needs the file that holds the commit message")
    guarded = for_commit(os.getcwd())
    if guarded is None:
        return OK
    occasion, role, staged = Occasion(guarded.tree), roles.HUMAN, {}
    if not occasion.is_gits_own:
        judgement, committers = pass_gate(guarded, is_last=True)
        if judgement.verdict.having(REFUSE):
            return REFUSED
        role, staged = committers[0], judgement.writers
    if occasion.folds_in or occasion.is_amend:
        earlier_role, earlier = stamping.writers_in(guarded, "HEAD")
        added = stamping.writers_in(guarded, occasion.folds_in)[1] if occasion.folds_in else staged
        role = earlier_role if occasion.is_replay or role == roles.HUMAN else role
        stamping.stamp(guarded.root, arguments[0], stamping.provenance(guarded, role, earlier, added))
    elif occasion.is_replay:
        if occasion.operation and (said := stamping.after_resolving(guarded, occasion.operation[1], staged)):
            stamping.stamp(guarded.root, arguments[0], said)
    elif role != roles.HUMAN or arguments[1:2] == ["commit"]:  # `commit -C` brings another commit's trailers
        stamping.stamp(
            guarded.root,
            arguments[0],
            stamping.provenance(guarded, role, staged if role != roles.HUMAN else {}),
            occasion.may_be_empty,
        )
    return OK
