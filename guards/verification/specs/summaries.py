"""Reads the counts that common test runners print at their end. A JUnit report, where there is one, is used instead."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from guards.verification.specs.outcome import RunnerCounts

MAX_OUTPUT_READ = 1 << 20
_PASSED = frozenset("passed passing pass xpassed".split())
_FAILED = frozenset("failed failing fail failures failure error errors cancelled".split())
_SKIPPED = frozenset("skipped skip skips pending todo ignored incomplete xfailed".split())
_TOTAL = frozenset("tests test run runs ran example examples".split())

_NUMBER_FIRST = re.compile(r"(?P<number>\d{1,9}) (?P<word>[a-z]+)")
_WORD_FIRST = re.compile(r"(?P<word>(?:expected )?[a-z]+)[:= ] *(?P<number>\d{1,9})")
_SUMMARIES = {
    "pytest": (
        r"(?!.* collected)(?:=+ )?(?:\d+ [a-z]+(?: [a-z]+)?, )*\d+ [a-z]+(?: [a-z]+)? in [\d.]+s.*",
        _NUMBER_FIRST,
    ),
    "unittest": (r"Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN).*", _WORD_FIRST),
    "jest, vitest, pest": (r" *Tests:? +\d+ (?:passed|failed|skipped|todo)\b.*", _NUMBER_FIRST),
    "mocha": (r"  \d+ passing.*(?:\n  \d+ (?:pending|failing))*", _NUMBER_FIRST),
    "node --test": (r"[#ℹ] pass \d+(?:\n[#ℹ] (?:fail|cancelled|skipped|todo) \d+)+", _WORD_FIRST),
    "phpunit": (r"Tests: \d+, Assertions: \d+.*", _WORD_FIRST),
    "phpunit, all well": (r"OK \(\d+ tests?, \d+ assertions?\)", _NUMBER_FIRST),
    "minitest": (r"\d+ runs, \d+ assertions, \d+ failures, .*", _NUMBER_FIRST),
    "rspec": (r"\d+ examples?, \d+ failures?.*", _NUMBER_FIRST),
    "cargo": (r"test result: \w+\. \d+ passed;.*", _NUMBER_FIRST),
    "maven": (r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+", _WORD_FIRST),
    "dotnet": (r"\w+! +- Failed: +\d+, Passed: +\d+, Skipped: +\d+.*", _WORD_FIRST),
}
_NONE_RAN = re.compile(
    r"(?m)^(?:No tests executed!|No tests? (?:files )?found\b|(?:=+ )?(?:no tests ran in |[\d/]+ tests? collected ))"
)
_BANNERS_AND_ENDINGS = (
    (r"^=+ test session starts =+$", r"100%\]$|^Results\b"),  # the second is how pytest's plug-ins end
    (r"^PHPUnit \d.* by Sebastian Bergmann", r"^Time: "),
)
_EMPTY_PHP_CLASS = re.compile(r"(?m)^No tests found in class ")
_UNITTEST_DOTS = re.compile(r"(?m)^([.sxuFE]+)\n-{70}\nRan \d")
_PYTEST_DOTS = re.compile(r"(?m)^([.sxXFE]+) *\[ *\d+%\]$")
_TAP_PLAN = re.compile(r"(?m)^1\.\.\d+\b")
_TAP_TEST = re.compile(r"(?m)^(?:not )?ok\b.*")
_TAP_NOT_RUN = re.compile(r"(?i)# *(?:skip|todo)")
_GO_TEST = re.compile(r"(?m)^--- (PASS|FAIL|SKIP): ")
_GO_PACKAGE = re.compile(r"(?m)^ok  \t\S+\t(.*)")


def read(output: str, may_retry: bool = False) -> RunnerCounts | None:
    """Add up the summaries in the output (cargo prints one for each target).

    With `may_retry`, a later run makes up for a failure.
    """
    text = output[-MAX_OUTPUT_READ:]
    found = [counts for _, counts in sorted(_summaries(text), key=lambda each: each[0])]
    if not found:
        return RunnerCounts() if _NONE_RAN.search(text) else _of_go(text) or _of_quiet_pytest(text) or _of_tap(text)
    total = _correct_runner_quirks(sum(found, RunnerCounts()), text)
    retried = total.failed - found[-1].failed if may_retry else 0
    return RunnerCounts(total.ran - retried, total.failed - retried, total.skipped)


def is_cut_short(output: str) -> bool:
    """Whether a runner printed its banner but never finished.

    After a `die()` in the code under test, it exits 0 halfway.
    """
    return any(
        re.search(opening, output, re.MULTILINE) and not re.search(end, output, re.MULTILINE)
        for opening, end in _BANNERS_AND_ENDINGS
    )


def _correct_runner_quirks(total: RunnerCounts, text: str) -> RunnerCounts:
    """Correct two miscounts.

    PHPUnit 9 counts a class with no tests as a test, and unittest counts a skipped class as a skip but not as a test.
    """
    if empty := len(_EMPTY_PHP_CLASS.findall(text)):
        return replace(total, ran=max(total.ran - empty, 0))
    if total.skipped and "\nRan " in text:
        passed = "".join(_UNITTEST_DOTS.findall(text)).count(".") + text.count(" ... ok\n")
        return replace(total, ran=max(total.ran, passed))
    return total


def _summaries(text: str) -> Iterator[tuple[int, RunnerCounts]]:
    for summary, pair in _SUMMARIES.values():
        for found in re.finditer(f"(?m)^{summary}$", text):
            numbers = {each["word"]: int(each["number"]) for each in pair.finditer(found[0].lower())}
            if not numbers.keys().isdisjoint(_PASSED | _SKIPPED | _TOTAL | {"failed", "deselected"}):
                yield found.start(), _counts(numbers)


def _counts(numbers: dict[str, int]) -> RunnerCounts:
    def among(words: frozenset[str]) -> int:
        return sum(number for word, number in numbers.items() if word in words)

    failed = among(_FAILED)
    skipped = among(_SKIPPED | {"expected failures"})
    if total := among(_TOTAL):
        return RunnerCounts(max(total - skipped, 0), failed, skipped)
    return RunnerCounts(among(_PASSED) + failed, failed, skipped)


def _of_go(text: str) -> RunnerCounts | None:
    """Count the tests of `go test`, which names each test only with -v."""
    if marks := _GO_TEST.findall(text):
        return RunnerCounts(len(marks) - marks.count("SKIP"), marks.count("FAIL"), marks.count("SKIP"))
    packages = _GO_PACKAGE.findall(text)
    if packages and all("[no tests to run]" in each for each in packages):
        return RunnerCounts()
    return None


def _of_quiet_pytest(text: str) -> RunnerCounts | None:
    """Count the tests of `pytest -qq`, which prints only a letter for each."""
    letters = "".join(_PYTEST_DOTS.findall(text))
    if not letters:
        return None
    skipped = letters.count("s") + letters.count("x")
    return RunnerCounts(len(letters) - skipped, letters.count("F") + letters.count("E"), skipped)


def _of_tap(text: str) -> RunnerCounts | None:
    if not _TAP_PLAN.search(text):
        return None
    tests = _TAP_TEST.findall(text)
    ran = [line for line in tests if not _TAP_NOT_RUN.search(line)]
    return RunnerCounts(len(ran), sum(line.startswith("not") for line in ran), len(tests) - len(ran))
