"""Compares two texts word by word."""

from __future__ import annotations

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from guards.preview.formats.values import truncate

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:\.[0-9]+)?|\s+|.", re.DOTALL)
_MAX_WORDS = 3000
_CONTEXT_CHARS = 30


@dataclass(frozen=True)
class Segment:
    old: str
    new: str

    @property
    def is_changed(self) -> bool:
        return self.old != self.new


def segments(old: str, new: str) -> list[Segment]:
    """Split both texts into unchanged and changed segments."""
    before = _WORD.findall(old)
    after = _WORD.findall(new)
    if max(len(before), len(after)) > _MAX_WORDS:
        return [Segment(old, new)]
    found: list[Segment] = []
    for _, old_from, old_to, new_from, new_to in SequenceMatcher(None, before, after).get_opcodes():
        segment = Segment("".join(before[old_from:old_to]), "".join(after[new_from:new_to]))
        if segment.is_changed and len(found) > 1 and found[-1].old == " ":  # a space does not part two changed words
            found.pop()
            earlier = found.pop()
            segment = Segment(f"{earlier.old} {segment.old}", f"{earlier.new} {segment.new}")
        found.append(segment)
    return found


def inline_diff(old: str, new: str) -> str:
    """Return the difference as one line, in the notation of `git diff --word-diff`."""
    parts = []
    for segment in segments(old, new):
        if not segment.is_changed:
            parts.append(_context(segment.old.replace("\n", " ")))
            continue
        if segment.old:
            parts.append(f"[-{truncate(segment.old)}-]")
        if segment.new:
            parts.append(f"{{+{truncate(segment.new)}+}}")
    return truncate("".join(parts).replace("\n", "\\n"), 600)


def _context(text: str) -> str:
    if len(text) <= 2 * _CONTEXT_CHARS + 5:
        return text
    return f"{text[:_CONTEXT_CHARS]} ... {text[-_CONTEXT_CHARS:]}"
