"""Decides whose a change is, and enters it in the ledger.

A breach holds: role; before and after (states); writers (the earlier ones, or None); calls (those that were open);
what; time; and, where true, moved (changed again since), alone, mixed, confined, under (the breach that it covers).
"""

from __future__ import annotations

import time

from guards.core import roles
from guards.core.decision import ASK, REFUSE, Change, decide, needs_texts
from guards.core.policy import place
from guards.ledger import calls, facts, log
from guards.ledger.contents import in_git
from guards.ledger.survey import Difference

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Policy
    from guards.ledger.book import Breach, Call, Ledger
    from guards.ledger.exemptions import Exemptions


class Attribution:
    def __init__(self, ledger: Ledger, policy: Policy, exemptions: Exemptions, closing: str) -> None:
        self._ledger, self._policy, self._history = ledger, policy, exemptions.history
        self._exemptions, self._closing = exemptions, closing
        self._changes: dict[str, Change] = {}
        self.edited: list[Difference] = []  # by an agent, and no breach
        self.warnings = exemptions.warnings

    def prepare(self, differences: list[Difference]) -> None:
        changes = [Change(difference.path) for difference in differences] if self._ledger.calls else []
        completed = facts.complete(self._ledger.tree, self._policy, changes, self._history.old_head)
        self._changes = {change.path: change for change in completed}

    def enter(self, difference: Difference, claims: bool) -> bool:
        """False if the change is left for a later scan. Only with `claims` is a change outside any call a person's."""
        if not difference.adopted and self._exemptions.is_set_aside(difference):
            return False
        named = {} if difference.adopted else self._naming(difference.path)
        if not difference.adopted and self._exemptions.settle(difference, bool(named)):
            return True
        candidates = {name: call for name, call in self._ledger.calls.items() if call.get("free")}
        if difference.adopted:
            candidates = {name: call for name, call in candidates.items() if call.get("blind") and difference.old}
        if named:
            key = self._policy.key(difference.path)
            self._write(difference, [_writer(call, key) for call in named.values()])
        elif self._exemptions.is_mid_move(difference):
            return False
        elif candidates:
            self._blame(difference, candidates)
        elif not claims:
            return False
        elif not (difference.adopted and difference.path in self._ledger.writers):
            self._write(difference, [roles.HUMAN])
        return True

    def _naming(self, path: str) -> dict[str, Call]:
        key, every = self._policy.key(path), self._ledger.calls
        return {
            name: call
            for name, call in every.items()
            if key in call.get("paths", ())
            and (name == self._closing or len(every) == 1 or self._surely_runs(call))
            and (call["state"] != calls.DEAD or not call.get("asked"))
        }

    def _surely_runs(self, call: Call) -> bool:
        return call["state"] in (calls.FOREGROUND, calls.BACKGROUND) and not call.get("asked")

    def _write(self, difference: Difference, writers: list[str]) -> None:
        path, ledger = difference.path, self._ledger
        if breach := ledger.breaches.get(path):
            breach["moved"] = True
        if needs_texts(self._policy, path):
            _note_step(ledger, difference, writers)
        if difference.equals_head or not in_git(path):
            ledger.writers.pop(path, None)
        else:
            ledger.writers[path] = list(dict.fromkeys([*ledger.writers.get(path, ()), *writers]))
        if set(writers) - {roles.HUMAN, roles.APPROVED}:
            self.edited.append(difference)

    def _blame(self, difference: Difference, candidates: dict[str, Call]) -> None:
        writers = {name: self._as_writer(difference, call) for name, call in candidates.items()}
        if any(not writers[name] and call.get("opaque") for name, call in candidates.items()):
            # An owner's command whose writes are all known is no explanation.
            writers = {name: each for name, each in writers.items() if not each or candidates[name].get("opaque")}
        front = [name for name in calls.in_front(self._ledger, self._closing) if name in writers]
        just_left = [name for name in writers if candidates[name].get("unscanned")]
        if all(writers[name] for name in [*(front or writers), *just_left]):
            self._write(difference, [writers[name] for name in front or writers])
        elif front and not any(writers.values()):
            culprit = candidates[self._closing if self._closing in front else front[0]]
            alone = len(self._ledger.calls) == 1
            self._breach(difference, culprit["role"], front, what=culprit.get("what", ""), alone=alone)
        else:
            self._breach(difference, roles.UNKNOWN, list(writers), mixed=bool(front))

    def _as_writer(self, difference: Difference, call: Call) -> str:
        """The writer that the change would have if this call made it, or "" if it may not."""
        role, change = call["role"], self._changes[difference.path]
        if (
            difference.equals_head
            and not self._history.authored(change.path)
            and is_own_work(self._ledger, change.path, role)
        ):
            return str(role)
        change.commands = call.get("opaque", [])
        verdict = decide(self._policy, role, [change])
        if verdict.having(REFUSE, ASK):
            return ""
        self.warnings += [violation.message for violation in verdict.violations]
        return roles.APPROVED if verdict.approved else str(role)

    def _breach(self, difference: Difference, role: str, names: list[str], **more: object) -> None:
        path, ledger = difference.path, self._ledger
        earlier = ledger.breaches.get(path)
        if earlier and (role == roles.UNKNOWN) == (earlier["role"] == roles.UNKNOWN) and not earlier.get("moved"):
            earlier["after"] = difference.new
            if role != roles.UNKNOWN:
                earlier.update(calls=names, told=False, alone=earlier.get("alone") and more.get("alone"))
            return
        if earlier and role == roles.UNKNOWN:
            earlier["moved"] = True
            return
        breach: Breach = {"role": role, "before": difference.old, "after": difference.new, "time": time.time()}
        breach |= {"writers": ledger.writers.get(path), "calls": names, "under": earlier, **more}
        ledger.breaches[path] = {**breach, "confined": not self._policy.is_watched(path)}
        entry = self._policy.entry_for(path) or {}
        if ledger.saves:
            where = {"line": entry.get("_line"), "place": place(entry) if entry else ""}
            log.add(ledger.tree, "breach", role, path, at="after", what=more.get("what", ""), **where)


def _note_step(ledger: Ledger, difference: Difference, writers: list[str]) -> None:
    steps = ledger.steps.get(difference.path, []) if difference.path in ledger.writers else []
    start = steps.pop()[1] if steps and steps[-1][0] == writers else difference.old
    ledger.steps[difference.path] = [*steps, (writers, start, difference.new)]
    for path in ledger.steps.keys() - {difference.path, *ledger.writers}:
        del ledger.steps[path]


def _writer(call: Call, key: str) -> str:
    return roles.APPROVED if key in call.get("approved", ()) else str(call["role"])


def is_own_work(ledger: Ledger, path: str, role: str) -> bool:
    """Whether `role` may throw away the uncommitted changes to `path`, as they are nobody else's."""
    writers = {*ledger.writers.get(path, ()), *([ledger.breaches[path]["role"]] if path in ledger.breaches else ())}
    return (path in ledger.writers or path in ledger.breaches) and writers <= {role, roles.APPROVED}
