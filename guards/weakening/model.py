"""The data model of the comparison: tests, their checks, and what can keep either from running."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

WHOLE_FILE = "the file"


class Relation(Enum):
    """What an assertion claims about its subject."""

    EQUAL = auto()
    EMPTY = auto()  # null, or without items
    FALSE = auto()
    NEAR = auto()  # equal within a tolerance
    BELOW = auto()  # the first operand is the smaller
    PART = auto()  # contains, matches, is one of, is an instance of
    EITHER = auto()
    TRUE = auto()
    PRESENT = auto()  # not null, not empty, called, failed somehow
    UNEQUAL = auto()
    THROWS_MESSAGE = auto()
    THROWS_TYPE = auto()
    THROWS = auto()
    UNREACHED = auto()  # a bare `fail()`
    TRIVIAL = auto()  # it cannot fail
    UNKNOWN = auto()  # a matcher of the project's own
    CALL = auto()  # a call that is a statement: an assertion only if the callee holds some


CALL_RELATIONS = (Relation.CALL, Relation.UNKNOWN)  # these may be calls of a helper


class DisabledReason(Enum):
    """Why a check cannot fail its test. The value is the end of the message about it."""

    UNREACHED = "is never reached"
    SWALLOWED = "has its failure swallowed"
    UNAWAITED = "is not awaited"


@dataclass(frozen=True)
class Bypass:
    """A way for a check or a test not to run: a skip, or a branch around it."""

    condition: frozenset[str] = frozenset()  # any one of these triggers it; with none it always applies
    is_skip: bool = False
    owner: str = ""  # the class, group or file that it is declared on, if not on the test itself
    # Code for old versions of the language may be deleted when a project drops them.
    is_for_old_versions: bool = field(default=False, compare=False)
    required_values: frozenset[str] = field(default=frozenset(), compare=False)  # it applies only to cases with these


@dataclass(frozen=True)
class Check:
    """One claim of an assertion, independent of the framework. `assert a and b` makes two."""

    relation: Relation
    operands: tuple[str, ...]
    tolerance: tuple[tuple[str, float], ...] = ()  # tolerances and bounds: the larger, the more passes
    matcher: str = field(default="", compare=False)
    names: frozenset[str] = field(default=frozenset(), compare=False)
    values: frozenset[str] = field(default=frozenset(), compare=False)
    origins: frozenset[str] = field(default=frozenset(), compare=False)  # the names from which its variables came
    step: int = field(default=0, compare=False)  # the same for checks between which the test does nothing else
    is_awaited: bool = field(default=False, compare=False)
    is_circular: bool = field(default=False, compare=False)  # its expected value is computed just as its subject is
    bypasses: tuple[Bypass, ...] = field(default=(), compare=False)
    branch_conditions: frozenset[Bypass] = field(
        default=frozenset(), compare=False
    )  # conditions with checks on both sides
    disabled_reason: DisabledReason | None = field(default=None, compare=False)

    @property
    def can_fail(self) -> bool:
        return self.disabled_reason is None and self.relation is not Relation.TRIVIAL


@dataclass(frozen=True)
class CaseRow:
    """One case of a table-driven or parametrized test."""

    text: str
    values: frozenset[str]
    is_skipped: bool = False


@dataclass(eq=False)
class TestUnit:
    """A test, a helper function, or the rest of a file's code."""

    path: str
    name: str
    is_test: bool
    group: str = ""
    text: str = ""  # the canonical text of its body
    names: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)
    variables: frozenset[str] = frozenset()
    checks: list[Check] = field(default_factory=list)
    skips: list[Bypass] = field(default_factory=list)
    tables: list[list[CaseRow]] = field(default_factory=list)
    loops: int = 0  # loops and tables that repeat its checks, with literal rows or not
    is_focused: bool = False  # `.only`
    is_shadowed: bool = False  # a later definition has the same name
    is_async: bool = False
    is_empty: bool = False

    @property
    def label(self) -> str:
        return self.name if self.name == WHOLE_FILE else f"`{self.name}`"

    @property
    def rows(self) -> int:
        return sum(map(len, self.tables))

    @property
    def runs(self) -> int:
        return max(1, self.rows)

    @property
    def never_runs(self) -> bool:
        return self.is_shadowed or any(not skip.condition for skip in self.skips)
