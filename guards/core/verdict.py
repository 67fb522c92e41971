"""The types of a decision: the checkpoint that asks for it, and the verdict that it gives."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from guards.core.entries import MapLocation, Severity
from guards.core.policy import Policy


class Stage(StrEnum):
    """The moment at which a decision is made."""

    BEFORE_CALL = "before"
    AFTER_CALL = "after"
    STOP = "stop"
    COMMIT = "commit"
    PUSH = "push"
    RANGE = "range"
    COMMAND = "command"  # one of Guards' own, such as `check` or `accept`


@dataclass(frozen=True)
class Checkpoint:
    """A stage, and the circumstances there that affect the verdict."""

    stage: Stage
    can_ask: bool = True  # before a call: a prompt will really reach a person
    is_paused: bool = False
    allowed_commands: tuple[str, ...] = ()  # the patterns of `guards allow --command`
    allowed_branches: tuple[str, ...] = ()  # those of `guards allow --branch`
    is_by_person: bool = False  # at commit
    committed_policy: Policy | None = None  # at a commit that changes the map: the one in HEAD
    commit: str = ""  # in a push or a range: the one that is judged
    knows_commands: bool = True  # False for a commit that no hook saw: nothing tells which command wrote a file


class Guard(StrEnum):
    """The kind of rule that objects. These are the values of `guard` in the JSON."""

    OWNERSHIP = "ownership"
    BREACH = "breach"
    FORBID = "forbid"
    TESTS = "tests"
    COMMAND = "command"
    BRANCH = "branch"
    OUTSIDE = "outside"
    DISCARD = "discard"
    SPEC = "spec"
    READ = "read"
    SESSION = "session"


@dataclass(frozen=True)
class Violation:
    """One objection by a rule."""

    guard: Guard
    severity: Severity
    role: str
    message: str
    path: str = ""  # from the folder that holds the map; "" if it is about no file
    location: MapLocation | None = None
    owners: tuple[str, ...] = ()
    next_step: str = ""
    may_be_allowed: bool = True  # `guards allow` lifts it
    refused_without_prompt: bool = False  # refused only because nobody can be asked
    commit: str = ""
    is_unchecked: bool = False  # the rule could not read the file, so the change may be fine
    file_line: int | None = None  # of a forbidden line
    tree_path: str = ""  # `path` from the root of the work tree, which differs in a nested repository

    def as_json(self) -> dict[str, object]:
        found: dict[str, object] = {
            "guard": self.guard,
            "action": self.severity,
            "path": self.path,
            "role": self.role,
            "owners": list(self.owners),
            "message": self.message,
            "line": self.location.line if self.location else None,
        }
        if self.file_line:
            found["file_line"] = self.file_line
        if self.is_unchecked:
            found["checked"] = False
        if self.commit:
            found["commit"] = self.commit
        return found


class Verdict(NamedTuple):
    """The result of `decide`. Its severities are final, and its sets of paths are relative to the work tree."""

    violations: tuple[Violation, ...] = ()
    approved: frozenset[str] = frozenset()  # they pass by `allow`, a `warn` or a `via`, or will if the person agrees
    taken_over: frozenset[str] = frozenset()  # changes of an unknown writer, which become the committer's
    formatted: frozenset[str] = frozenset()  # a formatter rewrites them, and they keep their writers

    def with_severity(self, *severities: Severity) -> list[Violation]:
        return [violation for violation in self.violations if violation.severity in severities]

    @property
    def refusals(self) -> list[Violation]:
        return self.with_severity(Severity.REFUSE)

    @property
    def passes(self) -> bool:
        return not self.with_severity(Severity.REFUSE, Severity.ASK)


def merge_verdicts(verdicts: list[Verdict]) -> Verdict:
    return Verdict(
        tuple(violation for verdict in verdicts for violation in verdict.violations),
        frozenset(path for verdict in verdicts for path in verdict.approved),
        frozenset(path for verdict in verdicts for path in verdict.taken_over),
        frozenset(path for verdict in verdicts for path in verdict.formatted),
    )
