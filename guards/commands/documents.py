"""Lists a repository's specs and rule packs, and reads their texts."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace

from guards.core.entries import Document, DocumentKind
from guards.core.errors import RefusedError, UsageError
from guards.core.policy import Policy
from guards.core.text import decode, shell_quote
from guards.policy.problems import did_you_mean
from guards.session import visibility
from guards.system import files
from guards.tracking.policy_lookup import GuardedRepo


@dataclass(frozen=True)
class ListedDocument:
    """One row of `guards docs list`. Its fields are those of the JSON."""

    kind: DocumentKind
    name: str
    file: str
    description: str
    paths: list[str]


@dataclass(frozen=True)
class FullDocument(ListedDocument):
    text: str


def listing(repo: GuardedRepo, kind: str | None) -> list[ListedDocument]:
    """Return the documents of one kind, or all. One that `readers` hides from the caller has no description."""
    hidden = visibility.hidden_documents(repo)
    rows = [_row(repo.policy, each) for each in repo.policy.documents if kind in (None, each.kind)]
    return [replace(row, description="") if row.file in hidden else row for row in rows]


def read(repo: GuardedRepo, name: str, kind: str | None) -> FullDocument:
    """Return a document with its text."""
    rows = listing(repo, kind)
    row = next((each for each in rows if each.name == name), None)
    if row is None:
        hint = did_you_mean(name, [each.name for each in rows])
        raise UsageError(f"no {kind or 'document'} is named `{name}`. {hint}".rstrip())
    if row.file in visibility.hidden_documents(repo):
        raise RefusedError(f"`readers` hides {row.file} from you. See `guards check --read {shell_quote(row.file)}`.")
    return FullDocument(**asdict(row), text=decode(files.read(f"{repo.map_root}/{row.file}") or b""))


def _row(policy: Policy, document: Document) -> ListedDocument:
    paths = list(document.paths.written)
    for binding in policy.bindings:
        if document.name in binding.names(document.kind):
            paths += binding.paths.written
    return ListedDocument(document.kind, document.name, document.file, document.description, paths)
