"""Counts the files of a work tree by the owners entry that decides each."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass

from guards.core.entries import Owner, OwnerSource, Severity
from guards.core.policy import Policy
from guards.system import trees
from guards.tracking.policy_lookup import GuardedRepo

_MAX_EXAMPLES = 3


@dataclass(frozen=True)
class EntrySummary:
    """One owners entry and its files. Its fields are those of the JSON."""

    map: str
    line: int | None
    paths: tuple[str, ...]  # the entry's patterns; none for Guards' own files
    owners: tuple[str, ...]
    others: Severity
    readers: tuple[str, ...] | None  # None: every agent
    via: tuple[str, ...]
    new_files_are_free: bool
    why: str
    files: int
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Overview:
    entries: list[EntrySummary]
    confined: dict[str, tuple[str, ...]]  # each role that has `writes`, with those patterns
    files: int
    free: int
    tests: int


def count_files(repo: GuardedRepo) -> Overview:
    policy = repo.policy
    paths = _files(repo)
    decided: dict[Owner, list[str]] = defaultdict(list)
    own = defaultdict(list)
    for path in paths:
        owner = policy.owner_of(path)
        if owner and owner.source in (OwnerSource.MAP, OwnerSource.RIG):
            decided[owner].append(path)
        elif owner:
            own[owner].append(path)
    entries = [_summarize(owner, decided[owner]) for owner in policy.owners]
    entries += [_summarize(owner, found) for owner, found in own.items()]
    return Overview(
        entries=entries,
        confined={name: role.writes.written for name, role in policy.roles.items() if role.writes is not None},
        files=len(paths),
        free=len(paths) - sum(entry.files for entry in entries),
        tests=_count_tests(policy, paths),
    )


def _files(repo: GuardedRepo) -> list[str]:
    """Return the files that git has or would add, and ignored ones such as `.env` that an entry guards."""
    tree = repo.tree
    present = [path for path in trees.list_files(tree.git) if os.path.lexists(tree.absolute(path))]
    ignored = [path for path in trees.ignored(tree.git) if not path.endswith("/")]
    return sorted([*present, *filter(repo.policy.owner_of, ignored)])


def _count_tests(policy: Policy, paths: list[str]) -> int:
    if policy.tests is None:
        return 0
    return sum(policy.covers(policy.tests.paths, path) for path in paths)


def _summarize(owner: Owner, paths: list[str]) -> EntrySummary:
    return EntrySummary(
        map=owner.location.file,
        line=owner.location.line,
        paths=owner.paths.written,
        owners=owner.roles,
        others=owner.others,
        readers=None if owner.readers is None else owner.allowed_readers,
        via=owner.via,
        new_files_are_free=owner.frees_new_files,
        why=owner.why,
        files=len(paths),
        examples=tuple(paths[:_MAX_EXAMPLES]),
    )
