"""Turns changes and lines of a diff into what the templates lay out, with the words that differ marked."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

from guards.preview.formats import word_diff
from guards.preview.formats.description import ContentChange
from guards.preview.formats.values import ABSENT, format_pair, format_value
from guards.preview.views import DiffLine

_MAX_VALUE_CHARS = 1500
_MAX_RECORD_CHARS = 200


@dataclass(frozen=True)
class TextSpan:
    text: str
    is_highlighted: bool = False


def has_values(change: ContentChange) -> bool:
    return change.old is not ABSENT or change.new is not ABSENT


def value_columns(groups: list[list[ContentChange]]) -> list[str]:
    """Return the headings of a table's value columns. One with only additions needs no Before."""
    changes = [group[0] for group in groups if len(group) == 1 and has_values(group[0])]
    if not changes:
        return []
    if all(change.old is ABSENT for change in changes):
        return ["Added"]
    if all(change.new is ABSENT for change in changes):
        return ["Removed"]
    return ["Before", "After"]


def value_cells(change: ContentChange) -> tuple[list[TextSpan], list[TextSpan]]:
    if change.old is ABSENT:
        return [], [_value_span(change.new)]
    if change.new is ABSENT:
        return [_value_span(change.old)], []
    return _highlight_words(*format_pair(change.old, change.new, _MAX_VALUE_CHARS))


def _value_span(value: object) -> TextSpan:
    return TextSpan(format_value(value, _MAX_RECORD_CHARS if isinstance(value, dict | list) else _MAX_VALUE_CHARS))


def by_owner(groups: list[list[ContentChange]]) -> list[tuple[str, list[list[ContentChange]]]]:
    """Group consecutive changes to one object under its name. All others get the owner ""."""
    found = []
    for owner, each in groupby(groups, lambda group: group[0].owner if len(group) == 1 else ""):
        run = list(each)
        found.append((owner if len(run) > 1 else "", run))
    return found


def _highlight_words(old: str, new: str) -> tuple[list[TextSpan], list[TextSpan]]:
    """Highlight the words that differ, unless the texts have so little in common that most would be."""
    segments = word_diff.segments(old, new)
    kept = sum(len(each.old) for each in segments if not each.is_changed)
    if kept < min(len(old), len(new)) / 3:
        return [TextSpan(old)], [TextSpan(new)]
    before = [TextSpan(each.old, each.is_changed) for each in segments if each.old]
    after = [TextSpan(each.new, each.is_changed) for each in segments if each.new]
    return before, after


def diff_lines(lines: list[DiffLine]) -> list[tuple[DiffLine, list[TextSpan]]]:
    """Highlight words in a text diff, wherever a block of lines is replaced by one of the same length."""
    pieces = {id(line): [TextSpan(line.text)] for line in lines}
    blocks = [list(block) for _, block in groupby(lines, lambda line: line.kind)]
    for removed, added in zip(blocks, blocks[1:], strict=False):
        if removed[0].kind == "removed" and added[0].kind == "added" and len(removed) == len(added):
            for old, new in zip(removed, added, strict=True):
                pieces[id(old)], pieces[id(new)] = _highlight_words(old.text, new.text)
    return [(line, pieces[id(line)]) for line in lines]
