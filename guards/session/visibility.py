"""Applies `readers` to the output of Guards' own commands, when an agent runs them."""

from __future__ import annotations

import os
from collections.abc import Callable

from guards.core.entries import Document
from guards.session import hidden_files
from guards.system import worktree
from guards.system.invocation import Invocation
from guards.tracking import actor
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache

IsHidden = Callable[[str], bool]


def nothing_hidden(path: str) -> bool:
    return False


def hidden_from_caller(repo: GuardedRepo | None) -> IsHidden:
    """Return a test for the paths whose content the caller may not see. A command cannot ask, so `ask` hides too."""
    if repo is None or not repo.policy.read_restrictions:
        return nothing_hidden
    callers = actor.current(repo.tree, repo.policy)
    return lambda path: any(hidden_files.is_withheld(repo, path, role) for role in callers)


def hidden_in(directory: str, invocation: Invocation) -> IsHidden:
    """Like `hidden_from_caller`, for commands that also work without a map."""
    tree = worktree.find(directory, invocation)
    return hidden_from_caller(PolicyCache(invocation).of_tree(tree) if tree else None)


def hidden_documents(repo: GuardedRepo) -> set[str]:
    """Return the files of the specs and rule packs that the caller may not see."""
    is_hidden = hidden_from_caller(repo)
    return {each.file for each in repo.policy.documents if any(map(is_hidden, document_paths(repo, each)))}


def document_paths(repo: GuardedRepo, document: Document) -> set[str]:
    """Return a document's path in the work tree, and that of the file that it may link to."""
    path = os.path.normpath(f"{repo.map_root}/{document.file}")
    return {os.path.relpath(each, repo.root) for each in (path, os.path.realpath(path))}
