"""Says who owns a path, and which documents are bound to it."""

from __future__ import annotations

import os
from typing import NamedTuple

from guards.core.entries import DocumentKind, Severity
from guards.core.patterns import any_file_in, file_or_folder
from guards.session import targets
from guards.session.targets import RepoPath
from guards.tracking.policy_lookup import PolicyCache

_FOR_OTHERS = {
    Severity.REFUSE: "",
    Severity.ASK: "; for others the person is asked",
    Severity.WARN: "; others get a warning",
}


class PathExplanation(NamedTuple):
    """Who owns one path, and what is bound to it. Its fields are those of the JSON."""

    path: str
    summary: str
    owners: list[str] | None = None
    line: int | None = None
    map: str | None = None
    why: str = ""
    specs: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    readers: tuple[str, ...] | None = None  # None: every agent


def explain(policies: PolicyCache, paths: list[str]) -> tuple[list[PathExplanation], list[str]]:
    """Return an explanation for each path, and notices about the maps."""
    cwd = policies.invocation.cwd
    home = policies.repo_at(cwd)
    found = []
    notices = []
    for path in paths:
        full = targets.absolute_path(path, cwd, policies.invocation)
        if os.path.isdir(full) or path.endswith("/"):
            full = any_file_in(full)
        places = targets.locate(policies, full, home=home)
        if not places:
            policies.required(cwd)
        found.append(_explanation(places) if places else PathExplanation(path, "free: no map applies to it"))
        notices += [text for repo, _ in places for text in (repo.notice, *repo.policy.document_errors)]
    return found, list(filter(None, dict.fromkeys(notices)))


def _explanation(places: list[RepoPath]) -> PathExplanation:
    repo, path = next((each for each in places if each.repo.policy.owner_of(each.path)), places[0])
    policy = repo.policy
    restriction = policy.read_restriction(path)
    free = PathExplanation(
        path=file_or_folder(policy.display_path(path)) or ".",
        summary="free",
        specs=tuple(policy.bound_names([path], DocumentKind.SPEC)),
        rules=tuple(policy.bound_names([path], DocumentKind.RULE)),
        readers=restriction.allowed_readers if restriction else None,
    )
    owner = policy.owner_of(path)
    if owner is None:
        return free
    summary = owner.summary + _FOR_OTHERS[owner.others]
    where = owner.location
    return free._replace(summary=summary, owners=list(owner.roles), line=where.line, map=where.file, why=owner.why)
