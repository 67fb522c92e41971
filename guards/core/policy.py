"""A compiled map, and the queries on it. Paths are relative to the root of a work tree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from guards.core import roles
from guards.core.entries import (
    Binding,
    Document,
    DocumentKind,
    Forbid,
    MapLocation,
    OnDiscard,
    OutsideMode,
    Owner,
    OwnerSource,
    Reminder,
    Restriction,
    Role,
    Tests,
)
from guards.core.own_files import USER_SETTINGS
from guards.core.patterns import Patterns, path_key
from guards.weakening.config_files import is_config_file
from guards.weakening.suppressions import can_hold_suppressions, may_suppress

_MAX_CACHED_OWNERS = 5000
_DISPLACED = ".git/guards/displaced/"  # `guards restore` keeps what it replaces in a folder below this one
# File managers leave these in any folder, and `git add -A` takes them along. Only an entry that names one owns it.
DESKTOP_FILES = (".DS_Store", "Thumbs.db", "desktop.ini", "Desktop.ini", ".directory")
_NO_PATHS = Patterns()
_NO_ROLE = Role()
_STATE = Owner(MapLocation(), _NO_PATHS, why="Only Guards writes its own state.", source=OwnerSource.STATE)


class OwnFiles(NamedTuple):
    """Patterns for Guards' own files. In a nested repository they are relative to its own root."""

    maps: Patterns = _NO_PATHS
    wiring: Patterns = _NO_PATHS
    agents: Patterns = _NO_PATHS
    state: Patterns = _NO_PATHS


class BoundDocument(NamedTuple):
    document: Document
    read_first: bool


@dataclass(frozen=True)
class Policy:
    """A compiled map. With its defaults, it is the policy of a place that has no map."""

    admins: tuple[str, ...] = ()
    admins_location: MapLocation = MapLocation()
    roles: Mapping[str, Role] = field(default_factory=dict)
    owners: tuple[Owner, ...] = ()
    bindings: tuple[Binding, ...] = ()
    reminders: tuple[Reminder, ...] = ()
    forbid: tuple[Forbid, ...] = ()
    tests: Tests | None = None
    formatters: tuple[str, ...] = ()
    commands: tuple[Restriction, ...] = ()
    branches: tuple[Restriction, ...] = ()
    outside: OutsideMode = OutsideMode.FREE
    outside_location: MapLocation = MapLocation()
    on_discard: OnDiscard = OnDiscard.KEEP
    on_discard_location: MapLocation = MapLocation()
    restores_breaches: bool = False
    content: tuple[str, ...] = ()
    verification: Mapping[str, Any] = field(default_factory=dict)  # the keys that only `guards.verification` reads

    documents: tuple[Document, ...] = ()
    document_errors: tuple[str, ...] = ()  # what is wrong with each document that was left out
    own_files: OwnFiles = OwnFiles()
    check_settings: Patterns = _NO_PATHS  # the files that configure tests and linters, if the map has `may_weaken`
    maps: tuple[str, ...] = ()  # this map, those that it extends, and what they link to
    map_digests: tuple[str, ...] = ()
    scope_digest: str = ""  # changes when `is_guarded` may
    ignores_case: bool = False  # core.ignorecase
    prefix: str = ""  # places a nested repository under the map around it

    _owners_by_path: dict[str, Owner | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    def below(self, prefix: str) -> Policy:
        """Return this policy for a nested repository at `prefix`."""
        return replace(self, prefix=prefix)

    @property
    def is_nested(self) -> bool:
        """Whether this repository has no map of its own, and follows that of the repository around it."""
        return bool(self.prefix)

    def display_path(self, path: str) -> str:
        """Return a path of the work tree as users see it: relative to the folder that holds the map."""
        return self.prefix + path

    def key(self, path: str) -> str:
        """Return the form of a path that patterns are matched against."""
        return path_key(self.display_path(path), self.ignores_case)

    def covers(self, patterns: Patterns, path: str) -> bool:
        return patterns.matches_key(self.key(path))

    def owner_of(self, path: str) -> Owner | None:
        """Return the entry that decides who may change `path`, or None if it is free."""
        if path not in self._owners_by_path:
            if len(self._owners_by_path) > _MAX_CACHED_OWNERS:
                self._owners_by_path.clear()
            self._owners_by_path[path] = self._own_file(path) or self._by_the_map(path)
        return self._owners_by_path[path]

    def _own_file(self, path: str) -> Owner | None:
        key = path_key(path, self.ignores_case)
        if self.own_files.state.matches_key(key):
            return _STATE
        if path in self.maps or self.own_files.maps.matches_key(key) or self.own_files.wiring.matches_key(key):
            return self._for_admins("Guards' own files belong to `admins`.")
        if path.startswith("../") and path.endswith(USER_SETTINGS):
            return self._for_admins("It can switch Guards off.")
        return None

    def _by_the_map(self, path: str) -> Owner | None:
        if path.startswith((".git/", "../")) or path == ".git":
            return None
        found = self.owners_matching(path)
        if _is_desktop_file(path):
            return next((owner for owner in found if owner.paths.has_literal(self.key(path))), None)
        for owner in found:
            if owner.source is OwnerSource.RIG:
                return owner
        if self.own_files.agents.matches(path):
            named = next((owner for owner in found if owner.roles), None)
            return named or self._for_admins("Agent definitions belong to `admins`.")
        return found[0] if found else None

    def _for_admins(self, why: str) -> Owner:
        return Owner(self.admins_location, _NO_PATHS, self.admins, why, source=OwnerSource.ADMINS)

    def owners_matching(self, path: str) -> list[Owner]:
        key = self.key(path)
        return [owner for owner in self.owners if owner.paths.matches_key(key)]

    @cached_property
    def read_restrictions(self) -> tuple[Owner, ...]:
        """The owners entries that have `readers`."""
        return tuple(owner for owner in self.owners if owner.readers is not None)

    def read_restriction(self, path: str) -> Owner | None:
        """Return the entry that limits who may read `path`. As for writes, the first entry that matches decides."""
        if path.startswith(_DISPLACED):  # a copy is no more readable than its source
            path = path.removeprefix(_DISPLACED).partition("/")[2]
        key = self.key(path)
        if not any(owner.paths.matches_key(key) for owner in self.read_restrictions):
            return None
        first = next(owner for owner in self.owners_matching(path) if owner.source is OwnerSource.MAP)
        return first if first.readers is not None else None

    def hides(self, path: str, role: str) -> bool:
        """Whether `readers` keeps `role` from reading `path`."""
        entry = self.read_restriction(path)
        return entry is not None and role != roles.HUMAN and role not in entry.allowed_readers

    def forbidden_in(self, path: str) -> list[Forbid]:
        """Return the entries of `forbid` that apply to a path."""
        return [entry for entry in self.forbid if self.covers(entry.paths, path)]

    def is_test(self, path: str) -> bool:
        """Whether `tests` covers a path. Test runners' and linters' settings count too, wherever they are."""
        return self.tests is not None and (self.covers(self.tests.paths, path) or is_config_file(path))

    def needs_texts(self, path: str) -> bool:
        """Whether a rule needs the file's content."""
        return bool(self.forbidden_in(path)) or self.is_test(path)

    def compares_texts(self, path: str) -> bool:
        """Return whether a change must come with its texts. Any source file, guarded or not, may gain a suppression."""
        return self.needs_texts(path) or (self.tests is not None and can_hold_suppressions(path))

    def compares_edit(self, path: str, added_text: str) -> bool:
        """Like `compares_texts`, but False for a source file if the edit adds no suppression, which saves a read."""
        return self.needs_texts(path) or (self.tests is not None and may_suppress(path, added_text))

    def is_guarded(self, path: str) -> bool:
        """Whether the writer of `path` matters: it is owned, or `forbid` or `may_weaken` covers it."""
        return bool(self.owner_of(path) or self.forbidden_in(path) or (self._holds_tests and self.is_test(path)))

    def guarded_patterns(self) -> list[Patterns]:
        """Return the map's patterns behind `is_guarded`, without Guards' own files."""
        found = [owner.paths for owner in self.owners] + [entry.paths for entry in self.forbid]
        if self.tests and self._holds_tests:
            found += [self.tests.paths, self.check_settings]
        return found

    @property
    def _holds_tests(self) -> bool:
        return self.tests is not None and self.tests.may_weaken is not None

    def role_of(self, agent: str) -> str:
        """Return the role of an agent, by its name."""
        for name, role in self.roles.items():
            if agent in role.agents:
                return name
        return f"agent:{agent}" if agent in roles.RESERVED else agent

    def role(self, name: str) -> Role:
        return self.roles.get(name, _NO_ROLE)

    def is_confined(self, role: str) -> bool:
        """Whether a role is read-only or has `writes`."""
        return role in roles.READ_ONLY or self.role(role).writes is not None

    def confines(self, role: str, path: str) -> bool:
        """Whether `path` is outside what `role` may write."""
        if not self.is_confined(role) or path.startswith(".git/"):
            return False
        if _is_desktop_file(path) and role not in roles.READ_ONLY:
            return False
        return not self.covers(self.role(role).writes or _NO_PATHS, path)

    def bound(self, path: str) -> list[BoundDocument]:
        """Return the documents that are bound to `path`, specs first."""
        key = self.key(path)
        bindings = [binding for binding in self.bindings if binding.paths.matches_key(key)]
        if not bindings:
            return [BoundDocument(document, False) for document in self.documents if document.paths.matches_key(key)]
        found = []
        for document in self.documents:
            naming = [binding for binding in bindings if document.name in binding.names(document.kind)]
            if naming or document.paths.matches_key(key):
                found.append(BoundDocument(document, any(binding.read_first for binding in naming)))
        return found

    def bound_names(self, paths: Iterable[str], kind: DocumentKind) -> list[str]:
        if not self.documents:
            return []
        return sorted({each.document.name for path in paths for each in self.bound(path) if each.document.kind is kind})


def _is_desktop_file(path: str) -> bool:
    return path.rpartition("/")[2] in DESKTOP_FILES
