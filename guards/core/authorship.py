"""Whose work a commit is, where its trailers leave that to the map."""

from __future__ import annotations

import re
from collections.abc import Sequence

from guards.core import roles, wildcards
from guards.core.actions import Change
from guards.core.policy import Policy
from guards.core.rules import ownership
from guards.core.trailers import Provenance

# `git merge --squash` quotes each commit with its author, and indents its message.
_CO_AUTHOR = r"(?im)^(?:(?:    )?co-authored-by|commit [0-9a-f]{40,}\nauthor):([^<\n]*)(?:<([^>\n]*)>)?"


def co_authors(message: str) -> list[str]:
    """Return the names and addresses in the message's `Co-authored-by` trailers, and of a squash's authors."""
    return [text.strip() for person in re.findall(_CO_AUTHOR, message) for text in person if text.strip()]


def role_of_authors(policy: Policy, identities: Sequence[str]) -> str:
    """Return the role whose `authors` match the earliest of the names and addresses, or ""."""
    for identity in identities:
        for name, role in policy.roles.items():
            if any(_matches(pattern, identity) for pattern in role.authors):
                return name
    return ""


def _matches(pattern: str, identity: str) -> bool:
    """Whether a name or address matches. Only `*` and `?` are wildcards: GitHub's apps are named like `claude[bot]`."""
    literal = pattern.replace("\\", "\\\\").replace("[", "\\[")
    return wildcards.wildcard_match(literal.casefold(), identity.casefold())


def writers(policy: Policy, provenance: Provenance, path: str) -> list[str]:
    """Return who wrote a path in a commit.

    A squash does not say which of its commits changed the path, so it goes to the agent with the best right to it.
    It goes to a person only where a trailer says so: otherwise any commit by a person would excuse all the others.
    """
    if not provenance.parts:
        return provenance.writers(path)
    named = provenance.changed_by.get(path, [])
    if not _owns(policy, named, path):
        return named
    possible = [part.writers(path) for part in provenance.parts if part.role != roles.HUMAN or part.named_writers(path)]
    if named:
        possible.insert(0, named)
    return most_permitted(policy, possible or [[provenance.role]], path)


def most_permitted(policy: Policy, possible: list[list[str]], path: str) -> list[str]:
    """Return the group of writers that the map is least strict with for the path. Among equals, the first wins."""
    return max(possible, key=lambda each: _permission_rank(policy, each, path))


def _owns(policy: Policy, names: list[str], path: str) -> bool:
    change = Change(path, tuple(names))
    return not any(ownership.find_violation(policy, name, change) for name in change.agents)


def _permission_rank(policy: Policy, names: list[str], path: str) -> tuple[bool, bool, bool]:
    """Return whether `owners`, `forbid` and `tests` each allow these writers any change."""
    agents = set(names) - {roles.HUMAN, roles.APPROVED}
    may_add = not agents or not policy.forbidden_in(path)
    may_weaken = not agents or not policy.is_test(path)
    if policy.tests and agents <= set(policy.tests.may_weaken or ()):
        may_weaken = True
    return _owns(policy, names, path), may_add, may_weaken
