"""Builds a Policy from a compiled map. It needs neither YAML nor pathspec, so a hook can afford it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable
from typing import Any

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
    Severity,
    Tests,
)
from guards.core.own_files import MAP
from guards.core.pattern_syntax import Translation
from guards.core.patterns import Patterns
from guards.core.policy import OwnFiles, Policy
from guards.weakening import config_files

Compiled = dict[str, Any]  # plain data, as JSON holds it
Item = dict[str, Any]  # an entry as the map spells it, with `_file` and `_line`
EntryWithPaths = Owner | Binding | Reminder | Forbid | Tests

_HOME = re.compile(r"""(?<= )(?:~|("?)\$(?:HOME|\{HOME\})\1)(?=[/ ]|$)""")
_VERIFICATION_KEYS = ("runners", "expect", "certs", "agent_command", "rigs", "audit", "stands")


def policy_from(data: Compiled) -> Policy:
    settings = data["settings"]
    places = data["places"]
    build = _EntryBuilder(data)
    return Policy(
        admins=tuple(settings.get("admins", ())),
        admins_location=_location(places.get("admins", {})),
        formatters=tuple(settings.get("formatters", ())),
        commands=tuple(_command(item, data["home"]) for item in settings.get("commands", ())),
        branches=tuple(_restriction(item, "names") for item in settings.get("branches", ())),
        outside=OutsideMode(settings.get("outside", OutsideMode.FREE)),
        outside_location=_location(places.get("outside", {})),
        on_discard=OnDiscard(settings.get("on_discard", OnDiscard.KEEP)),
        on_discard_location=_location(places.get("on_discard", {})),
        roles={name: build.role(item) for name, item in settings.get("roles", {}).items()},
        owners=tuple(map(build.owner, settings["owners"])),
        bindings=tuple(map(build.binding, settings.get("bindings", ()))),
        reminders=tuple(map(build.reminder, settings.get("reminders", ()))),
        forbid=tuple(map(build.forbid, settings.get("forbid", ()))),
        tests=build.tests(settings["tests"]) if "tests" in settings else None,
        restores_breaches=settings.get("on_breach") == "restore",
        content=tuple(settings.get("content", ())),
        verification={key: settings[key] for key in _VERIFICATION_KEYS if key in settings},
        documents=tuple(map(build.document, data["documents"])),
        document_errors=tuple(data["unreadable"]),
        own_files=OwnFiles(**{kind: build.patterns(written) for kind, written in data["own"].items()}),
        check_settings=build.patterns(config_files.PATTERNS if "may_weaken" in settings.get("tests", {}) else ()),
        maps=tuple(data["maps"]),
        map_digests=tuple(data["texts"]),
        scope_digest=data.get("scope", ""),
        ignores_case=data["fold"],
    )


def entries_with_paths(policy: Policy) -> list[EntryWithPaths]:
    entries: list[EntryWithPaths] = [*policy.owners, *policy.bindings, *policy.reminders, *policy.forbid]
    if policy.tests:
        entries.append(policy.tests)
    return entries


def translations_of(policy: Policy) -> dict[str, Translation]:
    """Return the regex of every pattern, for the cache."""
    every = [*policy.own_files, policy.check_settings, *(entry.paths for entry in entries_with_paths(policy))]
    every += [document.paths for document in policy.documents]
    every += [role.writes for role in policy.roles.values() if role.writes]
    return {source: each for patterns in every for source, each in patterns.translations.items()}


def _location(item: Item) -> MapLocation:
    return MapLocation(item.get("_file", MAP), item.get("_line"))


def _agent_roles(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name != roles.HUMAN)


def _restriction(item: Item, key: str) -> Restriction:
    others = Severity(item.get("others", Severity.REFUSE))
    return Restriction(
        _location(item), tuple(item[key]), _agent_roles(item.get("roles", ())), others, item.get("why", "")
    )


def _command(item: Item, home: str) -> Restriction:
    """Build an entry of `commands`, with `~` and `$HOME` expanded, as in the commands that it is matched to."""
    entry = _restriction(item, "match")
    names = (_HOME.sub(lambda _: shlex.quote(home), name) for name in entry.names)
    return entry._replace(names=tuple(names))


def _author(written: str) -> str:
    """Reduce `Name <address>` to the address, because an agent's name changes with its model."""
    address = re.fullmatch(r"[^<]*<([^<>]+)>\s*", written)
    return address[1] if address else written


class _EntryBuilder:
    """Builds the entries that have path patterns, from the cached regexes."""

    def __init__(self, data: Compiled) -> None:
        self._ignores_case = data["fold"]
        self._known = {source: Translation(*each) for source, each in data.get("translations", {}).items()}

    def patterns(self, written: Iterable[str]) -> Patterns:
        return Patterns(written, self._ignores_case, self._known)

    def owner(self, item: Item) -> Owner:
        return Owner(
            location=_location(item),
            paths=self.patterns(item["paths"]),
            roles=_agent_roles(item.get("roles", ())),
            why=item.get("why", ""),
            via=tuple(item.get("via", ())),
            frees_new_files=item.get("new_files") == "free",
            others=Severity(item.get("others", Severity.REFUSE)),
            source=OwnerSource.RIG if item.get("fixed") else OwnerSource.MAP,
            readers=_agent_roles(item["readers"]) if "readers" in item else None,
        )

    def role(self, item: Item) -> Role:
        return Role(
            location=_location(item),
            agents=tuple(item.get("agents", ())),
            started_by=tuple(item["started_by"]) if "started_by" in item else None,
            writes=self.patterns(item["writes"]) if "writes" in item else None,
            authors=tuple(map(_author, item.get("authors", ()))),
            outside=OutsideMode(item["outside"]) if "outside" in item else None,
        )

    def binding(self, item: Item) -> Binding:
        return Binding(
            location=_location(item),
            paths=self.patterns(item["paths"]),
            specs=tuple(item.get("specs", ())),
            rules=tuple(item.get("rules", ())),
            rigs=tuple(item.get("rigs", ())),
            read_first=item.get("read_first", False),
            require=tuple(item.get("require", ())),
        )

    def reminder(self, item: Item) -> Reminder:
        return Reminder(
            location=_location(item),
            paths=self.patterns(item.get("paths", ())),
            tools=tuple(item.get("tools", ())),
            commands=tuple(item.get("commands", ())),
            say=item.get("say", ""),
            asks=item.get("ask", False),
        )

    def forbid(self, item: Item) -> Forbid:
        return Forbid(_location(item), self.patterns(item["paths"]), item["added"], item.get("why", ""))

    def tests(self, item: Item) -> Tests:
        may_weaken = tuple(item["may_weaken"]) if "may_weaken" in item else None
        return Tests(_location(item), self.patterns(item["paths"]), may_weaken)

    def document(self, item: Item) -> Document:
        return Document(
            kind=DocumentKind(item["kind"]),
            name=item["name"],
            file=item["file"],
            description=item["description"],
            paths=self.patterns(item["paths"]),
            runs=item["runs"],
            digest=item["digest"],
            body_start=item["head"],
            require=tuple(item.get("require", ())),
        )
