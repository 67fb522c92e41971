"""What two versions of a file have in common."""

from __future__ import annotations

import re
from collections import Counter

from guards.core.actions import Texts

_PROSE = (".md", ".markdown")
_IMPORT = re.compile(
    r"""^[ \t]*(?:
        (?:from\ [\w.]+\ )?import\ \([^()]*\)   # Python and Go, over several lines
      | import\ [\w ,$]*\{[^{}]*\}.*            # JavaScript, likewise
      | use\ [\w:]+\{[\w\s:,{}*]*;              # Rust, likewise
      | (?:import|use|using|from\ [\w.]+\ import)\ .*
    )$""",
    re.MULTILINE | re.VERBOSE,
)
_LETTERS = re.compile(r"[^\W_]+")
# Formatters add and drop brackets, quotes, commas and semicolons, so those are no words.
_WORD = re.compile(r"[^\W_]+|[!<>=&|/%^~@$?#]|(?<=[\w\])])(?:\+\+|--)|(?<=\S) ?[-+*] ?(?=[\w(])")
# When prettier breaks a union type over several lines, it gives the first member a bar too.
_FIRST_BAR = re.compile(r"(?:(?<=[=:(<,\[?])|(?<==>)|(?<= as)|(?<= extends)) ?\|(?= )")
_LAYOUT = re.compile(r"""[\s'"(),;]""")
_SHORTEST_BROKEN_LINE = 20
_MOST_BROKEN_LINES = 50


def is_formatting_only(path: str, before: bytes, after: bytes) -> bool:
    """Return whether a formatter or an import sorter could have turned `before` into `after`."""
    return keeps_its_words(path, Texts(before.decode(errors="surrogateescape"), after.decode(errors="surrogateescape")))


def keeps_its_words(path: str, texts: Texts) -> bool:
    """Whether a change looks like a formatter's: the same words in the same order, and no import gained."""
    if path.endswith(_PROSE):  # bullets, emphasis, rules and tables are all respelled
        return _LETTERS.findall(texts.before.lower()) == _LETTERS.findall(texts.after.lower())
    if not _imported(texts.after) <= _imported(texts.before):
        return False
    return _words(_IMPORT.sub("", texts.before)) == _words(_IMPORT.sub("", texts.after))


def _imported(text: str) -> set[str]:
    return set(_words("\n".join(_IMPORT.findall(text))))


def _words(text: str) -> list[str]:
    on_one_line = _FIRST_BAR.sub("", " ".join(text.split()))
    return [word.strip().lower() for word in _WORD.findall(on_one_line)]


def is_undone(change: Texts, now: str) -> bool:
    """Whether nothing of a change is left in `now`. One that only removed lines is undone when they are back."""
    before = Counter(_bare_lines(change.before))
    after = Counter(_bare_lines(change.after))
    present = Counter(_bare_lines(now))
    if added := after - before:
        is_gone = all(present[line] <= before[line] for line in added)
        return is_gone and not _holds_broken_up(list(added), change.before, now)
    removed = before - after
    return bool(removed) and all(present[line] >= before[line] for line in removed)


def _bare_lines(text: str) -> list[str]:
    """Without their layout, so that a formatter undoes nothing."""
    return list(filter(None, (_LAYOUT.sub("", line) for line in text.split("\n"))))


def _holds_broken_up(added: list[str], before: str, now: str) -> bool:
    """Whether a formatter has spread one of the lines over several. A short one may turn up anywhere by chance."""
    longest = sorted(added, key=len, reverse=True)[:_MOST_BROKEN_LINES]
    earlier = _LAYOUT.sub("", before)
    later = _LAYOUT.sub("", now)
    return any(later.count(line) > earlier.count(line) for line in longest if len(line) >= _SHORTEST_BROKEN_LINE)


def is_kept(change: Texts, now: str) -> bool:
    """Whether `now` has every line that a change added, and none that it removed."""
    before = Counter(change.before.split("\n"))
    after = Counter(change.after.split("\n"))
    present = Counter(now.split("\n"))
    if before == after:  # it only moved lines, which counting cannot follow
        return False
    has_the_added = all(present[line] >= after[line] for line in after - before)
    return has_the_added and all(present[line] <= after[line] for line in before - after)
