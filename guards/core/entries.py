"""The types of a map's entries."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from guards.core.own_files import MAP
from guards.core.patterns import Patterns
from guards.core.text import join_limited

REQUIRE_STAGES = ("stop", "commit", "push")  # the stages at which a spec can gate


class Severity(StrEnum):
    """What happens to an action that a rule objects to."""

    REFUSE = "refuse"
    ASK = "ask"
    WARN = "warn"


class OutsideMode(StrEnum):
    """The values of `outside`."""

    FREE = "free"
    WARN = "warn"
    ASK = "ask"
    REFUSE = "refuse"


class OnDiscard(StrEnum):
    """The values of `on_discard`."""

    KEEP = "keep"
    ASK = "ask"
    REFUSE = "refuse"


class DocumentKind(StrEnum):
    SPEC = "spec"
    RULE = "rule"


class OwnerSource(Enum):
    """Where an `Owner` comes from."""

    MAP = auto()  # an entry of `owners`
    RIG = auto()  # it judges a rig, and no other entry overrides that
    ADMINS = auto()  # one of Guards' own files
    STATE = auto()  # what Guards stores, which not even a person's approval opens


class MapLocation(NamedTuple):
    """A line of a map."""

    file: str = MAP
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Owner:
    """An entry of `owners`: who may change, and who may read, some paths."""

    location: MapLocation
    paths: Patterns
    roles: tuple[str, ...] = ()
    why: str = ""
    via: tuple[str, ...] = ()
    frees_new_files: bool = False
    others: Severity = Severity.REFUSE
    source: OwnerSource = OwnerSource.MAP
    readers: tuple[str, ...] | None = None  # who may read besides `roles`; None means everybody

    @property
    def allowed_readers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.roles, *(self.readers or ()))))

    @property
    def read_summary(self) -> str:
        return f"only {', '.join(self.allowed_readers)} may read it" if self.allowed_readers else "no agent may read it"

    @property
    def summary(self) -> str:
        text = f"it belongs to {', '.join(self.roles)}" if self.roles else "no agent owns it"
        if self.via:
            text += f"; it changes through {join_limited([f'`{via}`' for via in self.via])}"
        if self.frees_new_files:
            text += "; only new files there are free"
        if self.readers is not None:
            text += f"; {self.read_summary}"
        return f"{text} ({self.location})"

    @property
    def reason(self) -> str:
        return " ".join(f"{self.summary}. {self.why}".split("\n")).rstrip()


@dataclass(frozen=True)
class Role:
    """An entry of `roles`. None stands for a key that is not given."""

    location: MapLocation = MapLocation()
    agents: tuple[str, ...] = ()
    started_by: tuple[str, ...] | None = None
    writes: Patterns | None = None
    authors: tuple[str, ...] = ()
    outside: OutsideMode | None = None


class Restriction(NamedTuple):
    """An entry of `commands` or `branches`."""

    location: MapLocation
    names: tuple[str, ...]
    roles: tuple[str, ...] = ()
    others: Severity = Severity.REFUSE
    why: str = ""

    @property
    def reason(self) -> str:
        who = f"that is for {', '.join(self.roles)}" if self.roles else "that is for a person"
        return " ".join(f"{who} ({self.location}). {self.why}".split())


@dataclass(frozen=True)
class Binding:
    """Documents that are bound to paths by the map."""

    location: MapLocation
    paths: Patterns
    specs: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    read_first: bool = False
    require: tuple[str, ...] = ()
    rigs: tuple[str, ...] = ()

    def names(self, kind: DocumentKind) -> tuple[str, ...]:
        return self.specs if kind is DocumentKind.SPEC else self.rules


@dataclass(frozen=True)
class Reminder:
    """A short text, or a question, for some tools, commands or paths."""

    location: MapLocation
    paths: Patterns
    tools: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    say: str = ""
    asks: bool = False


@dataclass(frozen=True)
class Forbid:
    """Lines that agents may not add."""

    location: MapLocation
    paths: Patterns
    added: str
    why: str = ""


@dataclass(frozen=True)
class Tests:
    """The test files. Without `may_weaken`, a weakened test is only a warning."""

    location: MapLocation
    paths: Patterns
    may_weaken: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Document:
    """A spec or a rule pack."""

    kind: DocumentKind
    name: str
    file: str  # from the folder that holds the map
    description: str
    paths: Patterns
    runs: bool  # it names a runner
    digest: str
    body_start: int  # where its front matter ends
    require: tuple[str, ...] = ()
