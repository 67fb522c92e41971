"""Updates each file's chain of uncommitted edits when HEAD moves and the file stays as it is.

A commit ends or shortens the chain, and `git reset --soft` lengthens it.
"""

from __future__ import annotations

from collections.abc import Iterable

from guards.core.policy import Policy
from guards.system.trees import Blob
from guards.tracking import breaches
from guards.tracking.attribution.history import GitHistory
from guards.tracking.disk.changes import FileChange, Watcher
from guards.tracking.edits import (
    PERSON,
    Cause,
    Edit,
    FileVersion,
    condensed,
    git_entry,
)
from guards.tracking.tracker import Tracker


class ChainUpdater:
    def __init__(self, tracker: Tracker, policy: Policy, history: GitHistory) -> None:
        self._tracker = tracker
        self._log = tracker.log
        self._policy = policy
        self._history = history

    def follow_head(self, watcher: Watcher, changes: dict[str, FileChange], maybe_clean: Iterable[str]) -> None:
        """Update the chain of each path whose entry in HEAD has changed.

        `maybe_clean` lists further paths to check, which may have been edited back to HEAD's version.
        """
        for path in maybe_clean:
            if path not in changes and path not in self._history.moved and watcher.is_as_committed(path, None):
                self._end_chain(path)
        for path, (old_entry, entry) in self._history.moved.items():
            if (entry and entry.is_submodule) or not watcher.includes(path):
                continue
            if path in changes:
                if not changes[path].equals_head:
                    self._cut_chain(path, entry)
            elif watcher.is_as_committed(path, entry):
                self._end_chain(path)
            elif not self._cut_chain(path, entry):
                self._lengthen_chain(path, old_entry, entry)

    def _replace_chain(self, path: str, version: FileVersion | None, chain: Iterable[Edit], is_clean: bool) -> None:
        self._tracker.add(Edit(path, version, version, PERSON, Cause.GIT, is_clean=is_clean, carries=condensed(chain)))

    def _end_chain(self, path: str) -> None:
        """Mark the file as committed. Only an open breach's violations stay in its chain."""
        last = self._log.last_edit(path)
        if last and not last.is_clean:
            breach = breaches.of_path(self._tracker, path)
            violations = [edit for edit in breach.chain if edit.is_violation] if breach else []
            self._replace_chain(path, last.after, violations, is_clean=True)

    def _cut_chain(self, path: str, committed: Blob | None) -> bool:
        """Drop the edits that led to the version that HEAD now has. Returns whether there were any."""
        chain = self._log.chain(path)
        matches = [position for position, edit in enumerate(chain) if git_entry(edit.after) == committed]
        if matches:
            rest = [edit for position, edit in enumerate(chain) if position > matches[-1] or edit.is_violation]
            self._replace_chain(path, chain[-1].after, rest, is_clean=matches[-1] == len(chain) - 1)
        return bool(matches)

    def _lengthen_chain(self, path: str, old_entry: Blob | None, entry: Blob | None) -> None:
        """Put the edits of commits that HEAD has left back into the chain.

        Trailers name the writers of guarded files only, so for other files the log is asked first.
        """
        was_committed = FileVersion.from_git(old_entry)
        known = [] if self._policy.is_guarded(path) else self._log.chain_to(path, was_committed, entry)
        if undone := known or self._history.left_behind.get(path):
            chain = self._log.chain(path)
            self._replace_chain(path, chain[-1].after if chain else was_committed, [*undone, *chain], is_clean=False)
