"""Finds the documents that no agent will ever be shown."""

from __future__ import annotations

from collections.abc import Iterator

from guards.core.entries import DocumentKind
from guards.core.patterns import Patterns
from guards.core.policy import Policy
from guards.core.text import join_limited
from guards.policy import rule_hosts
from guards.policy.documents import DocumentData
from guards.policy.problems import WARNING, Problem
from guards.policy.unbound import UnboundReason


def binding_nothing(policy: Policy, documents: list[DocumentData], keys: list[str]) -> Iterator[Problem]:
    for document in documents:
        kind = DocumentKind(document["kind"])
        is_named = any(document["name"] in binding.names(kind) for binding in policy.bindings)
        if is_named or document["file"].startswith("../"):
            continue
        if reason := _reason(policy, document, keys):
            message = f"this {kind} binds nothing: {reason.cause}"
            yield Problem(WARNING, document["file"], reason.line, message, reason.remedy)


def _reason(policy: Policy, document: DocumentData, keys: list[str]) -> UnboundReason | None:
    """Return why a document binds nothing. Only a host's rule must match a file: a rule pack may wait for one."""
    if document["unbound"]:
        return UnboundReason(*document["unbound"])
    is_a_hosts = document["project"] is not None and document["kind"] == DocumentKind.RULE
    patterns = Patterns(document["paths"], policy.ignores_case)
    if is_a_hosts and patterns and not any(map(patterns.matches_key, keys)):
        remedy = "Correct it, unless files will come. `**/` at the start means any depth."
        return UnboundReason(1, f"as its host reads it, no file matches {join_limited(patterns.written, 4)}", remedy)
    return None


def unlisted_folders(policy: Policy, paths: list[str]) -> Iterator[Problem]:
    """Report other packages' rule folders of a host whose rules the map already uses."""
    homes = [rule_hosts.locate(each.file) for each in policy.documents]
    used = {home for home in homes if home}
    hosts = {home.host for home in used}
    for path in paths:
        home = rule_hosts.locate(path)
        if home and home.host in hosts and home not in used and _is_a_rule_file(path):
            used.add(home)
            remedy = f"Add `{home.folder}` to `documents.rules`."
            yield Problem(WARNING, path, 1, "this rule binds nothing: the map does not name its folder", remedy)


def _is_a_rule_file(path: str) -> bool:
    is_a_sample = not {"fixtures", "testdata", "vendor"}.isdisjoint(path.split("/"))
    return path.endswith((".md", ".mdc")) and not path.endswith("README.md") and not is_a_sample
