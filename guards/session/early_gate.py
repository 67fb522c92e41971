"""The commit gate before the call, for hosts that switch git's hooks off."""

from __future__ import annotations

import os

from guards.core.decision import WARN, Violation
from guards.gate import commit
from guards.ledger.book import Ledger
from guards.ledger.scan import scan
from guards.session.plan import Part, Plan
from guards.session.session import quietly_governing


def violations(plan: Plan) -> list[tuple[Part, Violation]]:
    found = []
    for each in plan.effects.commits if plan.effects else ():
        if each.verb == "commit" and (guarded := quietly_governing(each.cwd)):
            part = plan.part(guarded)
            adds = [os.path.relpath(path, guarded.root) for path in each.adds()]
            with Ledger(guarded.tree) as ledger:
                scan(ledger, guarded.policy)
                verdict = commit.judge(guarded, ledger, [part.role], set(), adds=adds).verdict
            found += [(part, violation) for violation in verdict.violations if violation.action != WARN]
    return found
