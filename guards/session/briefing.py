"""Writes the lines that tell an agent, when it starts, what its role may not change and whom to ask."""

from __future__ import annotations

from guards.core.entries import Owner, Severity
from guards.core.errors import BrokenMapError
from guards.core.policy import Policy
from guards.core.text import escape_controls, join_limited
from guards.session.session import Session

_MAX_ENTRIES = 12
_MAX_LINE_LENGTH = 250


def text(session: Session) -> str:
    repo = session.home_repo and (session.current_repo or session.home_repo)
    if not repo:
        return _broken_map_notice(session)
    role = session.role_in(repo)
    lines = [f"Guards is on in this repository (guards.yaml). Your role is {role}.", *_restrictions(repo.policy, role)]
    lines += ["`guards explain PATH` says who owns a path.", repo.notice, *repo.policy.document_errors[:3]]
    return "\n".join(escape_controls(line)[:_MAX_LINE_LENGTH] for line in lines if line)


def _broken_map_notice(session: Session) -> str:
    try:
        session.policies.repo_at(session.cwd)
    except BrokenMapError as error:
        return escape_controls(f"Guards refuses every write here until a person fixes it: {error}", keep="\n")[:3000]
    return ""


def _restrictions(policy: Policy, role: str) -> list[str]:
    forbidden = [owner for owner in policy.owners if role not in owner.roles]
    lines = [f"- {join_limited(owner.paths.written, 6)}: {_how_to_change(owner)}" for owner in forbidden[:_MAX_ENTRIES]]
    if len(forbidden) > _MAX_ENTRIES:
        lines.append(f"- {len(forbidden) - _MAX_ENTRIES} more entries in guards.yaml")
    if role not in policy.admins:
        lines.append(f"- guards.yaml, hook settings, agent definitions: ask {_whom_to_ask(policy.admins)}")
    if lines:
        lines.insert(0, "Do not change these, with any tool:")
    if policy.is_confined(role):
        writes = policy.role(role).writes
        lines.append(f"You write only: {join_limited(writes.written) if writes else 'nothing in it'}.")
    return lines


def _how_to_change(owner: Owner) -> str:
    advice = f"only through `{owner.via[0]}`" if owner.via else f"ask {_whom_to_ask(owner.roles)}"
    if owner.others is Severity.ASK:
        advice = "the person is asked first"
    elif owner.others is Severity.WARN:
        advice += "; a warning for now"
    if owner.frees_new_files:
        advice += "; new files are free"
    return advice


def _whom_to_ask(roles: tuple[str, ...]) -> str:
    return " or ".join(roles) or "the person"
