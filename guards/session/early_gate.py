"""The commit gate before the call, for hosts that switch git's hooks off."""

from __future__ import annotations

import os

from guards.core.decision import TESTS, WARN, Violation, decide
from guards.gate import commit
from guards.ledger import facts
from guards.ledger.book import Ledger
from guards.ledger.scan import scan
from guards.session.plan import Part, Plan
from guards.session.session import quietly_governing


def violations(plan: Plan) -> list[tuple[Part, Violation]]:
    found = []
    for each in plan.effects.commits if plan.effects else ():
        if each.verb == "commit" and (guarded := quietly_governing(each.cwd)):
            part = plan.part(guarded)
            contents = {os.path.relpath(path, guarded.root): is_taken for path, is_taken in each.contents().items()}
            judged = [*_as_it_stands(part, [path for path in contents if contents[path]]), *_still_to_come(part)]
            found += [
                (part, violation)
                for violation in judged
                if violation.action != WARN and contents.get(violation.path.removeprefix(guarded.policy.prefix), True)
            ]
    return found


def _as_it_stands(part: Part, adds: list[str]) -> list[Violation]:
    with Ledger(part.guarded.tree) as ledger:
        scan(ledger, part.guarded.policy)
        return commit.judge(part.guarded, ledger, [part.role], set(), adds=adds).verdict.violations


def _still_to_come(part: Part) -> list[Violation]:
    """A test that this very command weakens gets no later gate."""
    changes = facts.complete(part.guarded.tree, part.guarded.policy, list(part.changes.values()))
    return [each for each in decide(part.guarded.policy, part.role, changes).violations if each.guard == TESTS]
