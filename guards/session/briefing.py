"""A few lines at the start of a context: what its role may not touch, and whom to ask."""

from __future__ import annotations

from guards.core.errors import BrokenMapError
from guards.core.policy import Policy
from guards.core.text import listed, plain
from guards.ledger import in_force
from guards.session.session import Session

_MOST_ENTRIES = 12


def text(session: Session) -> str:
    guarded = session.here or session.home
    if guarded is None:
        try:
            in_force.governing(session.cwd)
        except BrokenMapError as error:
            return plain(f"Guards refuses every write here until a person mends it: {error}", keep="\n")[:3000]
        return ""
    role = session.role_in(guarded)
    lines = [f"Guards is on in this repository (guards.yaml). Your role is {role}.", *_limits(guarded.policy, role)]
    lines += ["`guards explain PATH` says who owns a path.", guarded.notice, *guarded.policy.data["unreadable"][:3]]
    return "\n".join(plain(line)[:250] for line in lines if line)


def _limits(policy: Policy, role: str) -> list[str]:
    barred = [entry for entry in policy.settings["owners"] if role not in entry["roles"]]
    lines = ["Do not change these, with any tool:"] if barred or role not in policy.admins else []
    for entry in barred[:_MOST_ENTRIES]:
        way = f"ask {' or '.join(entry['roles']) or 'the person'}"
        way = f"only through `{entry['via'][0]}`" if entry.get("via") else way
        way = {"ask": "the person is asked first", "warn": f"{way}; a warning for now"}.get(entry.get("others"), way)
        lines.append(
            f"- {listed(entry['paths'], 6)}: {way}" + "; new files are free" * (entry.get("new_files") == "free")
        )
    if len(barred) > _MOST_ENTRIES:
        lines.append(f"- {len(barred) - _MOST_ENTRIES} more entries in guards.yaml")
    if role not in policy.admins:
        lines.append(
            f"- guards.yaml, hook settings, agent definitions: ask {' or '.join(policy.admins) or 'the person'}"
        )
    if policy.is_confined(role):
        lines.append(f"You write only: {listed(policy.role_entry(role).get('writes', [])) or 'nothing in it'}.")
    return lines
