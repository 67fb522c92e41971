"""The changes that are no edit: git's own, work that is set aside or brought back, and a breach that is undone.

Each `_take_...` method says whether a change is of its kind and, if so, brings the ledger in step with it.
"""

from __future__ import annotations

import os
from dataclasses import replace

from guards.core import roles
from guards.core.decision import decide
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage
from guards.system import files
from guards.system.git import Git
from guards.system.trees import Blob
from guards.system.worktree import is_trackable
from guards.tracking import commits
from guards.tracking.attribution.brought import Brought
from guards.tracking.attribution.history import History
from guards.tracking.attribution.stashes import Stashes
from guards.tracking.disk import rewiring
from guards.tracking.disk.differences import Difference
from guards.tracking.ledger import Ledger
from guards.tracking.records import CallState, Shelved, WriterStep, as_text
from guards.tracking.standing import Standing

_MOST_SHELVED = 5


class Exemptions:
    def __init__(self, ledger: Ledger, policy: Policy, history: History, standing: Standing, closing: str) -> None:
        self._ledger = ledger
        self._policy = policy
        self._history = history
        self._standing = standing
        self._closing = closing
        self._stashes = Stashes(ledger, history)
        self._stashes.record_new()
        self._brought = Brought(ledger, policy, history.head)
        self.notices: list[str] = []

    def take(self, difference: Difference, is_named: bool) -> bool:
        """Whether the change is no edit. `is_named`: an open call names the path."""
        if self._take_undone_breach(difference):
            return True
        if not is_named and self._take_harmless_wiring(difference):
            return True
        if not is_trackable(difference.path):
            return self._is_committed_elsewhere(difference.path)
        if difference.now and difference.entry == difference.old_entry:
            return self._take_rewritten(difference)
        kinds = [self._take_return_to_head, self._take_merge_result, self._is_left_out]
        if not is_named:
            kinds += [self._take_unshelved, self._take_carried, self._take_from_a_stash, self._take_brought]
            kinds.append(self._take_resolved_by_git)
        return any(take(difference) for take in kinds)

    def forget_dropped_stashes(self) -> None:
        """What a stash held excuses nothing once that stash is gone."""
        if self._history.now.stashes == self._history.last.stashes:
            return
        shelf = self._ledger.shelf
        for path in list(shelf):
            shelf[path] = [item for item in shelf[path] if self._stashes.any_holds(path, item.entry)]
            if not shelf[path]:
                del shelf[path]

    def is_set_aside(self, difference: Difference) -> bool:
        """pre-commit and prek take unstaged edits out of the work tree while hooks run."""
        if self._ledger.is_clean(difference.path) or difference.entry is None:
            return False
        return any(
            key != self._closing and call.index.get(difference.path) == difference.entry
            for key, call in self._ledger.calls_in_front().items()
        )

    def is_mid_move(self, difference: Difference) -> bool:
        """Git writes the files first and moves HEAD last, and another agent's hook can look in between."""
        others = [call for key, call in self._ledger.calls_in_front().items() if key != self._closing]
        if not any(call.moves for call in others) or not is_trackable(difference.path):
            return False
        return self._ledger.tree.has("index.lock") or self._history.staged.get(difference.path) == difference.entry

    def _take_undone_breach(self, difference: Difference) -> bool:
        breach = self._ledger.breaches.get(difference.path)
        if breach is None:
            return False
        # When git puts a file back, it applies the umask.
        is_back_for_git = _for_git(difference.new) == _for_git(breach.before) != _for_git(breach.after)
        is_back_as_head = breach.from_head and difference.entry == breach.before
        if difference.new != breach.before and not is_back_for_git and not is_back_as_head:
            return False
        if not (difference.equals_head and self._take_shelved(difference)):
            self._ledger.close_breach(difference.path, difference.equals_head)
        return True

    def _take_harmless_wiring(self, difference: Difference) -> bool:
        path = difference.path
        if not self._policy.own.wiring.matches(path):
            return False
        if difference.rewires and not rewiring.disables_nothing(self._ledger.tree, path):
            return False
        if difference.equals_head:
            self._ledger.writers.pop(path, None)
        elif is_trackable(path):
            self._ledger.writers.setdefault(path, [roles.APPROVED if self._ledger.calls else roles.HUMAN])
        return True

    def _is_committed_elsewhere(self, path: str) -> bool:
        if not path.startswith("../"):
            return False
        tree = self._ledger.tree
        folder, name = os.path.split(tree.absolute(path))
        git = Git(folder, tree.invocation.environ)
        return git.maybe("--literal-pathspecs", "status", "--porcelain", "--ignored", "--", name) == ""

    def _take_rewritten(self, difference: Difference) -> bool:
        """Git sees no change. When it writes a file anew, it converts line ends and applies the umask."""
        if self._is_chmod(difference):
            return False
        breach = self._ledger.breaches.get(difference.path)
        if breach and breach.after == difference.old:
            breach.after = difference.new
        if difference.equals_head:
            self._ledger.writers.pop(difference.path, None)
        return True

    def _is_chmod(self, difference: Difference) -> bool:
        old = difference.old
        new = difference.new
        if old is None or new is None or old.mode == new.mode or difference.is_old_from_git:
            return False
        stamp = files.stamp(self._ledger.tree.absolute(difference.path))
        return stamp is not None and stamp.ctime != stamp.mtime  # a chmod leaves mtime

    def _take_return_to_head(self, difference: Difference) -> bool:
        if not difference.equals_head or not self._loses_no_work(difference):
            return False
        self._ledger.writers.pop(difference.path, None)
        breach = self._ledger.breaches.get(difference.path)
        if breach and breach.is_unknown:
            del self._ledger.breaches[difference.path]
        return True

    def _loses_no_work(self, difference: Difference) -> bool:
        """The file equals HEAD. Was nobody's work lost, or made, on the way there?"""
        path = difference.path
        history = self._history
        is_authored = path in history.authored
        if is_authored and not history.has_committed(path, difference.old_entry):
            return False
        was_clean = difference.old_entry == history.at_old_head(difference)
        has_no_writer = self._policy.is_watched(path) and not self._ledger.writers.get(path)
        if (was_clean or has_no_writer) and path not in self._ledger.breaches:
            return not is_authored
        if history.has_ended_a_merge or history.has_committed(path, difference.old_entry):
            return True
        return self._take_shelved(difference)

    def _take_shelved(self, difference: Difference) -> bool:
        path = difference.path
        ledger = self._ledger
        if not self._stashes.any_holds(path, difference.old_entry):
            return False
        base = self._history.at_old_head(difference)
        writers = ledger.writers.pop(path, None)
        item = Shelved(difference.old, difference.old_entry, base, writers, ledger.breaches.pop(path, None))
        is_by_admins = all(call.role in self._policy.admins for call in ledger.free_calls().values())
        if path in self._policy.maps and not is_by_admins:
            item.leaves = as_text(difference.new)
        if difference.rewires:
            self.notices.append(f"{path} wires Guards in, and is now stashed. Bring it back before you commit or push.")
        ledger.shelf[path] = [item, *ledger.shelf.get(path, ())][:_MOST_SHELVED]
        return True

    def _take_merge_result(self, difference: Difference) -> bool:
        if self._ledger.writers.get(difference.path) or not self._history.is_written_by_git(difference):
            return False
        self._ledger.writers[difference.path] = []
        return True

    def _is_left_out(self, difference: Difference) -> bool:
        path = difference.path
        return difference.now is None and self._ledger.is_clean(path) and path in self._history.left_out

    def _take_unshelved(self, difference: Difference) -> bool:
        path = difference.path
        ledger = self._ledger
        if path in ledger.breaches or ledger.writers.get(path) or not self._may_come_from_a_stash(difference):
            return False
        for item in ledger.shelf.get(path, ()):
            is_exact = item.entry == difference.entry
            if is_exact or self._history.is_carried_over(difference, item.state, item.base):
                self._unshelve(difference, item, is_exact)
                return True
        return False

    def _may_come_from_a_stash(self, difference: Difference) -> bool:
        """All deletions look alike, so for one there must be a sign that git made it."""
        calls = self._ledger.free_calls().values()
        if difference.now or not calls:
            return True
        return any(call.moves for call in calls) or self._history.now.stashes != self._history.last.stashes

    def _unshelve(self, difference: Difference, item: Shelved, is_exact: bool) -> None:
        item.leaves = None
        if item.writers is not None:
            self._ledger.writers[difference.path] = item.writers
        if item.breach:
            before = item.breach.before if is_exact else difference.at_head
            self._ledger.breaches[difference.path] = replace(item.breach, before=before, after=difference.new)

    def _take_carried(self, difference: Difference) -> bool:
        """Uncommitted work that was carried through a pull, or tidied by a commit hook, stays with its writers."""
        if self._ledger.is_clean(difference.path):
            return False
        delta = self._history.moved.get(difference.path)
        if delta and self._history.is_carried_over(difference, difference.old, delta.before):
            return True
        return self._stashes.took_a_part(difference) or self._take_tidied(difference)

    def _take_tidied(self, difference: Difference) -> bool:
        path = difference.path
        if difference.now is None or path in self._ledger.breaches or not self._is_in_commit_hooks(path):
            return False
        if difference.equals_head:
            if path not in self._history.authored:
                return False
            del self._ledger.writers[path]
        return True

    def _is_in_commit_hooks(self, path: str) -> bool:
        """A commit of the path is under way, and nothing else runs that could write it."""
        in_front = self._ledger.calls_in_front(self._closing).values()
        if any(call.opaque and not call.commits for call in in_front):
            return False
        running = [call for call in in_front if call.state is CallState.FOREGROUND]
        return any(path in call.gated or (call.commits and not call.opaque) for call in running)

    def _take_from_a_stash(self, difference: Difference) -> bool:
        """One that the shelf does not know: it was made between two scans, in part, or in another worktree."""
        path = difference.path
        if path in self._ledger.breaches or not any(call.moves for call in self._ledger.calls.values()):
            return False
        return self._take_as_the_work_of(path, self._stashes.writers_of(difference))

    def _take_brought(self, difference: Difference) -> bool:
        path = difference.path
        holds_no_other_work = self._ledger.is_clean(path) or path in self._ledger.brought
        steps = [] if path in self._ledger.breaches else self._brought.steps_of(difference)
        if not self._take_as_the_work_of(path, commits.writers_of(steps)):
            return False
        if self._policy.needs_texts(path):
            self._ledger.steps[path] = _merged_by_git(steps[::-1], difference)
        if holds_no_other_work:
            self._ledger.brought.add(path)
        return True

    def _take_as_the_work_of(self, path: str, writers: list[str]) -> bool:
        """Unless they had no right to it: then whoever brings it here answers for it."""
        change = self._standing.change(path, writers)
        if not writers or not decide(self._policy, Checkpoint(Stage.AFTER_CALL), [change]).passes:
            return False
        self._ledger.add_writers(path, writers)
        return True

    def _take_resolved_by_git(self, difference: Difference) -> bool:
        """rerere and merge drivers settle conflicts. CI has neither, so the commit must name a writer."""
        calls = self._ledger.free_calls().values()
        only_git_ran = any(call.moves for call in calls) and not any(call.opaque for call in calls)
        if not (only_git_ran and self._ledger.is_clean(difference.path)):
            return False
        if not self._history.is_in_conflict(difference.path):
            return False
        self._ledger.writers[difference.path] = [roles.APPROVED]
        return True


def _merged_by_git(oldest_first: list[WriterStep], difference: Difference) -> list[WriterStep]:
    """The steps were made on another branch. Nobody answers for the way there and back."""
    there = WriterStep([roles.APPROVED], difference.at_head, oldest_first[0].before)
    back = WriterStep([roles.APPROVED], oldest_first[-1].after, difference.new)
    return [there, *oldest_first, back]


def _for_git(content: Blob | None) -> Blob | None:
    return content.with_git_mode() if content else None
