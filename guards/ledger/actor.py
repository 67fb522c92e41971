"""Who is running git or `guards`."""

from __future__ import annotations

import os
import sys

from guards.core import roles
from guards.ledger import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.core.policy import Policy
    from guards.ledger.book import Call, Ledger


def is_agent() -> bool:
    return any(os.environ.get(name) for name in roles.MARKERS)


def declared_role() -> str:
    """The name that a bot gives itself, or "" for a person."""
    name = os.environ.get(roles.ROLE_VARIABLE, "").strip()
    return "" if name == roles.HUMAN else name


def is_person() -> bool:
    return not is_agent() and not declared_role()


def running_calls(ledger: Ledger) -> list[Call]:
    """The open calls of this session that could have started this process, narrowed as far as is safe."""
    if not is_agent():
        return []
    calls.mark_dead(ledger)
    sessions = {os.environ[name] for name in roles.SESSION_VARIABLES if os.environ.get(name)}
    exact = ledger.calls.get(f"{os.environ.get('CODEX_SESSION_ID')}/{os.environ.get('CODEX_TOOL_CALL_ID')}")
    found = [call for call in ledger.calls.values() if call.get("free") and call["state"] != calls.DEAD]
    # Copilot gives a subagent's shell an id that its hooks never see, and Gemini gives none.
    ours = [call for call in found if call["session"] in sessions]
    found = [exact] if exact else ours if ours or "CLAUDE_CODE_SESSION_ID" in os.environ else found
    for is_likely in (lambda call: call["state"] == calls.FOREGROUND, lambda call: True):
        for fact in ("runs", "opaque"):
            if narrowed := [call for call in found if call.get(fact) and is_likely(call)]:
                return narrowed
    return []


def current(ledger: Ledger, policy: Policy, commits: bool = False) -> list[str]:
    """The roles that could be acting. All of them must be allowed."""
    if not is_agent():
        return [roles.HUMAN if is_person() else policy.role_of(declared_role())]
    found = running_calls(ledger) or _calls_elsewhere(ledger)
    found = [call for call in found if commits and call.get("commits")] or found
    return list(dict.fromkeys(call["role"] for call in found)) or [roles.MAIN]


def _calls_elsewhere(ledger: Ledger) -> list[Call]:
    """A script that goes to another repository has its call open where the host, or its shell, stands."""
    from guards.ledger.book import Ledger
    from guards.system import processes, worktree

    trees = {tree.root: tree for folder in processes.folders_of_ancestors() if (tree := worktree.find(folder))}
    found = [call for root, tree in trees.items() if root != ledger.tree.root for call in running_calls(Ledger(tree))]
    return [call for call in found if call.get("opaque")]


def may_say_yes(ledger: Ledger) -> bool:
    """A person, or the very command line that the person was asked about."""
    if not is_agent():
        return is_person()
    asked = [words for call in running_calls(ledger) if call.get("asked") for words in call.get("grants", ())]
    # The person was shown a word that we could not work out, and has said yes to whatever it stands for.
    return any(words == sys.argv[1:] or ("\0" in "".join(words) and words[:1] == sys.argv[1:2]) for words in asked)
