"""`forbid`: lines that agents may not add."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from guards.core.actions import Change, LargeTexts, Texts
from guards.core.entries import Forbid, Severity
from guards.core.errors import FileTooLargeError, GuardsError
from guards.core.policy import Policy
from guards.core.rules.ownership import is_granted
from guards.core.verdict import Guard, Violation

LINE_TIMEOUT_SECONDS = 0.5  # and as much again for each million characters


class _MatchingLine(NamedTuple):
    number: int
    previous: str
    text: str


class _Matches(NamedTuple):
    """The lines of one file that match an entry, before and after the change."""

    before: list[_MatchingLine]
    after: list[_MatchingLine]

    def growth(self) -> Counter[str]:
        counts = Counter(line.text for line in self.after)
        counts.subtract(line.text for line in self.before)
        return counts

    def number_of_added(self, text: str) -> int:
        """Return the number of the added line with this text.

        Among equal lines, it is the first whose predecessor is new.
        """
        old_places = {line.previous for line in self.before if line.text == text}
        return min((line.previous in old_places, line.number) for line in self.after if line.text == text)[1]


def judge(policy: Policy, changes: list[Change]) -> Iterator[Violation]:
    for entry in policy.forbid:
        covered = [change for change in changes if change.texts and policy.covers(entry.paths, change.path)]
        writers = {change.path: change.agents[0] for change in covered if change.agents and not is_granted(change)}
        if writers:
            yield from _judge_entry(policy, entry, covered, writers)


def _judge_entry(policy: Policy, entry: Forbid, covered: list[Change], writers: dict[str, str]) -> Iterator[Violation]:
    """Yield the violations of one `forbid` entry.

    A line that was only indented, or that moved here from another covered file, is not new.
    """
    matches = {}
    overall: Counter[str] = Counter()
    for change in covered:
        try:
            matches[change.path] = _find_matches(entry, change.texts or Texts("", ""))
            overall.update(matches[change.path].growth())
        except FileTooLargeError as error:
            if change.path in writers:
                yield _unchecked(entry, policy.display_path(change.path), writers[change.path], error)
    for path, found in matches.items():
        added = next((text for text, count in found.growth().items() if count > 0 and overall[text] > 0), None)
        if added is not None and path in writers:
            yield _violation(entry, policy.display_path(path), writers[path], added, found.number_of_added(added))


def _violation(entry: Forbid, path: str, writer: str, line: str, number: int) -> Violation:
    message = f"{writer} may not add `{line[:120]}` to {path} ({entry.location}). {entry.why}".rstrip()
    step = "Next: do it without that line, or in another file."
    return Violation(
        Guard.FORBID, Severity.REFUSE, writer, message, path, entry.location, next_step=step, file_line=number
    )


def _unchecked(entry: Forbid, path: str, writer: str, error: FileTooLargeError) -> Violation:
    message = f"{writer} changes {path}, which was not checked for forbidden lines: {error} ({entry.location})."
    step = "Next: ask a person to review the change."
    return Violation(
        Guard.FORBID, Severity.REFUSE, writer, message, path, entry.location, next_step=step, is_unchecked=True
    )


def _find_matches(entry: Forbid, texts: Texts | LargeTexts) -> _Matches:
    if isinstance(texts, LargeTexts):
        return _Matches(_search(entry, texts.before(), set()), _search(entry, texts.after(), set()))
    before, after = texts.before.split("\n"), texts.after.split("\n")
    unchanged = {line for line, _ in Counter(before).items() & Counter(after).items()}
    return _Matches(_search(entry, before, unchanged), _search(entry, after, unchanged))


def _search(entry: Forbid, lines: Iterable[str], skipped: set[str]) -> list[_MatchingLine]:
    import regex  # unlike `re` it takes a time limit; few maps need it

    search = regex.compile(entry.added).search
    try:
        return [
            _MatchingLine(number, previous.strip(), line.strip())
            for number, (previous, line) in enumerate(itertools.pairwise(itertools.chain([""], lines)), 1)
            if line not in skipped and search(line, timeout=LINE_TIMEOUT_SECONDS * (1 + len(line) / 1e6))
        ]
    except TimeoutError as error:
        raise GuardsError(
            f"the `forbid` expression at {entry.location} takes too long on one line: it backtracks. "
            "Write it without a repetition inside a repetition."
        ) from error
