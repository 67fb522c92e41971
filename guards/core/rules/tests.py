"""`tests`: an agent may not get to green by weakening a test or loosening a check."""

from __future__ import annotations

from collections.abc import Iterator

from guards.core.actions import Change, LargeTexts, Texts
from guards.core.conflicts import ConflictSide, resolve_to_side
from guards.core.entries import Severity, Tests
from guards.core.policy import Policy
from guards.core.rules.ownership import is_granted
from guards.core.verdict import Guard, Violation
from guards.parsing.languages import language_of
from guards.weakening.config_files import is_config_file
from guards.weakening.results import TextPairs, Weakenings
from guards.weakening.suppressions import can_hold_suppressions, find_suppressions


def judge(policy: Policy, changes: list[Change]) -> Iterator[Violation]:
    tests = policy.tests
    if tests is None:
        return
    # Everybody's files are compared, because a test may have moved into one of them.
    compared = [
        each for each in changes if each.texts and (policy.is_test(each.path) or can_hold_suppressions(each.path))
    ]
    writers = _restricted_writers(tests, compared)
    if not writers:
        return
    texts = {each.path: (each.texts.before, each.texts.after) for each in compared if isinstance(each.texts, Texts)}
    findings, unchecked = _compare_with_conflicts(policy, texts)
    for each in compared:  # of a large fixture or bundle, the comparison would have read nothing
        is_readable = policy.is_test(each.path) and (language_of(each.path) or is_config_file(each.path))
        if isinstance(each.texts, LargeTexts) and is_readable:
            unchecked.append(each.path)
    for path, what in findings:
        if path in writers:
            yield _violation(tests, policy.display_path(path), writers[path], what)
    for path in unchecked:
        if path in writers:
            yield _unchecked(tests, policy.display_path(path), writers[path])


def _restricted_writers(tests: Tests, changes: list[Change]) -> dict[str, str]:
    """Map each path to a role that wrote it and may not weaken it."""
    found = {}
    for change in changes:
        writers = [writer for writer in change.agents if writer not in (tests.may_weaken or ())]
        if writers and not is_granted(change):
            found[change.path] = writers[0]
    return found


def _severity(tests: Tests) -> Severity:
    return Severity.WARN if tests.may_weaken is None else Severity.REFUSE


def _violation(tests: Tests, path: str, writer: str, what: str) -> Violation:
    step = "Next: keep the check as strong as it was and fix the code"
    if tests.may_weaken:
        step += f", or hand the change to {' or '.join(tests.may_weaken)}"
    message = f"{writer} weakens {path}: {what} ({tests.location})."
    owners = tests.may_weaken or ()
    return Violation(Guard.TESTS, _severity(tests), writer, message, path, tests.location, owners, step + ".")


def _unchecked(tests: Tests, path: str, writer: str) -> Violation:
    message = f"{writer} changes {path}, which was not checked for weakened tests: it is too large ({tests.location})."
    step = "Next: ask a person to review the change."
    owners = tests.may_weaken or ()
    return Violation(
        Guard.TESTS, _severity(tests), writer, message, path, tests.location, owners, step, is_unchecked=True
    )


def _compare_with_conflicts(policy: Policy, texts: TextPairs) -> Weakenings:
    """Return the weakenings. In a conflicted file, only what is weaker than both sides of the conflict counts."""
    if not any("\n>>>>>>> " in before for before, _ in texts.values()):
        return _compare(policy, texts)
    ours, theirs = (_compare(policy, _resolved(texts, side)) for side in (ConflictSide.OURS, ConflictSide.THEIRS))
    return Weakenings([each for each in ours.findings if each in theirs.findings], ours.unchecked)


def _resolved(texts: TextPairs, side: ConflictSide) -> TextPairs:
    return {
        path: (resolve_to_side(before.encode(errors="replace"), side).decode(), after)
        for path, (before, after) in texts.items()
    }


def _compare(policy: Policy, texts: TextPairs) -> Weakenings:
    suppressions = find_suppressions(texts)
    tests = {path: pair for path, pair in texts.items() if policy.is_test(path)}
    if not tests:
        return Weakenings(suppressions, [])
    from guards.weakening.compare import compare_files  # loads the parsers of every language

    findings, unchecked = compare_files(tests)
    return Weakenings(findings + suppressions, unchecked)
