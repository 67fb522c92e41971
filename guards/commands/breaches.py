"""The open breaches of a repository, of the nested ones under its map, and of its linked worktrees."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.tracking import ledger as ledgers
from guards.tracking.ledger import Ledger
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache
from guards.tracking.records import Breach
from guards.tracking.scan import scan


class Open(NamedTuple):
    guarded: GuardedRepo
    path: str
    breach: Breach

    @property
    def shown(self) -> str:
        return self.guarded.policy.prefix + self.path


class Survey(NamedTuple):
    repositories: list[GuardedRepo]
    breaches: list[Open]
    notices: list[str]


def survey(maps: PolicyCache, home: GuardedRepo) -> Survey:
    """Scans `home` and the nested repositories that fall under its map."""
    found = Survey([home], [], [])
    for guarded in found.repositories:
        with ledgers.changing(guarded.tree) as ledger:
            findings = scan(ledger, guarded.policy, claims=False)
        found.breaches.extend(Open(guarded, path, breach) for path, breach in sorted(ledger.breaches.items()))
        found.notices.extend(findings.notices)
        inner = [maps.of_tree(tree) for tree in map(guarded.tree.inner, findings.nested) if tree]
        found.repositories.extend(each for each in inner if each and each.policy.prefix)
    return found


def settled(repositories: list[GuardedRepo]) -> list[Open]:
    """The breaches that a person has saved over, and not yet committed."""
    return [Open(each, path, breach) for each in repositories for path, breach in Ledger(each.tree).settled.items()]


def by_repository(found: list[Open]) -> list[tuple[GuardedRepo, list[str]]]:
    repositories = {each.guarded.root: each.guarded for each in found}
    return [(each, [one.path for one in found if one.guarded.root == root]) for root, each in repositories.items()]


def chosen(found: list[Open], paths: list[str], cwd: str) -> list[Open]:
    """Those at or below `paths`. A path as a message gave it, from the root, works from any directory."""
    if not paths or not found:
        return found
    home = found[0].guarded.home
    picked = [each for path in paths for each in _below(found, cwd, path) or _below(found, home, path)]
    return list({(each.guarded.root, each.path): each for each in picked}.values())


def _below(found: list[Open], base: str, path: str) -> list[Open]:
    top = os.path.normpath(os.path.join(base, path))
    tops = (top + "/", os.path.join(os.path.realpath(os.path.dirname(top)), os.path.basename(top), ""))
    return [each for each in found if (os.path.normpath(f"{each.guarded.root}/{each.path}") + "/").startswith(tops)]
