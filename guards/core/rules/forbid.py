"""`forbid`: lines that agents may not add."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator

from guards.core.actions import Change, Texts
from guards.core.entries import Forbid, Severity
from guards.core.errors import GuardsError
from guards.core.policy import Policy
from guards.core.rules.ownership import is_granted
from guards.core.verdict import Guard, Violation

_SECONDS_FOR_A_LINE = 0.5


def judge(policy: Policy, changes: list[Change]) -> Iterator[Violation]:
    for entry in policy.forbid:
        covered = [change for change in changes if change.texts and policy.covers(entry.paths, change.path)]
        judged = [change for change in covered if change.agents and not is_granted(change)]
        if judged:
            yield from _violations(policy, entry, judged, _gained(entry, covered))


def _violations(policy: Policy, entry: Forbid, judged: list[Change], gained: dict[str, str]) -> Iterator[Violation]:
    for change in judged:
        if change.path not in gained:
            continue
        writer = change.agents[0]
        path = policy.display_path(change.path)
        message = f"{writer} may not add `{gained[change.path][:120]}` to {path} ({entry.place}). {entry.why}"
        step = "Next: do it without that line, or in another file."
        line = _number_of(gained[change.path], change.texts or Texts("", ""))
        yield Violation(
            Guard.FORBID, Severity.REFUSE, writer, message.rstrip(), path, entry.place, next_step=step, file_line=line
        )


def _number_of(line: str, texts: Texts) -> int:
    """Of several like lines, the first that does not stand after the line that one of them followed before."""
    before = [each.strip() for each in texts.before.split("\n")]
    after = [each.strip() for each in texts.after.split("\n")]
    old_pairs = set(itertools.pairwise(["", *before]))
    places = [
        (pair in old_pairs, number)
        for number, pair in enumerate(itertools.pairwise(["", *after]), 1)
        if pair[1] == line
    ]
    return min(places)[1]


def _gained(entry: Forbid, covered: list[Change]) -> dict[str, str]:
    """The first new matching line of each file. One that was indented, or came from another such file, is not new."""
    balances = {change.path: _balance(entry, change.texts) for change in covered if change.texts}
    overall: Counter[str] = Counter()
    for balance in balances.values():
        overall.update(balance)
    found = {}
    for path, balance in balances.items():
        new = [line for line, count in balance.items() if count > 0 and overall[line] > 0]
        if new:
            found[path] = new[0]
    return found


def _balance(entry: Forbid, texts: Texts) -> Counter[str]:
    """How many more times each matching line stands in the file than before."""
    import regex  # unlike `re` it takes a time limit; few maps need it

    search = regex.compile(entry.added).search
    differences = Counter(texts.after.split("\n"))
    differences.subtract(texts.before.split("\n"))
    balance: Counter[str] = Counter()
    try:
        for line, count in differences.items():
            if count and search(line, timeout=_SECONDS_FOR_A_LINE):
                balance[line.strip()] += count
    except TimeoutError as error:
        raise GuardsError(
            f"the `forbid` expression at {entry.place} takes too long on one line: it backtracks. "
            "Write it without a repetition inside a repetition."
        ) from error
    return balance
