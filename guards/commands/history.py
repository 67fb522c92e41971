"""The edit log, brought up to date for a command."""

from __future__ import annotations

from typing import NamedTuple

from guards.core import roles
from guards.core.errors import GuardsError
from guards.tracking import actor, breaches, turns
from guards.tracking import tracker as trackers
from guards.tracking.disk.git_status import read_status
from guards.tracking.edit_log import EditLog
from guards.tracking.edits import Edit, writers_of
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.record import Extent, record
from guards.tracking.recorder import Observer, ScanResult
from guards.tracking.tracker import Tracker
from guards.tracking.turns import Turn


class TurnHistory(NamedTuple):
    turns: list[Turn]  # those that changed something, the one with the latest change first
    errors: list[str]


class UncommittedFile(NamedTuple):
    path: str
    writers: list[str]
    sessions: list[str]  # those of the agents among them


def observer_for(repo: GuardedRepo, changes_files: bool) -> Observer:
    """Return how a command's scan attributes changes.

    Only a person's command that changes files credits them with the edits that no call explains.
    """
    is_person = actor.is_person(repo.tree.invocation)
    return Observer(credits_person=is_person and changes_files, doubts_open_calls=is_person)


def scan(tracker: Tracker, repo: GuardedRepo, extent: Extent, changes_files: bool = False) -> ScanResult:
    return record(tracker, repo.policy, extent, observer=observer_for(repo, changes_files))


def other_work_trees(policies: PolicyCache, home: GuardedRepo) -> list[GuardedRepo]:
    """Return the clone's other work trees in which an agent has worked."""
    worked_in = [tree.root for tree in home.tree.siblings() if trackers.exists(tree)]
    return list(filter(None, map(policies.repo_at_unless_broken, worked_in)))


def read_turns(policies: PolicyCache, home: GuardedRepo, changes_files: bool = False) -> TurnHistory:
    """Return the turns of the whole clone, with what running ones have done so far."""
    errors = []
    for repo in [home, *other_work_trees(policies, home)]:
        try:
            with trackers.locked(repo.tree) as tracker:
                scan(tracker, repo, Extent.WHOLE_TREE, changes_files)
            errors += tracker.errors
        except (OSError, GuardsError) as error:
            errors.append(str(error))
    errors = [f"the latest changes may be missing: {cause}" for cause in errors]
    listing = turns.list_turns(EditLog(home.tree))
    if _credit_late_editor_saves(home, [edit for turn in listing.turns for edit in turn.edits]):
        listing = turns.list_turns(EditLog(home.tree))
    errors += [f"{path} is damaged, so that turn is left out" for path in listing.damaged]
    return TurnHistory(listing.turns, errors)


def _credit_late_editor_saves(home: GuardedRepo, edits: list[Edit]) -> bool:
    found = False
    for tree in [home.tree, *home.tree.siblings()]:
        if unnamed := [edit for edit in edits if edit.changed_at and edit.tree == tree.name]:
            with trackers.locked(tree) as tracker:
                found |= breaches.credit_late_editor_saves(tracker, unnamed)
    return found


def uncommitted_files(tracker: Tracker) -> list[UncommittedFile]:
    """Say who wrote each file that differs from HEAD. Call it after a scan of the whole tree."""
    paths = sorted(set(read_status(tracker.tree.git).uncommitted))
    chains = {path: tracker.log.chain(path) for path in paths}
    if breaches.credit_late_editor_saves(tracker, [edit for chain in chains.values() for edit in chain]):
        chains = {path: tracker.log.chain(path) for path in paths}
    return [
        UncommittedFile(
            path,
            writers_of(chain) or [_writer_without_edits(tracker, path)],
            list(dict.fromkeys(edit.author.session for edit in chain if edit.author.session)),
        )
        for path, chain in chains.items()
    ]


def _writer_without_edits(tracker: Tracker, path: str) -> str:
    """Return the writer of a file that has no chain: `approved` if a merge wrote it, or else `unknown`."""
    last = tracker.log.last_edit(path)
    return roles.APPROVED if last and not last.is_clean else roles.UNKNOWN
