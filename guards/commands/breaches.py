"""The open breaches of a repository and of the nested ones under its map."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.commands import history
from guards.tracking import breaches
from guards.tracking import tracker as trackers
from guards.tracking.breaches import Breach
from guards.tracking.edits import EditStatus
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.record import Extent
from guards.tracking.tracker import Tracker


class OpenBreach(NamedTuple):
    repo: GuardedRepo
    path: str
    breach: Breach

    @property
    def shown(self) -> str:
        return self.repo.policy.display_path(self.path)


class BreachScan(NamedTuple):
    trackers: list[tuple[GuardedRepo, Tracker]]  # they also know the pending edits, and are not saved again
    breaches: list[OpenBreach]
    notices: list[str]


def scan(
    policies: PolicyCache, home: GuardedRepo, extent: Extent = Extent.GUARDED, changes_files: bool = False
) -> BreachScan:
    """Scan `home` and the nested repositories that fall under its map."""
    found = BreachScan([], [], [])
    repos = [home]
    for repo in repos:
        with trackers.locked(repo.tree) as tracker:
            scan_result = history.scan(tracker, repo, extent if repo is home else Extent.GUARDED, changes_files)
            breaches.find_open(tracker)
        tracker.saves = False
        for edit in scan_result.pending:
            tracker.add(edit)
        found.trackers.append((repo, tracker))
        found.breaches.extend(OpenBreach(repo, path, breach) for path, breach in breaches.find_open(tracker).items())
        found.notices.extend(tracker.notices)
        inner = [policies.of_tree(tree) for tree in map(repo.tree.inner, scan_result.nested) if tree]
        repos.extend(each for each in inner if each and each.policy.is_nested)
    return found


def saved_over(found: BreachScan) -> list[OpenBreach]:
    """Return the breaches that a person has saved over, and not yet committed."""
    return [
        OpenBreach(repo, path, breach)
        for repo, tracker in found.trackers
        for path in sorted(tracker.log.paths_with_violations() - tracker.flagged.keys())
        if (breach := breaches.in_chain(tracker.log.chain(path), EditStatus.SAVED_OVER))
    ]


def by_repository(found: list[OpenBreach]) -> list[tuple[GuardedRepo, dict[str, Breach]]]:
    repos = {each.repo.root: each.repo for each in found}
    return [
        (repo, {each.path: each.breach for each in found if each.repo.root == root}) for root, repo in repos.items()
    ]


def select(found: list[OpenBreach], paths: list[str], cwd: str) -> list[OpenBreach]:
    """Return those at or below `paths`. A path as a message gave it, from the root, works from any directory."""
    if not paths or not found:
        return found
    home = found[0].repo.map_root
    picked = [each for path in paths for each in _below(found, cwd, path) or _below(found, home, path)]
    return list({(each.repo.root, each.path): each for each in picked}.values())


def _below(found: list[OpenBreach], base: str, path: str) -> list[OpenBreach]:
    """Return the breaches at or below a path.

    Where git ignores case, a rename from `x` to `X` makes two, which belong together.
    """
    top = os.path.normpath(os.path.join(base, path))
    tops = (top + "/", os.path.join(os.path.realpath(os.path.dirname(top)), os.path.basename(top), ""))
    spell = str.casefold if found[0].repo.policy.ignores_case else str
    starts = tuple(map(spell, tops))
    return [each for each in found if spell(os.path.normpath(f"{each.repo.root}/{each.path}") + "/").startswith(starts)]
