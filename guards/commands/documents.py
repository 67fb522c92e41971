"""The specs and rule packs of a repository, and their texts."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from guards.core.entries import Document, DocumentKind
from guards.core.errors import UsageError
from guards.core.policy import Policy
from guards.core.text import decode
from guards.policy.problems import did_you_mean
from guards.system import files
from guards.tracking.policy_lookup import GuardedRepo


@dataclass(frozen=True)
class Listed:
    """Its fields are those of the JSON."""

    kind: DocumentKind
    name: str
    file: str
    description: str
    paths: list[str]


@dataclass(frozen=True)
class WithText(Listed):
    text: str


def listing(guarded: GuardedRepo, kind: str | None) -> list[Listed]:
    return [_listed(guarded.policy, each) for each in guarded.policy.documents if kind in (None, each.kind)]


def _listed(policy: Policy, document: Document) -> Listed:
    paths = list(document.paths.written)
    for binding in policy.bindings:
        if document.name in binding.names(document.kind):
            paths += binding.paths.written
    return Listed(document.kind, document.name, document.file, document.description, paths)


def read(guarded: GuardedRepo, name: str, kind: str | None) -> WithText:
    known = listing(guarded, kind)
    for each in known:
        if each.name == name:
            return WithText(**asdict(each), text=decode(files.read(f"{guarded.home}/{each.file}") or b""))
    near = did_you_mean(name, [each.name for each in known])
    raise UsageError(f"no {kind or 'document'} is named `{name}`. {near}".rstrip())
