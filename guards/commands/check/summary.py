"""The summary of a checked range, in Markdown, for a CI job's page."""

from __future__ import annotations

from guards.checkpoints import ranges
from guards.core import roles
from guards.core.text import escape_controls, pluralize
from guards.core.verdict import Guard
from guards.system.worktree import WorkTree

MAX_LISTED_FILES = 100  # in each list; GitHub drops a summary of more than 1 MiB


def markdown(tree: WorkTree, checked: ranges.CheckedRange) -> str:
    """Say who wrote what, what was approved and which tests changed. Guarded files come first in each list."""
    policy = checked.policy
    found = ranges.writers_by_path(tree, checked)
    writers = {path: found[path] for path in sorted(found, key=lambda path: (not policy.is_guarded(path), path))}
    approved = [_with_writers(path, names) for path, names in writers.items() if roles.APPROVED in names]
    weakened = {each.tree_path for each in checked.verdict.violations if each.guard is Guard.TESTS}
    tests = [
        _with_writers(path, names) + (": weakened" if path in weakened else "")
        for path, names in writers.items()
        if policy.is_test(path)
    ]
    return (
        _section("Who wrote what", _by_writer(writers))
        + _section("Approved changes", _limit(approved))
        + _section("Changed tests", _limit(tests) if policy.tests else ["The map has no `tests` key."])
    )


def _by_writer(writers: ranges.Writers) -> list[str]:
    paths_by_writer: dict[str, list[str]] = {}
    for path, names in writers.items():
        for name in _authors(names) or names:
            paths_by_writer.setdefault(name, []).append(path)
    lines = []
    for name, paths in sorted(paths_by_writer.items()):
        lines += [f"{name}: {pluralize(len(paths), 'file')}", *(f"  {path}" for path in _limit(paths))]
    return lines


def _authors(names: list[str]) -> list[str]:
    return [name for name in names if name != roles.APPROVED]


def _with_writers(path: str, names: list[str]) -> str:
    return f"{path}, by {', '.join(_authors(names))}" if _authors(names) else path


def _limit(lines: list[str]) -> list[str]:
    if len(lines) <= MAX_LISTED_FILES:
        return lines
    return [*lines[:MAX_LISTED_FILES], f"and {len(lines) - MAX_LISTED_FILES} more"]


def _section(title: str, lines: list[str]) -> str:
    """Format the lines as an indented code block, in which a file's name stays text."""
    return f"\n### {title}\n\n" + "".join(f"    {escape_controls(line)}\n" for line in lines or ["None."])
