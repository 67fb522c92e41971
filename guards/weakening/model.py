"""What the comparison knows about a test."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

WHOLE_FILE = "the file"


class Relation(Enum):
    """What an assertion says about its subject."""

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


CALLS = (Relation.CALL, Relation.UNKNOWN)  # what may be the call of a helper


class Silence(Enum):
    """Why a check cannot fail its test. The value ends a sentence about it."""

    UNREACHED = "is never reached"
    SWALLOWED = "has its failure swallowed"
    UNAWAITED = "is not awaited"


@dataclass(frozen=True)
class Gate:
    """Something that can keep a check or a test from running."""

    condition: frozenset[str] = frozenset()  # any one of these closes it; with none it is always closed
    is_skip: bool = False
    owner: str = ""  # the class, group or file that it stands on, if not on the test itself
    # What runs only on old versions of the language is deleted when a project gives those up.
    is_for_old_versions: bool = field(default=False, compare=False)
    needed_values: frozenset[str] = field(default=frozenset(), compare=False)  # it closes only for a case with these


@dataclass(frozen=True)
class Check:
    """One claim. `assert a and b` is two. Checks that are equal say the same, in whichever framework."""

    relation: Relation
    operands: tuple[str, ...]
    slack: tuple[tuple[str, float], ...] = ()  # tolerances and bounds: the larger, the more passes
    matcher: str = field(default="", compare=False)
    names: frozenset[str] = field(default=frozenset(), compare=False)
    values: frozenset[str] = field(default=frozenset(), compare=False)
    origins: frozenset[str] = field(default=frozenset(), compare=False)  # the names from which its variables came
    step: int = field(default=0, compare=False)  # the same for checks between which the test does nothing else
    is_awaited: bool = field(default=False, compare=False)
    gates: tuple[Gate, ...] = field(default=(), compare=False)
    forks: frozenset[Gate] = field(default=frozenset(), compare=False)  # conditions with checks on both sides
    silence: Silence | None = field(default=None, compare=False)

    @property
    def counts(self) -> bool:
        return self.silence is None and self.relation is not Relation.TRIVIAL


@dataclass(frozen=True)
class Row:
    """One case of a test that runs once for each row of a table."""

    text: str
    values: frozenset[str]
    is_skipped: bool = False


@dataclass(eq=False)
class Unit:
    """A test, a helper function, or what a file holds outside both."""

    path: str
    name: str
    is_test: bool
    group: str = ""
    text: str = ""  # its spelling, without its name
    names: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)
    variables: frozenset[str] = frozenset()
    checks: list[Check] = field(default_factory=list)
    skips: list[Gate] = field(default_factory=list)
    tables: list[list[Row]] = field(default_factory=list)
    loops: int = 0  # all that repeat its checks, also those whose rows are not written out as a table
    is_focused: bool = False  # `.only`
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
        return any(not skip.condition for skip in self.skips)
