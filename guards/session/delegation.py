"""One agent starts another: `started_by`, and for whom a host's helper works."""

from __future__ import annotations

from guards.core.policy import place
from guards.core.roles import HELPERS
from guards.ledger import grants, log
from guards.session.session import Session


def begin(session: Session) -> str:
    """The refusal, if there is one."""
    event, guarded = session.event, session.here or session.home
    if guarded is None:
        return ""
    caller, wanted = session.role_in(guarded), guarded.policy.role_of(event.delegate)
    # Claude Code finds an agent whatever the case of its name.
    names = [
        name
        for role, each in guarded.policy.settings.get("roles", {}).items()
        for name in (role, *each.get("agents", ()))
    ]
    wanted = next(
        (guarded.policy.role_of(name) for name in names if _loosely(name) == _loosely(event.delegate)), wanted
    )
    entry = guarded.policy.role_entry(wanted)
    if caller not in entry.get("started_by", [caller]) and not grants.is_paused(guarded.tree):
        log.add(
            guarded.tree,
            "refused",
            caller,
            at="before",
            what=f"start {wanted}",
            place=place(entry),
            line=entry["_line"],
        )
        who = " or ".join(entry["started_by"]) or "a person"
        return (
            f"Guards: {caller} may not start {wanted}: only {who} may ({place(entry)}).\n"
            f"Next: report what you need to {who}. A person can say yes with `guards pause` or `guards allow PATH`."
        )
    if event.delegate in HELPERS:
        agent = session.agent
        with session as memory:
            memory["pending"][event.call_id] = [event.delegate, agent]
    return ""


def _loosely(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def end(session: Session) -> None:
    """The after-event names the agent that was started, which settles any doubt about its caller."""
    event = session.event
    if event.delegate in HELPERS and (session.home or session.memory["pending"]):
        agent = session.agent
        with session as memory:
            if event.child_id:
                memory["agents"][event.child_id] = agent
            memory["pending"].pop(event.call_id, None)
