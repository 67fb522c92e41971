"""The result of `guards preview`: for each repository, what goes out and what comes in."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from guards.core.entries import Severity
from guards.core.errors import OK, RED, REFUSED, UNCHECKED, worst_exit_code
from guards.core.roles import HUMAN
from guards.core.text import pluralize
from guards.core.verdict import Violation
from guards.preview.files import File
from guards.system import files
from guards.tracking.commits import Commit
from guards.verification.specs.results import SpecStatus


class SyncState(StrEnum):
    SYNCED = "synced"
    AHEAD = "ahead"
    BEHIND = "behind"
    DIVERGED = "diverged"
    NEW = "new"  # the remote has no such branch
    UNKNOWN = "unknown"


@dataclass
class CommitSet:
    commits: list[Commit] = field(default_factory=list)
    files: list[File] = field(default_factory=list)

    @property
    def size_text(self) -> str:
        return f"{pluralize(len(self.commits), 'commit')}, {pluralize(len(self.files), 'file')}"

    @property
    def paths(self) -> set[str]:
        """The changed paths, with both names of a renamed file."""
        return {path for file in self.files for path in file.paths}

    def by_author(self) -> dict[str, list[Commit]]:
        """Group the commits by author, and by role where an agent made them."""
        found: dict[str, list[Commit]] = {}
        for commit in self.commits:
            author = commit.author
            if commit.provenance.role != HUMAN:
                author += f" (agent: {commit.provenance.role})"
            found.setdefault(author, []).append(commit)
        return found

    def as_json(self) -> dict[str, Any]:
        commits = [
            {"id": each.id, "author": each.author, "subject": each.subject, "role": each.provenance.role}
            for each in self.commits
        ]
        return {"commits": commits, "files": [each.as_json() for each in self.files]}


@dataclass
class RepositoryPreview:
    path: str
    root: str = ""
    state: SyncState = SyncState.UNKNOWN
    branch: str | None = None
    remote: str | None = None
    url: str = ""
    target: str = ""  # the branch on the remote
    head: str = ""
    remote_head: str = ""  # "" for a new branch
    outgoing: CommitSet = field(default_factory=CommitSet)
    incoming: CommitSet = field(default_factory=CommitSet)
    conflicts: list[str] = field(default_factory=list)
    uncommitted: list[str] = field(default_factory=list)
    violations: list[Violation] = field(default_factory=list)
    specs: list[SpecStatus] = field(default_factory=list)  # those bound to what goes out, as they stand for `head`
    notes: list[str] = field(default_factory=list)

    @property
    def both_sides(self) -> list[str]:
        return sorted(self.outgoing.paths & self.incoming.paths)

    @property
    def title(self) -> str:
        name = os.path.basename(self.root) if self.path == "." else self.path
        title = f"{name}: {self.branch or 'no branch'}"
        if self.target:
            return f"{title} -> {self.remote}/{self.target}"
        return title

    @property
    def verdicts(self) -> list[str]:
        return [
            f"The map {'warns of' if each.severity == Severity.WARN else 'refuses'} {each.commit[:10]}: {each.message}"
            for each in self.violations
        ]

    @property
    def exit_code(self) -> int:
        if any(each.severity == Severity.REFUSE for each in self.violations):
            return REFUSED
        if self.conflicts:
            return RED
        if self.state is SyncState.UNKNOWN:
            return UNCHECKED
        return OK

    def as_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "branch": self.branch,
            "remote": self.remote,
            "state": self.state.value,
            "conflicts": self.conflicts,
            "uncommitted": self.uncommitted,
            "both_sides": self.both_sides,
            "specs": [each.name for each in self.specs],
            "stale_specs": [each.name for each in self.specs if each.is_stale],
            "spec_outcomes": [each.as_json() for each in self.specs],
            "notes": self.notes,
            "outgoing": self.outgoing.as_json(),
            "incoming": self.incoming.as_json(),
            "violations": [each.as_json() for each in self.violations],
        }


@dataclass
class PushPreview:
    repositories: list[RepositoryPreview]

    @property
    def id(self) -> str:
        """A hash that changes whenever the push would send, replace or meet something else."""
        facts = [
            (each.path, each.branch, each.url, each.target, each.head, each.remote_head, each.state.value)
            for each in self.repositories
        ]
        return files.digest(ascii(facts).encode())[:12]

    @property
    def exit_code(self) -> int:
        return worst_exit_code(*(each.exit_code for each in self.repositories))

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "repos": [each.as_json() for each in self.repositories]}
