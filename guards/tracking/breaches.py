"""Breaches: the violations that a file still holds and that nobody has approved."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from guards.core import roles
from guards.core.entries import OwnerSource
from guards.core.patterns import Patterns, path_key
from guards.core.policy import Policy
from guards.core.wildcards import escaped
from guards.system import trees
from guards.system.worktree import is_trackable
from guards.tracking import decision_log
from guards.tracking.attribution.local_history import LocalHistory
from guards.tracking.edit_log import EditLog
from guards.tracking.edits import PERSON, Approval, Author, Cause, Edit, EditStatus, FileVersion, git_entry
from guards.tracking.tracker import BreachNotices, Tracker


class Breach(NamedTuple):
    """The latest run of violations in a chain. A restore reverts them together."""

    chain: Sequence[Edit]
    start: int  # the positions of its first and last edits in the chain
    end: int
    is_staged_only: bool = False  # the file itself has been put back

    @property
    def edits(self) -> Sequence[Edit]:
        return self.chain[self.start : self.end + 1]

    @property
    def latest(self) -> Edit:
        return self.chain[self.end]

    @property
    def before(self) -> FileVersion | None:
        return self.chain[self.start].before

    @property
    def after(self) -> FileVersion | None:
        return self.latest.after

    @property
    def role(self) -> str:
        return self.latest.author.role

    @property
    def has_changed_since(self) -> bool:
        return any(edit.cause is Cause.WRITE for edit in self.chain[self.end + 1 :])

    @property
    def kind(self) -> str:
        if self.before is None:
            return "added"
        return "modified" if self.after else "deleted"

    def earlier_edits(self, edit_log: EditLog) -> Sequence[Edit]:
        """Return the chain of the content that the breach replaced."""
        return self.chain[: self.start] or edit_log.chain_before(self.chain[self.start])


def is_certain(policy: Policy, violation: Edit) -> bool:
    """Whether every suspect is an agent that may not write the file. Only then may an agent revert it."""
    owner = policy.owner_of(violation.path)
    has_owner = owner is not None and not set(owner.roles).isdisjoint(violation.author.suspects)
    return not violation.author.may_be_person and not has_owner


def in_chain(chain: Sequence[Edit], status: EditStatus = EditStatus.VIOLATION) -> Breach | None:
    """Return the chain's breach. One whose writer is known comes before one whose writer is not."""
    positions = [position for position, edit in enumerate(chain) if edit.status is status]
    if not positions:
        return None
    known = [position for position in positions if chain[position].author.role != roles.UNKNOWN]
    alike = known or positions
    start = end = alike[-1]
    for position in range(end - 1, -1, -1):
        if position in alike:
            start = position
        elif chain[position].cause is not Cause.FORMAT:
            break
    return Breach(chain, start, end)


def of_path(tracker: Tracker, path: str) -> Breach | None:
    """Return the breach of a file as it was last recorded."""
    return in_chain(tracker.log.chain(path)) if path in tracker.flagged else None


def just_restored(tracker: Tracker, path: str) -> Breach | None:
    """Return the breach that the file's last edit took back. A commit may still hold it."""
    last = tracker.log.last_edit(path)
    return in_chain(tracker.log.chain_before(last)) if last and last.cause is Cause.REVERT else None


def find_open(tracker: Tracker) -> dict[str, Breach]:
    """Return the open breaches of a work tree by path, and forget the flags of those that have closed."""
    if tracker.saves and not all(map(tracker.log.last_edit, tracker.flagged)):
        tracker.log.save()
        tracker.log.rebuild_index()
    credit_late_editor_saves(tracker, [edit for path in tracker.flagged for edit in tracker.log.chain(path)])
    found = {path: breach for path in sorted(tracker.flagged) if (breach := of_path(tracker, path))}
    found |= _staged_only(tracker, [path for path in tracker.flagged if path not in found and is_trackable(path)])
    tracker.flagged = {path: each for path, each in tracker.flagged.items() if path in found}
    for path, breach in found.items():
        if tracker.flagged[path].edit != breach.latest.id:
            was_told = tracker.flagged[path].notified_calls if breach.role == roles.UNKNOWN else []
            tracker.flagged[path] = BreachNotices(breach.latest.id, was_told, tracker.flagged[path].blocked_stops)
    return found


def _staged_only(tracker: Tracker, paths: list[str]) -> dict[str, Breach]:
    """Return the breaches that are gone from the file but still staged."""
    if not paths:
        return {}
    git = tracker.tree.git
    staged = trees.staged(git, paths)
    at_head = trees.entries(git, tracker.tree.head(), paths)
    found = {}
    for path in paths:
        if staged.get(path) != at_head.get(path) and not _is_on_disk(tracker, path, staged.get(path)):
            chain = tracker.log.chain_to(path, FileVersion.from_git(staged.get(path)), at_head.get(path))
            if breach := in_chain(chain):
                found[path] = breach._replace(is_staged_only=True)
    return found


def _is_on_disk(tracker: Tracker, path: str, entry: trees.Blob | None) -> bool:
    last = tracker.log.last_edit(path)
    return last is not None and git_entry(last.after) == entry


def credit_late_editor_saves(tracker: Tracker, edits: Iterable[Edit]) -> bool:
    """Credit a person with the edits for which an editor has since logged a save. Return whether there were any."""
    local_history = LocalHistory(tracker.store)
    unnamed = [edit for edit in edits if edit.changed_at and edit.author != PERSON and edit.cause is Cause.WRITE]
    saved = [edit for edit in unnamed if local_history.has_save(edit.path, edit.after, edit.changed_at)]
    for edit in saved:
        tracker.log.add(Approval(edit.path, (edit.id,), EditStatus.ALLOWED, PERSON, leaves_turn=True))
    return bool(saved)


def close(tracker: Tracker, edits: Iterable[Edit], status: EditStatus, author: Author | None = None) -> None:
    """Append an approval of the violations among one file's edits."""
    if violations := [edit for edit in edits if edit.is_violation]:
        tracker.log.add(Approval(violations[0].path, tuple(edit.id for edit in violations), status, author))


def accept(tracker: Tracker, path: str, breach: Breach, role: str) -> None:
    """Make the accepter the writer of the violations."""
    close(tracker, breach.chain, EditStatus.ALLOWED, Author(role))
    if tracker.saves:
        decision_log.add(tracker.tree, "accepted", role, path)


def approve(tracker: Tracker, policy: Policy, granted: Patterns, paths: Iterable[str]) -> list[str]:
    """Approve what agents have already written to those of `paths` that match `granted`, and return those paths."""
    open_breaches = find_open(tracker)
    approved = []
    for path in sorted({*paths, *open_breaches}):
        if not granted.matches(path) or policy.own_files.state.matches(path):
            continue
        # Approving a folder does not approve a breach in it, unless the person has been shown that breach.
        is_known = granted.has_literal(path_key(path, policy.ignores_case))
        if path in open_breaches and not (is_known or tracker.flagged[path].stopped_a_commit):
            continue
        chain = open_breaches[path].chain if path in open_breaches else tracker.log.chain(path)
        if ids := tuple(edit.id for edit in chain if edit.writer not in (roles.HUMAN, roles.APPROVED)):
            tracker.log.add(Approval(path, ids, EditStatus.APPROVED))
            decision_log.add(tracker.tree, "accepted", roles.APPROVED, path)
            approved.append(path)
    return approved


def generator_of(policy: Policy, breach: Breach) -> str:
    """Return the command that made a breach, as a pattern for `via`, or "" if it cannot be one."""
    owner = policy.owner_of(breach.latest.path)
    programs = breach.latest.programs
    if owner is None or owner.source is not OwnerSource.MAP or len(programs) != 1 or len(breach.latest.calls) != 1:
        return ""
    return " ".join(map(escaped, programs[0])) if all(word.isprintable() for word in programs[0]) else ""
