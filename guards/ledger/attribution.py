"""Decides whose a change is, and enters it in the ledger.

A breach holds: role; before and after (states); writers (the earlier ones, or None); calls (those that were open);
what; time; and, where true, moved (changed again since), alone, mixed, confined, under (the breach that it covers).
"""

from __future__ import annotations

import time

from guards.core import roles
from guards.core.decision import ASK, REFUSE, Change, decide
from guards.core.policy import place
from guards.ledger import calls, contents, facts, log
from guards.ledger.contents import in_git
from guards.ledger.survey import Difference
from guards.system import git, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Policy
    from guards.ledger.book import Breach, Call, Ledger
    from guards.ledger.history import History

_MOST_SHELVED = 5


class Attribution:
    def __init__(self, ledger: Ledger, policy: Policy, history: History, closing: str, was_merging: bool) -> None:
        self._ledger, self._policy, self._history = ledger, policy, history
        self._closing, self._was_merging = closing, was_merging
        self._changes: dict[str, Change] = {}
        self.edited: list[Difference] = []  # by an agent, and no breach
        self.warnings: list[str] = []

    def prepare(self, differences: list[Difference]) -> None:
        changes = [Change(difference.path) for difference in differences] if self._ledger.calls else []
        completed = facts.complete(self._ledger.tree, self._policy, changes, self._history.old_head)
        self._changes = {change.path: change for change in completed}

    def enter(self, difference: Difference, claims: bool) -> bool:
        """False if the change is left for a later scan. Only with `claims` is a change outside any call a person's."""
        if not difference.adopted and self._is_set_aside(difference):
            return False
        named = {} if difference.adopted else self._naming(difference.path)
        if not difference.adopted and (self._undoes_breach(difference) or self._is_no_edit(difference, named)):
            return True
        candidates = {name: call for name, call in self._ledger.calls.items() if call.get("free")}
        if difference.adopted:
            candidates = {name: call for name, call in candidates.items() if call.get("blind") and difference.old}
        if named:
            key = self._policy.key(difference.path)
            self._write(difference, [_writer(call, key) for call in named.values()])
        elif self._is_mid_move(difference):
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

    def _is_set_aside(self, difference: Difference) -> bool:
        """pre-commit and prek take unstaged edits out of the work tree while hooks run."""
        return not self._is_clean(difference.path) and any(
            name != self._closing and call.get("index", {}).get(difference.path) == difference.entry
            for name, call in self._ledger.calls.items()
            if call["state"] == calls.FOREGROUND
        )

    def _is_mid_move(self, difference: Difference) -> bool:
        """Git writes the files first and moves HEAD last, and another agent's hook can look in between."""
        others = [call for name, call in self._foreground().items() if name != self._closing]
        if self._closing == calls.GATE or not any(call.get("moves") for call in others):
            return False
        tree, path = self._ledger.tree, difference.path
        return in_git(path) and (
            tree.has("index.lock") or trees.staged(tree.root, [path]).get(path, "") == difference.entry
        )

    def _is_clean(self, path: str) -> bool:
        return path not in self._ledger.writers and path not in self._ledger.breaches

    def _undoes_breach(self, difference: Difference) -> bool:
        breach = self._ledger.breaches.get(difference.path)
        if not breach:
            return False
        before, after = contents.as_entry(breach["before"]), contents.as_entry(breach["after"])
        returned = difference.new == breach["before"] or contents.as_entry(difference.new) == before != after
        if not returned or (difference.equals_head and self._shelve(difference)):
            return returned
        close(self._ledger, difference.path, difference.equals_head)
        return True

    def _is_no_edit(self, difference: Difference, named: dict[str, Call]) -> bool:
        path, ledger, history = difference.path, self._ledger, self._history
        if self._policy.is_own("wiring", path) and not difference.rewires and not named:
            if in_git(path) and not difference.equals_head:
                ledger.writers.setdefault(path, [roles.APPROVED if ledger.calls else roles.HUMAN])
            elif difference.equals_head:
                ledger.writers.pop(path, None)
            return True
        if not in_git(path):
            return path.startswith("../") and _is_committed_elsewhere(contents.absolute(ledger.tree, path))
        if difference.only_permissions and difference.old[:6] != difference.new[:6]:
            return False
        if difference.equals_head and self._only_moved(difference):
            ledger.writers.pop(path, None)
            if ledger.breaches.get(path, {}).get("role") == roles.UNKNOWN:
                del ledger.breaches[path]
            return True
        if history.written_by_git(difference) and not ledger.writers.get(path):
            ledger.writers[path] = []
            return True
        return not named and (self._unshelve(difference) or self._stays_with_its_writers(difference))

    def _only_moved(self, difference: Difference) -> bool:
        """The file equals HEAD, and nobody's work was lost or made on the way."""
        path, history = difference.path, self._history
        if history.authored(path) and not history.committed(path, difference.old_entry):
            return False
        was_clean = difference.old_entry == history.moved.get(path, (difference.at_head,))[0]
        unrecorded = self._policy.is_watched(path) and not self._ledger.writers.get(path)
        if (was_clean or unrecorded) and path not in self._ledger.breaches:
            return not history.authored(path)
        return self._was_merging or history.committed(path, difference.old_entry) or self._shelve(difference)

    def _shelve(self, difference: Difference) -> bool:
        path, ledger = difference.path, self._ledger
        if not self._history.stashed(path, difference.old_entry):
            return False
        base = self._history.moved.get(path, (difference.at_head,))[0]
        item: dict[str, object] = {"state": difference.old, "entry": difference.old_entry, "base": base}
        item |= {"writers": ledger.writers.pop(path, None), "breach": ledger.breaches.pop(path, None)}
        ledger.shelf[path] = [item, *ledger.shelf.get(path, ())][:_MOST_SHELVED]
        return True

    def _unshelve(self, difference: Difference) -> bool:
        path, ledger = difference.path, self._ledger
        for item in ledger.shelf.get(path, ()) if path not in ledger.breaches and not ledger.writers.get(path) else ():
            if item["entry"] == difference.entry or self._history.carried_over(difference, item["state"], item["base"]):
                if item["writers"] is not None:
                    ledger.writers[path] = item["writers"]
                if item["breach"]:
                    before = item["breach"]["before"] if item["entry"] == difference.entry else difference.at_head
                    ledger.breaches[path] = {**item["breach"], "before": before, "after": difference.new}
                return True
        return False

    def _stays_with_its_writers(self, difference: Difference) -> bool:
        """Uncommitted work that was carried through a pull, or tidied by a commit hook's formatter."""
        path = difference.path
        if self._is_clean(path):
            return False
        base = self._history.moved.get(path, ("",))[0]
        if self._history.carried_over(difference, difference.old, base):
            return True
        formatted = difference.new and any(
            path in call.get("gated", ()) or (call.get("commits") and not call.get("opaque"))
            for call in self._ledger.calls.values()
            if call["state"] == calls.FOREGROUND
        )
        others = sum(bool(call.get("opaque")) and not call.get("commits") for call in self._foreground().values())
        if not formatted or others or path in self._ledger.breaches:
            return False
        if difference.equals_head and not self._history.authored(path):
            return False
        if difference.equals_head:
            del self._ledger.writers[path]
        return True

    def _foreground(self) -> dict[str, Call]:
        every = self._ledger.calls.items()
        return {name: call for name, call in every if call["state"] == calls.FOREGROUND or name == self._closing}

    def _write(self, difference: Difference, writers: list[str]) -> None:
        path, ledger = difference.path, self._ledger
        if breach := ledger.breaches.get(path):
            breach["moved"] = True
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
        front = [name for name in self._foreground() if name in writers]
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


def _writer(call: Call, key: str) -> str:
    return roles.APPROVED if key in call.get("approved", ()) else str(call["role"])


def is_own_work(ledger: Ledger, path: str, role: str) -> bool:
    """Whether `role` may throw away the uncommitted changes to `path`, as they are nobody else's."""
    writers = {*ledger.writers.get(path, ()), *([ledger.breaches[path]["role"]] if path in ledger.breaches else ())}
    return (path in ledger.writers or path in ledger.breaches) and writers <= {role, roles.APPROVED}


def close(ledger: Ledger, path: str, equals_head: bool) -> None:
    """The earlier content is back, and with it the earlier writers."""
    breach = ledger.breaches.pop(path)
    if breach.get("under"):
        ledger.breaches[path] = breach["under"]
    if equals_head or not in_git(path):
        ledger.writers.pop(path, None)
    else:  # if the breach was committed, taking it back differs from HEAD
        ledger.writers[path] = [roles.APPROVED] if breach["writers"] is None else breach["writers"]


def _is_committed_elsewhere(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return git.maybe(folder, "--literal-pathspecs", "status", "--porcelain", "--ignored", "--", name) == ""
