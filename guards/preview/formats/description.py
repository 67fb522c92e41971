"""What changed in one file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from guards.core.text import join_limited, pluralize
from guards.preview.formats.values import ABSENT, format_pair, format_value

ONLY_FORMATTING = "only formatting changed (reformatted, same data)"
ONLY_COMMENTS = "only comments and formatting changed (same data)"
MAX_DETAILS = 200
_MAX_DIFFERENCES = 50_000
_MIN_GROUP_SIZE = 4
_MAX_UNGROUPED = 50


@dataclass(slots=True)
class Difference:
    where: str
    what: str
    group: str = ""  # changes that have this in common are folded under it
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
    changes: list[Difference] = field(default_factory=list)
    unlisted: int = 0
    noise: set[str] = field(default_factory=set)  # the names of the editor's versions, counters, ids and caches
    noise_label: str = "the editor's bookkeeping"
    # What may be said if no change was found. A format sets it only on evidence; without it the file gets counts.
    no_change_remark: str = ""

    def add(self, change: Difference) -> None:
        if len(self.changes) < _MAX_DIFFERENCES:
            self.changes.append(change)
        else:
            self.unlisted += 1

    def add_text(self, where: str, what: str, group: str = "", parts: Sequence[str] = ()) -> None:
        self.add(Difference(where, what, group, parts=parts))

    def add_value(self, where: str, old: Any, new: Any, name: str = "", owner: str = "") -> None:
        """A value that came, went or changed. `name` is the field's, without its owner."""
        if old is ABSENT:
            what = f"added, {format_value(new)}"
        elif new is ABSENT:
            what = f"removed, was {format_value(old)}"
        else:
            what = " -> ".join(format_pair(old, new))
        self.add(Difference(where, what, name and f"{name}: {what}", old, new, owner=owner))

    def groups(self) -> list[list[Difference]]:
        """Like changes together, at the place of the first. Every other change is a group of one."""
        alike: dict[str, list[Difference]] = {}
        for change in self.changes:
            alike.setdefault(change.group, []).append(change)
        found = []
        for change in self.changes:
            group = alike[change.group]
            if not change.group or len(group) < _MIN_GROUP_SIZE:
                found.append([change])
            elif change is group[0]:
                found.append(group)
        return found

    @property
    def remark(self) -> str:
        """The one line for all that is no change of content."""
        if not self.noise:
            return "" if self.changes else self.no_change_remark
        names = join_limited(sorted(self.noise))
        if self.changes:
            return f"{self.noise_label} changed too ({names})"
        return f"only {self.noise_label} changed ({names})"

    def lines(self) -> list[str]:
        if len(self.changes) <= _MAX_UNGROUPED:
            found = [change.line for change in self.changes]
        else:
            groups = self.groups()
            found = [_folded(group) for group in groups[:MAX_DETAILS]]
            if more := self.unlisted + sum(map(len, groups[MAX_DETAILS:])):
                found.append(f"and {pluralize(more, 'more change')}")
        if remark := self.remark:
            found.append(remark)
        return found


def _folded(group: list[Difference]) -> str:
    if len(group) == 1:
        return group[0].line
    line = f"{group[0].group}, {len(group)} times"
    name = group[0].group.removesuffix(f": {group[0].what}")
    places = list(dict.fromkeys(change.where.removesuffix(name).rstrip(" ./>") for change in group))
    if len(places) == 1 and places[0] in line:
        return line
    return f"{line} ({join_limited(places, 3)})"
