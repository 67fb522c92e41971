"""The differences found in one file, and their wording as lines of text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from guards.core.text import join_limited, pluralize
from guards.preview.formats.values import ABSENT, format_pair, format_value

ONLY_FORMATTING = "only formatting changed (reformatted, same data)"
ONLY_COMMENTS = "only comments and formatting changed (same data)"
_MAX_DETAILS = 200
_MAX_DIFFERENCES = 50_000
_MIN_GROUP_SIZE = 4
_MAX_UNGROUPED = 50
_MAX_MAIN_VALUES = 6


class Priority(IntEnum):
    """The order in which differences are shown."""

    MAJOR = 0
    SCRIPT_FIELD = 1  # a field that a script has gained or lost
    MINOR = 2  # positions, orderings and generated data
    UPGRADE = 3  # a field that an editor upgrade added or dropped with its default value; all share one line


@dataclass(slots=True)
class ContentChange:
    where: str
    what: str
    group: str = ""  # differences with the same group are folded under this text
    old: Any = ABSENT
    new: Any = ABSENT
    parts: Sequence[str] = ()  # what was added or removed along with it
    owner: str = ""  # the prefix of `where` that names the object
    name: str = ""  # the field's name without its path
    priority: Priority = Priority.MAJOR
    main_values: Mapping[str, Any] | None = None  # of an added object, most important first

    @property
    def line(self) -> str:
        line = f"{self.where}: {self.what}" if self.where else self.what
        if not self.main_values:
            return line
        values = [f"{name}: {format_value(value)}" for name, value in self.main_values.items()]
        return f"{line}; {join_limited(values, _MAX_MAIN_VALUES)}"


def value_change(
    where: str, old: Any, new: Any, name: str = "", owner: str = "", priority: Priority = Priority.MAJOR
) -> ContentChange:
    """Describe a value that was added, removed or changed."""
    if old is ABSENT:
        what = f"added, {format_value(new)}"
    elif new is ABSENT:
        what = f"removed, was {format_value(old)}"
    else:
        what = " -> ".join(format_pair(old, new))
    return ContentChange(where, what, name and f"{name}: {what}", old, new, (), owner, name, priority)


@dataclass
class Description:
    changes: list[ContentChange] = field(default_factory=list)
    unlisted: int = 0  # differences past the limit
    noise: set[str] = field(default_factory=set)  # the editor's versions, counters, ids and caches that changed
    noise_label: str = "the editor's bookkeeping"
    # Shown if nothing else was found. A format sets it only on evidence; without it the file gets line counts.
    no_change_remark: str = ""

    def add(self, change: ContentChange) -> None:
        if len(self.changes) < _MAX_DIFFERENCES:
            self.changes.append(change)
        else:
            self.unlisted += 1

    def add_text(self, where: str, what: str, group: str = "", parts: Sequence[str] = ()) -> None:
        self.add(ContentChange(where, what, group, parts=parts))

    def add_minor(self, where: str, what: str, group: str = "") -> None:
        self.add(ContentChange(where, what, group, priority=Priority.MINOR))

    def add_value(self, where: str, old: Any, new: Any, name: str = "") -> None:
        self.add(value_change(where, old, new, name))

    def _ranked(self) -> list[ContentChange]:
        """Return the differences with the most important first, and those of an editor upgrade as one."""
        ranked = [change for change in self.changes if change.priority is not Priority.UPGRADE]
        if len(ranked) > 1:
            ranked.sort(key=lambda change: change.priority)
        if len(ranked) < len(self.changes):
            ranked.append(_upgrade([change for change in self.changes if change.priority is Priority.UPGRADE]))
        return ranked

    def groups(self) -> list[list[ContentChange]]:
        """Return the ranked differences, with repeated ones together. Every other one is a group by itself."""
        ranked = self._ranked()
        by_group: dict[str, list[ContentChange]] = {}
        for change in ranked:
            by_group.setdefault(change.group, []).append(change)
        groups = []
        for change in ranked:
            group = by_group[change.group]
            if not change.group or len(group) < _MIN_GROUP_SIZE:
                groups.append([change])
            elif change is group[0]:
                groups.append(group)
        return groups

    @property
    def remark(self) -> str:
        """One line about everything that is not a change of content."""
        if not self.noise:
            return "" if self.changes else self.no_change_remark
        names = join_limited(sorted(self.noise))
        if self.changes:
            return f"{self.noise_label} changed too ({names})"
        return f"only {self.noise_label} changed ({names})"

    def lines(self) -> list[str]:
        ranked = self._ranked()
        if len(ranked) <= _MAX_UNGROUPED:
            lines = [change.line for change in ranked]
        else:
            groups = self.groups()
            lines = [_group_line(group) for group in groups[:_MAX_DETAILS]]
            if more := self.unlisted + sum(map(len, groups[_MAX_DETAILS:])):
                lines.append(f"and {pluralize(more, 'more change')}")
        if remark := self.remark:
            lines.append(remark)
        return lines


def _upgrade(changes: list[ContentChange]) -> ContentChange:
    names = list(dict.fromkeys(change.name for change in changes))
    what = f"{pluralize(len(names), 'field')} added or dropped with default values ({join_limited(names, 5)})"
    return ContentChange("", what, parts=list(dict.fromkeys(change.group for change in changes)))


def _group_line(group: list[ContentChange]) -> str:
    first = group[0]
    if len(group) == 1:
        return first.line
    line = f"{first.group}, {len(group)} times"
    places = list(dict.fromkeys(change.where.removesuffix(first.name).rstrip(" ./>") for change in group))
    if len(places) == 1 and places[0] in line:
        return line
    return f"{line} ({join_limited(places, 3)})"
