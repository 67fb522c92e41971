"""`tests`: an agent does not get to green by making a test weaker."""

from __future__ import annotations

from collections.abc import Iterator

from guards.core.actions import Change, Texts
from guards.core.conflicts import ConflictSide, resolve_to_side
from guards.core.entries import Severity, Tests
from guards.core.policy import Policy
from guards.core.rules.ownership import is_granted
from guards.core.verdict import Guard, Violation


def judge(policy: Policy, changes: list[Change]) -> Iterator[Violation]:
    if policy.tests is None:
        return
    # Everybody's files are compared, because a test may have moved into one of them.
    texts = {change.path: change.texts for change in changes if change.texts and policy.is_test(change.path)}
    suspects = _suspects(policy.tests, [change for change in changes if change.path in texts])
    if not suspects:
        return
    for path, what in _losses(texts):
        if path in suspects:
            yield _violation(policy.tests, policy.display_path(path), suspects[path], what)


def _suspects(tests: Tests, changes: list[Change]) -> dict[str, str]:
    found = {}
    for change in changes:
        writers = [writer for writer in change.agents if writer not in (tests.may_weaken or ())]
        if writers and not is_granted(change):
            found[change.path] = writers[0]
    return found


def _violation(tests: Tests, path: str, writer: str, what: str) -> Violation:
    action = Severity.WARN if tests.may_weaken is None else Severity.REFUSE
    step = "Next: keep the test as strong as it was and fix the code"
    if tests.may_weaken:
        step += f", or hand the change to {' or '.join(tests.may_weaken)}"
    message = f"{writer} weakens {path}: {what} ({tests.place})."
    return Violation(Guard.TESTS, action, writer, message, path, tests.place, tests.may_weaken or (), step + ".")


def _losses(texts: dict[str, Texts]) -> list[tuple[str, str]]:
    """Whoever resolves a conflict answers only for what is weaker than on both sides."""
    from guards.weakening.compare import weakened  # loads the parsers of every language

    if not any("\n>>>>>>> " in each.before for each in texts.values()):
        return weakened(dict(texts))
    against_ours = weakened(_from_side(texts, ConflictSide.OURS))
    against_theirs = weakened(_from_side(texts, ConflictSide.THEIRS))
    return [loss for loss in against_ours if loss in against_theirs]


def _from_side(texts: dict[str, Texts], side: ConflictSide) -> dict[str, tuple[str, str]]:
    return {
        path: (resolve_to_side(each.before.encode(errors="replace"), side).decode(), each.after)
        for path, each in texts.items()
    }
