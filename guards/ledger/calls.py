"""The tool calls that are open."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from guards.ledger.book import Call, Ledger

FOREGROUND = "foreground"
BACKGROUND = "background"
LAPSED = "lapsed"  # its context has gone on without an after-event
DEAD = "dead"  # the next scan is its last

GATE = "the commit gate"  # stands for the closing call in a scan that git has paused for

_LONGEST_WITHOUT_A_HOST = 30 * 60
_MOST_OPEN = 200


def new(session: str, context: str, role: str, **facts: Any) -> Call:
    """Further facts, each false or empty by default:

    pid: the host's process.    what: the tool or command, for people.
    paths: keys of the paths that it names.    approved: those that it writes under a yes, a `warn` or a `via`.
    asked: it runs only if the person says yes.    free: it may write paths that it does not name.
    opaque: the programs in it whose writes are not known.    runs: it starts git or guards.
    commits, moves: what it does with git.    detaches: something in it outlives the call.
    confined: its role is, so every file is watched.    grants: the words of each `guards allow`, `pause` or `push`.
    unscanned: it has left the foreground with no after-event, and no scan has looked since.
    blind: the ledger was lost while it ran.    ahead: the folders that it makes and then works in.
    index: the staged entries of dirty paths when it began.    gated: the paths that the commit gate has seen in it.
    """
    kept = {name: value for name, value in facts.items() if value}
    return {"session": session, "context": context, "role": role, "time": time.time(), "state": FOREGROUND, **kept}


def mark_dead(ledger: Ledger) -> None:
    now = time.time()
    for place, call in enumerate(reversed(ledger.calls.values())):
        if call.get("pid"):
            from guards.system.processes import is_alive

            gone = not is_alive(call["pid"])
        else:
            gone = now - call["time"] > _LONGEST_WITHOUT_A_HOST * (48 if call["state"] == BACKGROUND else 1)
        if gone or place >= _MOST_OPEN:
            call["state"] = DEAD


def end_unseen(call: Call, state: str) -> None:
    """The call is over, and its after-hook has not run."""
    if call["state"] == FOREGROUND:
        call["unscanned"] = True
    call["state"] = state


def drop_dead(ledger: Ledger) -> None:
    """After a scan, which has seen whatever they wrote."""
    for call in ledger.calls.values():
        call.pop("unscanned", None)
    for name in [name for name, call in ledger.calls.items() if call["state"] == DEAD]:
        del ledger.calls[name]


def in_front(ledger: Ledger, closing: str) -> dict[str, Call]:
    return {name: call for name, call in ledger.calls.items() if call["state"] == FOREGROUND or name == closing}
