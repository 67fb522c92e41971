"""Formats violations for people and agents: the reasons, then the commands that resolve them."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from guards.core.patterns import is_any_file
from guards.core.text import as_arguments, escape_controls, join_limited, pluralize
from guards.core.verdict import Guard, Violation

_MAX_REASONS = 10
_MAX_STEPS = 4
_MAX_ARGUMENTS = 12


class FileMessage(NamedTuple):
    """A message about one file."""

    path: str
    text: str
    commit: str = ""

    @property
    def reason(self) -> str:
        """The message without its path, by which equal messages are grouped."""
        return self.text.replace(self.path, "", 1)

    @property
    def in_full(self) -> str:
        return f"{self.commit[:10]}: {self.text}" if self.commit else self.text


def format_report(violations: Sequence[Violation], changed_again: Collection[str] = ()) -> str:
    """Return the reasons and next steps. `changed_again` are the breached files that were edited since."""
    return "\n".join([*reason_lines(violations), *_next_steps(violations, changed_again)])


def reason_lines(violations: Sequence[Violation]) -> list[str]:
    """Return one line for each reason, however many files and commits share it."""
    return group_messages(FileMessage(each.path, each.message, each.commit) for each in violations)


def group_messages(remarks: Iterable[FileMessage]) -> list[str]:
    """Merge the messages that differ only in their file, and cut a long list short."""
    groups: dict[str, list[FileMessage]] = {}
    for remark in dict.fromkeys(remarks):
        groups.setdefault(remark.reason, []).append(remark)
    lines = [_format_group(group) for group in groups.values()]
    if len(lines) > _MAX_REASONS:
        return [*lines[:_MAX_REASONS], f"... and {len(lines) - _MAX_REASONS} more."]
    return lines


def _format_group(group: list[FileMessage]) -> str:
    first, *others = group
    if not others:
        return first.in_full
    commits_by_path: dict[str, list[str]] = {}
    for remark in others:
        commits_by_path.setdefault(remark.path, []).append(remark.commit)
    mentions = [_mention(path, commits, first) for path, commits in commits_by_path.items()]
    return f"{first.in_full}\n  The same goes for {escape_controls(join_limited(mentions))}."


def _mention(path: str, commits: list[str], first: FileMessage) -> str:
    if commits == [first.commit]:
        return path
    more = f" and {pluralize(len(commits) - 1, 'other commit')}" if len(commits) > 1 else ""
    return f"{path} in {commits[0][:10]}{more}"


def _next_steps(violations: Sequence[Violation], changed_again: Collection[str]) -> list[str]:
    steps = list(dict.fromkeys(each.next_step for each in violations if each.next_step and not each.commit))
    steps = steps[:_MAX_STEPS]
    if any(each.commit for each in violations):
        return [*steps, approve_hint(violations)]
    if breached := [each.path for each in violations if each.guard is Guard.BREACH]:
        paths = path_arguments(breached)
        restore = restore_hint(paths, has_changed_again=any(path in changed_again for path in breached))
        steps.append(f"Put it back with {restore}, or a person or an owner keeps it with `guards accept {paths}`.")
    if refused := [each.path for each in violations if _can_be_allowed(each)]:
        steps.append(f"A person can say yes with `guards allow {path_arguments(refused)}`.")
    return steps


def restore_hint(arguments: str, has_changed_again: bool) -> str:
    """Return the `guards restore` command for some paths."""
    if has_changed_again:
        return f"`guards restore --force {arguments}` (which also takes back the later edits there)"
    return f"`guards restore {arguments}`"


def approve_hint(violations: Sequence[Violation]) -> str:
    """Return the next step for violations in commits."""
    names = " ".join(dict.fromkeys(each.commit[:10] for each in violations if each.commit))
    return f"Rework those commits, or a person approves them on their branch with `guards approve {names}`."


def _can_be_allowed(violation: Violation) -> bool:
    return bool(violation.path) and violation.may_be_allowed and violation.guard is not Guard.BREACH


def path_arguments(paths: Iterable[str]) -> str:
    """Return shell arguments that cover all the paths."""
    return as_arguments(covering_paths(paths))


def covering_paths(paths: Iterable[str], sparing: Collection[str] = ()) -> list[str]:
    """Shorten a long list of paths by naming their folders, except folders that hold a path of `sparing`."""
    chosen = list(dict.fromkeys(posixpath.dirname(path) or path if is_any_file(path) else path for path in paths))
    barred = {path[: slash.start()] for path in sparing for slash in re.finditer("/", path)}
    for depth in range(max(path.count("/") for path in chosen), 0, -1):
        if len(chosen) <= _MAX_ARGUMENTS:
            break
        chosen = list(dict.fromkeys(_folder_at(depth, path, barred) for path in chosen))
    return chosen


def _folder_at(depth: int, path: str, barred: Collection[str]) -> str:
    folder = "/".join(path.split("/")[:depth])
    return path if folder in barred or folder.startswith("..") else folder
