"""The open breaches of a repository and of the nested ones that fall under its map."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from guards.ledger import in_force
from guards.ledger.book import Ledger
from guards.ledger.in_force import Guarded
from guards.ledger.scan import scan
from guards.system import worktree


@dataclass
class Open:
    guarded: Guarded
    path: str
    breach: dict[str, Any]

    @property
    def shown(self) -> str:
        return self.guarded.policy.prefix + self.path


def with_nested(home: Guarded) -> list[Guarded]:
    """Each is scanned on the way."""
    found = [home]
    for guarded in found:
        with Ledger(guarded.tree) as ledger:
            nested = scan(ledger, guarded.policy, claims=False).nested
        inner = [in_force.of_tree(tree) for folder in nested if (tree := worktree.at(f"{guarded.root}/{folder}"))]
        found += [each for each in inner if each and each.policy.prefix]
    return found


def open_in(home: Guarded) -> list[Open]:
    return [Open(each, *pair) for each in with_nested(home) for pair in sorted(Ledger(each.tree).breaches.items())]


def chosen(found: list[Open], paths: list[str], cwd: str) -> list[Open]:
    """Those at or below `paths`. A path as a message gave it, from the root, works from any directory."""

    def below(base: str, path: str) -> list[Open]:
        top = os.path.normpath(os.path.join(base, path))
        tops = (top + "/", os.path.join(os.path.realpath(os.path.dirname(top)), os.path.basename(top), ""))
        return [each for each in found if (os.path.normpath(f"{each.guarded.root}/{each.path}") + "/").startswith(tops)]

    if not paths or not found:
        return found
    picked = [each for path in paths for each in below(cwd, path) or below(found[0].guarded.home, path)]
    return list({each.shown: each for each in picked}.values())
