"""A few lines at the start of a context: what its role may not touch, and whom to ask."""

from __future__ import annotations

from guards.core.entries import Owner, Severity
from guards.core.errors import BrokenMapError
from guards.core.policy import Policy
from guards.core.text import escape_controls, join_limited
from guards.session.session import Session

_MOST_ENTRIES = 12
_LONGEST_LINE = 250


def text(session: Session) -> str:
    guarded = session.home_repo and (session.current_repo or session.home_repo)
    if not guarded:
        return _about_a_broken_map(session)
    role = session.role_in(guarded)
    lines = [f"Guards is on in this repository (guards.yaml). Your role is {role}.", *_limits(guarded.policy, role)]
    lines += ["`guards explain PATH` says who owns a path.", guarded.notice, *guarded.policy.unreadable[:3]]
    return "\n".join(escape_controls(line)[:_LONGEST_LINE] for line in lines if line)


def _about_a_broken_map(session: Session) -> str:
    try:
        session.policies.governing(session.cwd)
    except BrokenMapError as error:
        return escape_controls(f"Guards refuses every write here until a person mends it: {error}", keep="\n")[:3000]
    return ""


def _limits(policy: Policy, role: str) -> list[str]:
    barred = [owner for owner in policy.owners if role not in owner.roles]
    lines = [f"- {join_limited(owner.paths.written, 6)}: {_way(owner)}" for owner in barred[:_MOST_ENTRIES]]
    if len(barred) > _MOST_ENTRIES:
        lines.append(f"- {len(barred) - _MOST_ENTRIES} more entries in guards.yaml")
    if role not in policy.admins:
        lines.append(f"- guards.yaml, hook settings, agent definitions: ask {_whom(policy.admins)}")
    if lines:
        lines.insert(0, "Do not change these, with any tool:")
    if policy.is_confined(role):
        writes = policy.role(role).writes
        lines.append(f"You write only: {join_limited(writes.written) if writes else 'nothing in it'}.")
    return lines


def _way(owner: Owner) -> str:
    way = f"only through `{owner.via[0]}`" if owner.via else f"ask {_whom(owner.roles)}"
    if owner.others is Severity.ASK:
        way = "the person is asked first"
    elif owner.others is Severity.WARN:
        way += "; a warning for now"
    if owner.frees_new_files:
        way += "; new files are free"
    return way


def _whom(roles: tuple[str, ...]) -> str:
    return " or ".join(roles) or "the person"
