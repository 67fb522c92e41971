"""Gathers the evidence of who made a change: the calls of the time, their permissions, and signs of a person."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import cached_property

from guards.core import likeness, roles
from guards.core.actions import Program
from guards.core.decision import decide
from guards.core.entries import OwnerSource
from guards.core.policy import Policy
from guards.core.verdict import Checkpoint, Stage, Violation
from guards.system.files import SECOND
from guards.tracking import breaches, path_facts
from guards.tracking.attribution import local_history
from guards.tracking.attribution.counters import CounterEvidence
from guards.tracking.attribution.history import GitHistory
from guards.tracking.attribution.rule import Evidence, Permission, Suspect
from guards.tracking.attribution.scripts import Scripts
from guards.tracking.calls import Call, CallState
from guards.tracking.disk import artifacts
from guards.tracking.disk.changes import FileChange
from guards.tracking.edits import Cause, Edit
from guards.tracking.tracker import Tracker

MAX_HOOK_TIME = 60 * SECOND
MAX_READ_AHEAD = 5000  # files
_PROVEN = (CallState.RUNNING, CallState.FINISHED, CallState.ENDED)


class EvidenceCollector:
    """Collects evidence for the changes of one scan.

    With `doubts_open_calls`, an open call is not taken to be running, as it may have been interrupted.
    """

    def __init__(
        self, tracker: Tracker, policy: Policy, history: GitHistory, changes: list[FileChange], doubts_open_calls: bool
    ) -> None:
        self._tracker = tracker
        self._policy = policy
        self._history = history
        self._changes = changes
        self._doubts_open_calls = doubts_open_calls
        self._named = {key: set(map(policy.key, call.paths)) for key, call in tracker.calls.items()}
        self._local_history = local_history.LocalHistory(tracker.store)
        self._counters = CounterEvidence(tracker, changes)
        self._scripts = Scripts(tracker.tree)
        self._has_read_ahead = False
        self.warnings: list[Violation] = []

    @cached_property
    def facts(self) -> path_facts.PathFacts:
        paths = [change.path for change in self._changes]
        return path_facts.look_up(self._tracker.tree, self._policy, paths, self._history.old_head or None)

    @cached_property
    def _other_calls(self) -> list[Call]:
        """The calls that are over, and those that are open in the clone's other work trees."""
        earliest = min((change.earliest for change in self._changes), default=0)
        elsewhere = [call for tree in self._tracker.tree.siblings() for call in Tracker(tree).calls.values()]
        return [*self._tracker.calls_since(earliest), *elsewhere]

    def naming_calls(self, change: FileChange) -> list[Call]:
        """Return the started calls that were open at the time and name the file as one that they write."""
        key = self._policy.key(change.path)
        return [call for call in self._open_calls(change) if key in self._named[call.key] and self._has_started(call)]

    def _open_calls(self, change: FileChange) -> list[Call]:
        """Return the open calls that overlap the change.

        Guarded files are scanned before each call, so a new change to one is later than the call's start.
        """
        was_compared = self._policy.is_guarded(change.path) and not change.is_first_seen
        return [
            call
            for call in self._tracker.calls.values()
            if call.overlaps(change.earliest, max(change.latest, call.start) if was_compared else change.latest)
        ]

    def _has_started(self, call: Call) -> bool:
        """Whether the call has begun to run. One that needed approval may still be waiting, or have been denied."""
        if not call.is_asked or call.state is CallState.FINISHED:
            return True
        return call.state is CallState.RUNNING and len(self._tracker.writing_calls()) == 1

    def calls_during(self, change: FileChange) -> list[Call]:
        """Return the calls that could have made the change. Those of other work trees count only if none here does."""
        here = self._tracker.tree.name
        naming = self.naming_calls(change)
        calls = [
            call for call in self._open_calls(change) if call.may_write_anywhere or call.reads_only or call in naming
        ]
        if any(map(self._is_proven, naming)):
            return calls
        if not self._policy.is_guarded(change.path):  # guarded files are compared before a call is retired
            past = [call for call in self._other_calls if call.tree == here and call.may_write_anywhere]
            calls += [call for call in past if call.overlaps(change.earliest, change.latest)]
            calls = [call for call in calls if call in naming or _may_reach(call, change.path)]
        if calls:
            return calls
        elsewhere = [call for call in self._other_calls if call.tree != here and call.opaque]
        return [replace(call, turn="") for call in elsewhere if call.overlaps(change.latest, change.latest)]

    def _is_proven(self, call: Call) -> bool:
        """Whether the call is known to have run in this work tree, and to be one that writes."""
        if call.tree != self._tracker.tree.name or call.reads_only or call.state not in _PROVEN:
            return False
        return call.is_over or not self._doubts_open_calls

    def gather(self, change: FileChange, checks_permissions: bool = True) -> Evidence:
        """Return the evidence for a change. Without `checks_permissions`, every suspect counts as allowed."""
        naming = self.naming_calls(change)
        suspects = [
            Suspect(call, self._permission(change, call, call in naming), call in naming, self._is_proven(call))
            if checks_permissions
            else Suspect(call, Permission.OWN, call in naming, self._is_proven(call))
            for call in self.calls_during(change)
        ]
        is_guarded = self._policy.is_guarded(change.path)
        if not checks_permissions or any(each.names_path and each.is_proven for each in suspects):
            return Evidence(suspects, is_guarded)
        if any(each.permission is Permission.NONE for each in suspects):
            self._counters.wait_for_samples()
        suspects = [
            each._replace(
                is_cleared=self._counters.clears(each.call, change),
                script_has_path=len(suspects) > 1 and bool(self._scripts.mentioning(change.path, each.call)),
            )
            for each in suspects
        ]
        recent_edit = self._recent_edit(change)
        has_formatter = len(suspects) > 1 and any(each.permission is Permission.FORMAT for each in suspects)
        return Evidence(
            suspects,
            is_guarded,
            is_saved_in_editor=bool(suspects or recent_edit) and self._is_saved_in_editor(change),
            was_saved_earlier=self._was_saved_earlier(change, suspects),
            person_was_active=bool(suspects) and self._person_was_active(change),
            only_reformats=(has_formatter or recent_edit is not None) and self.only_reformats(change),
            recent_edit=recent_edit,
            hooks_were_running=is_guarded or change.latest >= self._tracker.watched_since,
        )

    def _recent_edit(self, change: FileChange) -> Edit | None:
        """Return the agent's edit of the file just before, which a format-on-edit hook may have followed."""
        last = self._tracker.log.last_edit(change.path) if change.is_rewrite else None
        if last is None or last.cause is not Cause.WRITE or last.is_clean or last.author.may_be_person:
            return None
        was_named = not last.changed_at
        return last if was_named and change.latest - last.time <= MAX_HOOK_TIME else None

    def _is_saved_in_editor(self, change: FileChange) -> bool:
        return self._counters.editor_saved(change) or self._local_history.has_save(
            change.path, change.after, change.latest
        )

    def _was_saved_earlier(self, change: FileChange, suspects: list[Suspect]) -> bool:
        """Whether a person saved the file while the suspects ran, and no scan saw that version."""
        starts = [each.call.start for each in suspects if each.is_proven and each.call.start]
        if not starts or change.after is None:
            return False
        last = self._tracker.log.last_edit(change.path)
        since = max(min(starts), last.time if last else 0)
        if self._counters.editor_saved_since(change, since):
            return True
        return self._local_history.has_other_save(change.path, change.before, since)

    def _person_was_active(self, change: FileChange) -> bool:
        if change.has_exact_time:
            return self._counters.editor_wrote(change)
        if self._policy.is_guarded(change.path):
            return False
        # The time is that of the folder's last change. If no call covers it, a person has worked in that folder.
        calls = [*self._tracker.calls.values(), *self._other_calls]
        return not any(call.overlaps(change.latest, change.latest) for call in calls)

    def only_reformats(self, change: FileChange) -> bool:
        if not change.is_rewrite:
            return False
        store = self._tracker.store
        if not self._has_read_ahead and self._policy.is_guarded(change.path):  # git may hold the earlier contents
            self._has_read_ahead = True
            store.load(version for each in self._changes[:MAX_READ_AHEAD] for version in (each.before, each.after))
        before = store.read(change.before)
        after = store.read(change.after)
        return before is not None and after is not None and likeness.is_formatting_only(change.path, before, after)

    def _permission(self, change: FileChange, call: Call, names_path: bool) -> Permission:
        path = change.path
        if not self._policy.is_guarded(path) and not self._policy.confines(call.role, path):
            return Permission.OWN
        if not names_path:
            return self._permission_by_policy(change, call)
        if path in call.formatted:
            return Permission.FORMAT
        return Permission.APPROVED if path in call.approved else Permission.OWN  # it was judged before it ran

    def _permission_by_policy(self, change: FileChange, call: Call) -> Permission:
        path = change.path
        if not self._policy.is_guarded(path) and path in self._history.ignored:
            return Permission.OWN  # `writes` does not reach ignored files that nobody owns
        if self._is_build_artifact(path, call):
            return Permission.VIA
        is_discard = change.equals_head and path not in self._history.authored
        has_formatter = any(program.is_one_of(self._policy.formatters) for program in call.opaque)
        owner = self._policy.owner_of(path)
        needs_proof = len(call.opaque) > 1 or (owner is not None and owner.source is OwnerSource.ADMINS)
        is_by_own_script = owner is not None and self._is_by_own_script(path, call, owner.via)
        judged = replace(
            self.facts.change(path, [call.role]),
            suspects=(Program(),) if is_by_own_script else tuple(call.opaque),
            is_rewrite=change.is_rewrite,
            is_formatting_only=has_formatter and needs_proof and self.only_reformats(change),
            discards_own_work=is_discard and is_own_work(self._tracker, path, call.role),
        )
        verdict = decide(self._policy, Checkpoint(Stage.AFTER_CALL), [judged])
        if not verdict.passes:
            return Permission.NONE
        if verdict.formatted:
            return Permission.FORMAT
        self.warnings += verdict.violations
        if owner and any(program.is_one_of(owner.via) for program in call.opaque) and verdict.approved:
            return Permission.VIA
        return Permission.APPROVED if verdict.approved else Permission.OWN

    def _is_by_own_script(self, path: str, call: Call, via: tuple[str, ...]) -> bool:
        """Whether an untracked script mentions the path. `uv run job.py` is then not uv's write."""
        scripts = self._scripts.mentioning(path, call) if via else []
        unlisted = [each for each in scripts if not any(os.path.basename(each) in pattern for pattern in via)]
        return not all(map(self._scripts.is_tracked, unlisted))

    def _is_build_artifact(self, path: str, call: Call) -> bool:
        """Whether this is an ignored file that a commit hook or a `via` command leaves in another role's folder."""
        policy = self._policy
        owner = policy.owner_of(path)
        if owner is None or owner.source is not OwnerSource.MAP or not owner.roles or call.role in owner.roles:
            return False
        if owner.paths.has_literal(policy.key(path)) or any(map(artifacts.is_secret, path.split("/"))):
            return False
        tools = [pattern for each in policy.owners for pattern in each.via]
        runs_tool = any(program.is_one_of(tools) for program in call.opaque) if call.opaque else call.commits
        return runs_tool and path in self._history.ignored


def _may_reach(call: Call, path: str) -> bool:
    """Whether the call could have written a path that it does not name."""
    return bool(call.opaque) or call.reads_only or call.works_in_folder_of(path)


def is_own_work(tracker: Tracker, path: str, role: str) -> bool:
    """Whether `role` may throw away the uncommitted changes to the path, as they are nobody else's."""
    last = tracker.log.last_edit(path)
    if last is None or (last.is_clean and not breaches.of_path(tracker, path)):
        return False
    if last.cause is Cause.SQUASH:
        return True
    return {edit.writer for edit in tracker.log.chain(path)} <= {role, roles.APPROVED}
