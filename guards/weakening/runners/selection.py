"""Which tests a configuration or a command selects, and whether their failure counts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from posixpath import splitext

_TEST_FOLDERS = frozenset("test tests testing spec specs __tests__".split())
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[\w-]+\.py|[\w.-]+(?:_test|\.test|\.spec|Test)\.\w+)$|::")
# Folders that hold none of a project's own tests.
_HOLDS_NO_TESTS = re.compile(
    r"(?:^|[^a-z])(?:node_modules|dist|build|out|target|vendor|venv|env|coverage|tmp|temp|cache|git|hg|svn|tox|nox|eggs?"
    r"|next|nuxt|idea|docs?|fixtures?|__fixtures__|__mocks__|testdata|__pycache__|setup\.py|conf\.py|d\.ts|worktrees)"
    r"(?:$|[^a-z])"
)


@dataclass
class TestSelection:
    includes: dict[str, set[str]] = field(default_factory=dict)  # by setting; without the setting, all is included
    excludes: set[str] = field(default_factory=set)  # paths and patterns
    filters: set[str] = field(default_factory=set)  # all else that leaves tests out, as it was written
    ignored_failures: set[str] = field(default_factory=set)  # the settings that keep a failure from counting
    strict_options: set[str] = field(default_factory=set)  # the settings that make more things a failure

    def include(self, setting: str, paths: Iterable[str]) -> None:
        self.includes.setdefault(setting, set()).update(map(_normal, paths))

    def add(self, other: TestSelection) -> None:
        for setting, paths in other.includes.items():
            self.include(setting, paths)
        self.excludes |= other.excludes
        self.filters |= other.filters
        self.ignored_failures |= other.ignored_failures
        self.strict_options |= other.strict_options


def describe_narrowing(old: TestSelection, new: TestSelection, new_files: list[str]) -> str:
    """Describe how `new` lets more pass than `old`, or return "". Excluding `new_files` loses no test."""
    if ignored_failures := new.ignored_failures - old.ignored_failures:
        return f"no longer counts a failure ({min(ignored_failures)})"
    if strict_options := old.strict_options - new.strict_options:
        return f"no longer counts a failure ({min(strict_options)} is gone)"
    if filters := new.filters - old.filters:
        return f"selects fewer tests ({min(filters)})"
    if excludes := new_excludes(old.excludes, new.excludes, new_files):
        return f"selects fewer tests (it leaves out {min(excludes)})"
    for setting, paths in new.includes.items():
        if _includes_less(old.includes.get(setting, set()), paths):
            return f"selects fewer tests (only {', '.join(sorted(paths)[:3])})"
    return ""


def new_excludes(old: set[str], new: set[str], new_files: list[str]) -> list[str]:
    """Return the added patterns that can match existing code, and not only new files or a build's output."""
    before = set(map(_normal, old))
    after = set(map(_normal, new))
    if _is_only_renamed(before, after):
        return []
    added = [pattern for pattern in after if not _is_covered(pattern, before)]
    return [pattern for pattern in added if _may_match_tests(pattern) and not _names_one_of(pattern, new_files)]


def lost_includes(old: set[str], new: set[str]) -> list[str]:
    """Return the folders of code that are no longer included, unless something else takes their place.

    A single file is not counted: it leaves such a list when it is deleted.
    """
    before = set(map(_normal, old))
    after = set(map(_normal, new))
    if not after or not all(_is_covered(path, before) for path in after):
        return []
    folders = [path for path in before if "**" in path or not splitext(path)[1]]
    return [path for path in folders if not _is_covered(path, after) and _may_match_tests(path)]


def _is_only_renamed(before: set[str], after: set[str]) -> bool:
    return len(after) <= len(before) and not any(_is_covered(removed, after - before) for removed in before - after)


def _names_one_of(pattern: str, paths: list[str]) -> bool:
    core = pattern.strip("*/")
    return bool(core) and any(core in path for path in paths)


def _may_match_tests(pattern: str) -> bool:
    if _TEST_FILE.search(pattern):
        return True
    is_hidden = pattern.startswith(".")
    return not is_hidden and not _HOLDS_NO_TESTS.search(pattern)


def _includes_less(before: set[str], after: set[str]) -> bool:
    if not after or any(map(_holds_a_variable, after - before)):
        return False
    if before <= {"."}:  # naming the tests' folder does not narrow the run
        return all(map(_is_part_of_a_suite, after)) or (bool(before) and not _names_a_suite(after))
    is_inside = all(_is_covered(path, before) for path in after)
    return is_inside and not all(_is_covered(path, after) for path in filter(_may_hold_tests, before))


def _holds_a_variable(path: str) -> bool:
    """Return whether a path contains a variable. The braces of `*.{js,ts}` are none."""
    return "$" in path or "{" in path.replace("{js", "").replace("{ts", "")


def _is_covered(path: str, patterns: set[str]) -> bool:
    return any(_covers(pattern, path) for pattern in patterns)


def _names_a_suite(paths: set[str]) -> bool:
    return any(path in (".", "src") or "*" in path or _TEST_FOLDERS & set(path.split("/")) for path in paths)


def _may_hold_tests(path: str) -> bool:
    return path != "src" and not _HOLDS_NO_TESTS.search(path)


def _is_part_of_a_suite(path: str) -> bool:
    parts = [part for part in path.split("/") if "*" not in part]
    return bool(_TEST_FILE.search(path) and "*" not in path) or bool(_TEST_FOLDERS & set(parts[:-1]))


def _covers(wide: str, narrow: str) -> bool:
    if wide in (".", narrow) or narrow.startswith((f"{wide}/", f"{wide}::")):
        return True
    return fnmatchcase(narrow, wide.replace("**/", "*"))


def _normal(path: str) -> str:
    path = path.removeprefix("<rootDir>").removeprefix("./").removesuffix("...").removesuffix("/**")
    return path.strip("/") or "."
