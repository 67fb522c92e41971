"""Finds what weakens tests from outside their bodies: dropped registrations, deleted snapshots and new retries."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import basename, splitext

from guards.parsing.languages import language_of
from guards.weakening.config_files import is_snapshot_file
from guards.weakening.results import Finding, TextPairs

# Code that makes tests run, which no runner would find by itself. Each group holds the names of the tests.
_JAVASCRIPT = (
    r"""^[ \t]*(?:import |require\()['"](\.[^'"]*(?:test|spec)[^'"]*)['"]""",
    r"^[ \t]*(\w*(?:Tests?|Suite|Specs?|Behaviou?rs?)|(?:it|should)BehavesLike\w*)\(",
)
_JVM = (
    r"@(?:Suite\.)?(?:SuiteClasses|SelectClasses)\(([^()]*)\)",
    r"addTestSuite\((\w+)",
    r"@Nested\s+[\w ]*class (\w+)",
)
_REGISTRATIONS = {
    "python": (r"\b(?:addTests?|TestSuite|loadTestsFrom\w+|makeSuite)\(((?:[^()]|\([^()]*+\))*+)",),
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
    "go": (
        r"suite\.Run\(t, *(?:new\(|&)(\w+)",
        r'\bt\.Run\("[^"]*", *(test\w+)\)',
        r"\b(m\.Run)\(\)",
        r"\b(RunSpecs)\(",
    ),
    "rust": (r"^[ \t]*(?:pub )?mod (?!common|util|helper|support|macro)(\w+);",),
    "java": _JVM,
    "kotlin": _JVM,
}
_NOT_TEST_NAMES = re.compile(r"class|loader|unittest|(?:default)?TestLoader|loadTestsFrom\w+|makeSuite|suite|tests")
_EMPTY_SUITE = re.compile(r"def load_tests\(.*\n\s+return (?:[\w.]*(?:TestSuite|suiteClass)\(\)|\[\])")
_PYTHON_CLASS = re.compile(r"^class (\w+)(\([^()]*\))?:.*\n((?:[ \t].*\n|\n)*+)", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#(?!\[)|//).*", re.MULTILINE)
_RETRIES = re.compile(
    r"""@(?:pytest\.)?(?:mark\.)?flaky\b|\bmark\.flaky\b|@Retry(?:ingTest)?\b|\[Retry\w*\(
    |\b(?:jest\.retryTimes|this\.retries)\((?!0)
    |\b(?:it|test|describe)(?:\.\w+)*\((?:['"`][^'"`]*['"`],\s*)?\{[^{}]*\bretr(?:y|ies):\s*[1-9]""",
    re.VERBOSE,
)
_SNAPSHOT_ENTRY = re.compile(r"^(?:exports\[|# name: )", re.MULTILINE)


def find_suite_changes(texts: TextPairs) -> list[Finding]:
    code = {
        path: (_COMMENT_LINE.sub("", before), _COMMENT_LINE.sub("", after))
        for path, (before, after) in texts.items()
        if language_of(path)
    }
    return [*_dropped_registrations(code), *_dropped_mixins(code), *_new_retries(code), *_deleted_snapshots(texts)]


def _dropped_registrations(code: TextPairs) -> Iterator[Finding]:
    registered = {path: (_registered(path, before), _registered(path, after)) for path, (before, after) in code.items()}
    gained = {name for before, after in registered.values() for name in after - before}
    for path, (before, after) in registered.items():
        # A suite that lists nothing any more leaves it to Python's discovery.
        is_discovered = language_of(path) == "python" and not after and "def load_tests" not in code[path][1]
        if code[path][0] and _EMPTY_SUITE.search(code[path][1]) and not _EMPTY_SUITE.search(code[path][0]):
            yield path, "`load_tests` returns no tests"
        if "func TestMain(" not in code[path][0] and _has_idle_test_main(code[path][1]):
            yield path, "`TestMain` does not run the tests"
        if not code[path][1] or is_discovered or len(after) >= len(before):
            continue
        for name in sorted(before - after - gained):
            if not _is_deleted(name, path, code):
                yield path, f"the suite no longer runs `{name}`"


def _has_idle_test_main(text: str) -> bool:
    """Return whether Go's `TestMain` never uses its argument, which runs the tests."""
    found = re.search(r"^func TestMain\((\w+) ", text, re.MULTILINE)
    return found is not None and not re.search(rf"\b{found[1]}\b", text[found.end() :])


def _registered(path: str, text: str) -> set[str]:
    language = language_of(path) or ""
    listed = [found for pattern in _REGISTRATIONS.get(language, ()) for found in re.findall(pattern, text, re.M)]
    if language == "rust" and "src" in path.split("/"):  # there most modules hold no tests
        return {name for name in listed if "test" in name}
    if language in ("python", "java", "kotlin"):
        return {name for name in re.findall(r"\w+", " ".join(listed)) if not _NOT_TEST_NAMES.fullmatch(name)}
    return set(listed)


def _is_deleted(name: str, path: str, code: TextPairs) -> bool:
    """Return whether the change deletes the definition of `name`. Its tests are then reported as removed."""
    definition = re.compile(rf"\b(?:def|class|func|function|type|const) {re.escape(name)}\b")
    for other, (before, after) in code.items():
        if definition.search(before) and not definition.search(after):
            return True
        if other != path and not after and basename(name) in (basename(other), *splitext(other)[0].split("/")):
            return True
    return False


def _dropped_mixins(code: TextPairs) -> Iterator[Finding]:
    """Report a Python class that no longer inherits the tests of another class in its file."""
    for path, (before, after) in code.items():
        old_bases = {name: bases for name, bases, _ in _PYTHON_CLASS.findall(before)}
        classes = _PYTHON_CLASS.findall(after)
        mixins = {name for name, _, body in classes if "def test" in body}
        for name, bases, _ in classes:
            old, new = (set(re.findall(r"\w+", each)) for each in (old_bases.get(name, ""), bases))
            if (lost := (old - new) & mixins) and new <= old:
                yield path, f"`{name}` no longer runs the tests of `{min(lost)}`"


def _new_retries(code: TextPairs) -> Iterator[Finding]:
    growth = {path: len(_RETRIES.findall(new)) - len(_RETRIES.findall(old)) for path, (old, new) in code.items()}
    moved = -sum(count for count in growth.values() if count < 0)
    for path, count in growth.items():
        if count > moved and code[path][0]:
            yield path, "a failing test is now retried"


def _deleted_snapshots(texts: TextPairs) -> Iterator[Finding]:
    """Report snapshots that are deleted while their tests stay. The runner would record whatever comes out next."""
    growth = Counter[str]()
    for path in filter(is_snapshot_file, texts):
        before, after = texts[path]
        growth[path] = _snapshot_count(after) - _snapshot_count(before)
    if growth.total() >= 0:
        return
    shrunk_tests = [path for path, (old, new) in texts.items() if path not in growth and _drops_snapshots(old, new)]
    for path, count in growth.items():
        if count < 0 and not any(basename(test).partition(".")[0] in path for test in shrunk_tests):
            yield path, "a snapshot is deleted, but not its test"


def _snapshot_count(text: str) -> int:
    return len(_SNAPSHOT_ENTRY.findall(text)) or int(bool(text))  # insta keeps each in a file of its own


def _drops_snapshots(before: str, after: str) -> bool:
    """Return whether a test file has lost a snapshot assertion, or lines, which may be the rows of a table."""
    uses_fewer = len(re.findall("(?i)snapshot", after)) < len(re.findall("(?i)snapshot", before))
    return uses_fewer or after.count("\n") < before.count("\n")
