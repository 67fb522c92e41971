"""What changed in one file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from guards.core.text import join_limited, pluralize
from guards.preview.formats.values import ABSENT, contrasted, shown

ONLY_FORMATTING = "only formatting changed (reformatted, same data)"
ONLY_COMMENTS = "only comments and formatting changed (same data)"
MOST_DETAILS = 200
_MOST_KEPT = 50_000
_FEWEST_FOLDED = 4
_MOST_UNFOLDED = 50


@dataclass(slots=True)
class Change:
    where: str
    what: str
    like: str = ""  # changes that have this in common are folded under it
    old: Any = ABSENT
    new: Any = ABSENT
    parts: Sequence[str] = ()  # what came or went with it
    owner: str = ""  # the start of `where`, which the page puts over a run of changes

    @property
    def line(self) -> str:
        if self.where:
            return f"{self.where}: {self.what}"
        return self.what


@dataclass
class Description:
    changes: list[Change] = field(default_factory=list)
    unlisted: int = 0
    noise: set[str] = field(default_factory=set)  # the names of the editor's versions, counters, ids and caches
    noise_is: str = "the editor's bookkeeping"
    # What may be said if no change was found. A format sets it only on evidence; without it the file gets counts.
    otherwise: str = ""

    def add(self, change: Change) -> None:
        if len(self.changes) < _MOST_KEPT:
            self.changes.append(change)
        else:
            self.unlisted += 1

    def say(self, where: str, what: str, like: str = "", parts: Sequence[str] = ()) -> None:
        self.add(Change(where, what, like, parts=parts))

    def value(self, where: str, old: Any, new: Any, name: str = "", owner: str = "") -> None:
        """A value that came, went or changed. `name` is the field's, without its owner."""
        if old is ABSENT:
            what = f"added, {shown(new)}"
        elif new is ABSENT:
            what = f"removed, was {shown(old)}"
        else:
            what = " -> ".join(contrasted(old, new))
        self.add(Change(where, what, name and f"{name}: {what}", old, new, owner=owner))

    def groups(self) -> list[list[Change]]:
        """Like changes together, at the place of the first. Every other change is a group of one."""
        alike: dict[str, list[Change]] = {}
        for change in self.changes:
            alike.setdefault(change.like, []).append(change)
        found = []
        for change in self.changes:
            group = alike[change.like]
            if not change.like or len(group) < _FEWEST_FOLDED:
                found.append([change])
            elif change is group[0]:
                found.append(group)
        return found

    @property
    def remark(self) -> str:
        """The one line for all that is no change of content."""
        if not self.noise:
            return "" if self.changes else self.otherwise
        names = join_limited(sorted(self.noise))
        if self.changes:
            return f"{self.noise_is} changed too ({names})"
        return f"only {self.noise_is} changed ({names})"

    def lines(self) -> list[str]:
        if len(self.changes) <= _MOST_UNFOLDED:
            found = [change.line for change in self.changes]
        else:
            groups = self.groups()
            found = [_folded(group) for group in groups[:MOST_DETAILS]]
            if more := self.unlisted + sum(map(len, groups[MOST_DETAILS:])):
                found.append(f"and {pluralize(more, 'more change')}")
        if remark := self.remark:
            found.append(remark)
        return found


def _folded(group: list[Change]) -> str:
    if len(group) == 1:
        return group[0].line
    line = f"{group[0].like}, {len(group)} times"
    name = group[0].like.removesuffix(f": {group[0].what}")
    places = list(dict.fromkeys(change.where.removesuffix(name).rstrip(" ./>") for change in group))
    if len(places) == 1 and places[0] in line:
        return line
    return f"{line} ({join_limited(places, 3)})"
