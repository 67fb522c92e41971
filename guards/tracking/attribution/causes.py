"""Recognises changes that are not new edits: git's own writes, stashes and their return, and reverts."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from guards.core import roles
from guards.core.decision import decide
from guards.core.own_files import HOOK_RUNNER_SETTINGS
from guards.core.patterns import Patterns
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage
from guards.system import files
from guards.system.git import Git
from guards.system.trees import Delta
from guards.system.worktree import is_trackable
from guards.tracking import breaches, stashes
from guards.tracking.attribution.evidence import EvidenceCollector
from guards.tracking.attribution.history import GitHistory
from guards.tracking.attribution.squashes import Squashes
from guards.tracking.calls import Call
from guards.tracking.disk import hook_changes
from guards.tracking.disk.changes import FileChange
from guards.tracking.edits import (
    Author,
    Cause,
    Edit,
    FileVersion,
    git_entry,
    is_same,
    is_same_for_git,
    new_id,
    writers_of,
)
from guards.tracking.tracker import Tracker


class Explanation(NamedTuple):
    cause: Cause
    carries: Sequence[Edit] = ()  # the edits that made the new content
    undo: Call | None = None  # the undo or restore that made the change


class Causes:
    """Explains changes. Each method that returns an Explanation recognises one kind, and returns None for others."""

    def __init__(self, tracker: Tracker, policy: Policy, history: GitHistory, evidence: EvidenceCollector) -> None:
        self._tracker = tracker
        self._log = tracker.log
        self._policy = policy
        self._history = history
        self._evidence = evidence
        self._squashes = Squashes(tracker, policy, history.head)
        self.stash_reader = stashes.StashReader(tracker.tree.git)

    def explain(self, change: FileChange) -> Explanation | None:
        """Return the first explanation that fits the change, or None if it is an ordinary write."""
        if change.is_first_seen:
            return self._moved_from_another_tree(change)
        naming = self._evidence.naming_calls(change)
        if found := self._reverted(change, naming):
            return found
        if not change.knows_head:
            return None
        kinds = [] if naming else [self._harmless_wiring]
        if not is_trackable(change.path):
            kinds.append(self._committed_elsewhere)
        elif change.after and change.entry == change.old_entry:
            kinds.append(self._checked_out_again)
        else:
            kinds += [self._back_at_head, self._merge_result, self._outside_sparse_checkout]
            if not naming or any(call.moves_history for call in naming):
                kinds += [self._carried_through_git, self._unstashed, self._squashed, self._resolved_by_git]
            if not naming:
                kinds += [self._moved_from_another_tree, self._put_back, self._formatted_by_commit_hook]
        return next(filter(None, (kind(change) for kind in kinds)), None)

    def is_set_aside_by_hook_runner(self, change: FileChange) -> bool:
        """Whether a running commit's hook runner has set the file's edits aside, and will put them back."""
        running = self._tracker.running_calls()
        if not change.knows_head or not is_trackable(change.path):
            return False
        # pre-commit and prek take unstaged edits out of the work tree while hooks run.
        is_set_aside = change.entry and any(call.index.get(change.path) == change.entry for call in running)
        return bool(is_set_aside and self._log.chain(change.path))

    def is_checkout_in_progress(self, change: FileChange) -> bool:
        """Whether a checkout or pull is half done. Git writes the files first and moves HEAD last."""
        if not any(call.moves_history for call in self._tracker.running_calls()) or not is_trackable(change.path):
            return False
        return self._tracker.tree.has("index.lock") or self._history.staged.get(change.path) == change.entry

    def _chain(self, change: FileChange) -> list[Edit]:
        return self._log.chain(change.path)

    def _calls(self, change: FileChange) -> list[Call]:
        return [call for call in self._evidence.calls_during(change) if call.may_write_anywhere]

    def _ran_git(self, change: FileChange) -> bool:
        """Whether a call of that time ran a git command that changes files."""
        return any(call.moves_history for call in self._calls(change))

    def _reverted(self, change: FileChange, naming: list[Call]) -> Explanation | None:
        """Recognise an undo or a restore, or any write that puts back the content from before a breach."""
        blob = change.after.blob if change.after else ""
        undo = next((call for call in naming if call.restores.get(change.path) == blob), None)
        breach = breaches.of_path(self._tracker, change.path)
        if breach and _is_back_before(breach, change):
            if undo is None and change.equals_head and self._is_stashed(change):
                return Explanation(Cause.SET_ASIDE)
            return Explanation(Cause.REVERT, breach.earlier_edits(self._log) or [_approved_edit(change)], undo)
        if undo is None:
            return None
        known = [] if change.equals_head else self._log.chain_to(change.path, change.after, change.at_head)
        rest = [edit for edit in self._chain(change) if edit.id not in undo.reverts]
        own = Edit(change.path, change.before, change.after, Author(undo.role, undo.session), id=new_id())
        return Explanation(Cause.REVERT, known or rest or [own], undo)

    def _harmless_wiring(self, change: FileChange) -> Explanation | None:
        """Recognise a change to hook settings that leaves Guards' hooks working."""
        path = change.path
        if not self._policy.own_files.wiring.matches(path):
            return None
        if change.changes_wiring and not hook_changes.disables_nothing(self._tracker.tree, path):
            return None
        if change.at_head is None and (not is_trackable(path) or path in self._history.ignored):
            return Explanation(Cause.GIT, self._chain(change))  # hosts and git keep their own settings there
        if (
            change.at_head
            and Patterns(HOOK_RUNNER_SETTINGS).matches(path)
            and not self._evidence.only_reformats(change)
        ):
            return None
        return Explanation(Cause.FORMAT) if self._evidence.calls_during(change) and not change.equals_head else None

    def _committed_elsewhere(self, change: FileChange) -> Explanation | None:
        """Recognise a committed change to a map that this one extends, in another repository."""
        if change.path not in self._policy.maps:
            return None
        tree = self._tracker.tree
        folder, name = os.path.split(tree.absolute(change.path))
        git = Git(folder, tree.invocation.environ)
        is_clean = git.maybe("--literal-pathspecs", "status", "--porcelain", "--ignored", "--", name) == ""
        return Explanation(Cause.GIT, self._chain(change)) if is_clean else None

    def _checked_out_again(self, change: FileChange) -> Explanation | None:
        """Recognise a file that git wrote again with the same content, but other line ends or permissions."""
        by_git = self._history.has_moved or self._ran_git(change)
        if self._is_chmod(change) or not (by_git or self._policy.is_guarded(change.path)):
            return None
        return Explanation(Cause.GIT, self._chain(change))

    def _is_chmod(self, change: FileChange) -> bool:
        before, after = change.before, change.after
        if before is None or after is None or before.mode == after.mode or not before.blob:
            return False
        stamp = files.stamp(self._tracker.tree.absolute(change.path))
        return stamp is not None and stamp.ctime != stamp.mtime  # a chmod leaves mtime

    def _back_at_head(self, change: FileChange) -> Explanation | None:
        """Recognise a file that now equals HEAD, if no work was lost or newly committed on the way."""
        path = change.path
        history = self._history
        if not change.equals_head:
            return None
        was_clean = change.old_entry == history.at_old_head(change)
        if path in history.authored and (was_clean or not history.has_committed(path, change.old_entry)):
            return None
        chain = self._chain(change)
        is_kept = was_clean or history.has_committed(path, change.old_entry)
        if is_kept and path in history.dropped:
            return Explanation(Cause.SET_ASIDE)
        was_gits_own = not chain and (self._policy.is_guarded(path) or self._log.last_edit(path) is not None)
        if history.has_ended_a_merge and not is_kept and self._is_older_than_the_turn(change, chain):
            return Explanation(Cause.SET_ASIDE)  # an abort has thrown away somebody's resolution of a conflict
        if is_kept or was_gits_own or history.has_ended_a_merge:
            return Explanation(Cause.GIT, [edit for edit in chain if not edit.author.may_be_person and is_kept])
        return Explanation(Cause.SET_ASIDE) if self._is_stashed(change) or self._is_in_another_tree(change) else None

    def _is_in_another_tree(self, change: FileChange) -> bool:
        """Whether git has run, and another work tree now has the content that the file has lost."""
        if change.before is None or not self._ran_git(change):
            return False
        for tree in self._tracker.tree.siblings():
            with suppress(OSError):
                there = tree.absolute(change.path)
                if self._tracker.store.id_of_file(there, os.lstat(there)) == change.before.blob:
                    return True
        return False

    def _is_older_than_the_turn(self, change: FileChange, chain: list[Edit]) -> bool:
        turns = {call.turn for call in self._calls(change)}
        return bool(turns) and any(edit.turn not in turns for edit in chain)

    def _is_stashed(self, change: FileChange) -> bool:
        return self.stash_reader.any_holds(self._history.now.stashes, change.path, change.old_entry)

    def _merge_result(self, change: FileChange) -> Explanation | None:
        return Explanation(Cause.GIT) if self._history.is_written_by_git(change) and not self._chain(change) else None

    def _outside_sparse_checkout(self, change: FileChange) -> Explanation | None:
        is_sparse = change.after is None and change.at_head and change.path in self._history.left_out
        return Explanation(Cause.GIT) if is_sparse and not self._chain(change) else None

    def _carried_through_git(self, change: FileChange) -> Explanation | None:
        """Recognise uncommitted work that went through a pull, or was partly stashed. It keeps its writers."""
        history = self._history
        chain = self._chain(change) if history.has_moved else []
        if not chain:
            return None
        delta = history.moved.get(change.path)
        if delta and history.merges_into(change.after, change.at_head, delta.before, change.before):
            return Explanation(Cause.GIT, _rebased(chain, change))
        return Explanation(Cause.SET_ASIDE, chain) if self._is_partly_stashed(change) else None

    def _is_partly_stashed(self, change: FileChange) -> bool:
        """Whether a new stash holds just what the file has lost: `--keep-index`, `--staged`, `--patch`."""
        new = [name for name in self._history.now.stashes if name not in self._history.last.stashes]
        for stash in self.stash_reader.read(new).values():
            if change.path not in stash.work:
                continue
            base, stashed = stash.work[change.path]
            staged = stash.staged.get(change.path, Delta(base, base)).after
            if stashed == change.old_entry and staged == change.entry:
                return True
            if self._history.merges_into(change.before, change.after, base, stashed):
                return True
        return False

    def _unstashed(self, change: FileChange) -> Explanation | None:
        """Recognise a stash that was applied. Stashes dropped before the last scan are not considered."""
        history = self._history
        is_by_git = history.has_new_stashes or self._ran_git(change)
        for delta in self.stash_reader.deltas([*history.now.stashes, *history.last.stashes], change.path):
            chain = stashes.chain_of_stashed(self._log, change.path, delta)
            # All deletions look alike, so for one there must be a sign that git made it.
            if not chain or not (change.after or is_by_git):
                continue
            if delta.after == change.entry and change.old_entry in (delta.before, change.at_head):
                return Explanation(Cause.RETURN, chain)
            if not is_by_git:
                continue
            if history.merges_into(change.after, change.before, *delta):
                return Explanation(Cause.RETURN, [*self._chain(change), *_rebased(chain, change)])
            if change.path in history.moved and history.merges_into(change.after, change.at_head, *delta):
                return Explanation(Cause.RETURN, _rebased(chain, change))
        return None

    def _moved_from_another_tree(self, change: FileChange) -> Explanation | None:
        """Recognise work that one command has stashed in another work tree and popped here. No scan saw that stash."""
        if change.after is None or change.equals_head or not self._ran_git(change):
            return None
        chain = self._log.chain_to(change.path, change.after, change.at_head)
        is_from_elsewhere = bool(chain) and chain[-1].tree != self._tracker.tree.name
        return Explanation(Cause.RETURN, chain) if is_from_elsewhere else None

    def _squashed(self, change: FileChange) -> Explanation | None:
        """Recognise a squash, and credit the commits' writers if the map allows them to write the file."""
        edits = self._squashes.edits_of(change)
        if not edits or not self.allows(change.path, writers_of(edits)):
            return None
        last = self._log.last_edit(change.path)
        earlier = [] if last and last.cause is Cause.SQUASH and last.after == change.after else self._chain(change)
        holds_no_other_work = not earlier or (last is not None and last.cause is Cause.SQUASH)
        return Explanation(Cause.SQUASH if holds_no_other_work else Cause.GIT, [*earlier, *edits])

    def allows(self, path: str, writers: list[str]) -> bool:
        """Whether the map lets all these writers change the path."""
        change = self._evidence.facts.change(path, writers)
        return decide(self._policy, Checkpoint(Stage.AFTER_CALL), [change]).passes

    def _resolved_by_git(self, change: FileChange) -> Explanation | None:
        """Recognise a conflict that rerere or a merge driver resolved.

        CI has neither and will see a manual edit, so the edit is recorded as approved.
        """
        calls = self._calls(change) if self._history.is_in_conflict(change.path) else []
        only_git_ran = any(call.moves_history for call in calls) and not any(call.opaque for call in calls)
        return Explanation(Cause.GIT, [_approved_edit(change)]) if only_git_ran and not self._chain(change) else None

    def _put_back(self, change: FileChange) -> Explanation | None:
        """Recognise a person's undo of a save, or a hook runner restoring edits after a person's commit."""
        last = self._log.last_edit(change.path)
        if last is None or not last.author.may_be_person or not last.extends_chain or last.is_violation:
            return None
        if change.after is None or not is_same(last.before, change.after) or self._calls(change):
            return None
        chain = self._log.chain_before(last)
        return Explanation(Cause.RETURN, chain) if chain else None

    def _formatted_by_commit_hook(self, change: FileChange) -> Explanation | None:
        """Recognise a commit hook's rewrite: the path is being committed, and nothing else could write it."""
        path = change.path
        calls = self._tracker.running_calls()
        if change.after is None or any(call.opaque and not call.commits for call in calls):
            return None
        if not any(path in call.gated or (call.commits and not call.opaque) for call in calls):
            return None
        if not self._chain(change) or breaches.of_path(self._tracker, path):
            return None
        return Explanation(Cause.FORMAT) if not change.equals_head or path in self._history.authored else None


def _is_back_before(breach: breaches.Breach, change: FileChange) -> bool:
    if is_same(change.after, breach.before):
        return True
    return is_same_for_git(change.after, breach.before) and git_entry(breach.before) != git_entry(breach.after)


def _approved_edit(change: FileChange) -> Edit:
    """Return an approved edit for content that differs from HEAD and has no known writer."""
    return Edit(change.path, FileVersion.from_git(change.at_head), change.after, Author(roles.APPROVED), id=new_id())


def _rebased(chain: list[Edit], change: FileChange) -> list[Edit]:
    """Move a chain's violations onto the new base, so that restoring one takes nothing of the pull back."""
    base = FileVersion.from_git(change.at_head)
    return [edit._replace(before=base, after=change.after) if edit.is_violation else edit for edit in chain]
