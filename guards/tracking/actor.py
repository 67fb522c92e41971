"""Works out who is running git or `guards`: a person, or an agent and its role."""

from __future__ import annotations

from guards.core import roles
from guards.core.policy import Policy
from guards.shell.effects import UNKNOWN
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree
from guards.tracking.attribution import call_ends
from guards.tracking.calls import Call, CallState
from guards.tracking.tracker import Tracker


def is_agent(invocation: Invocation) -> bool:
    """Whether the caller has a host's marker variables, and nothing shows that it is a person."""
    return bool(_markers(invocation)) and bool(_evidence_of_agent(invocation))


def _evidence_of_agent(invocation: Invocation) -> str:
    from guards.tracking.people import evidence  # with psutil, which a tool call's hook does not need

    return evidence.evidence_of_agent(invocation)


def _markers(invocation: Invocation) -> list[str]:
    return [name for name in roles.MARKERS if invocation.environ.get(name)]


def why_an_agent(invocation: Invocation) -> str:
    """Explain why the caller counts as an agent, and what a person can do. Returns "" for a person."""
    if is_person(invocation):
        return ""
    if not is_agent(invocation):
        return f"You count as an agent because {roles.ROLE_VARIABLE} is set. A person unsets it."
    markers = _markers(invocation)
    reason = f"You count as an agent because {markers[0]} is set and {_evidence_of_agent(invocation)}."
    if markers[0].startswith("CLAUDE"):
        return f"{reason} A person runs this in a terminal of their own, or after `!` in Claude Code."
    return f"{reason} A person runs this in a terminal that no agent's host has started."


def declared_role(invocation: Invocation) -> str:
    """Return the role that a bot gives itself in GUARDS_ROLE, or ""."""
    name = invocation.environ.get(roles.ROLE_VARIABLE, "").strip()
    return "" if name == roles.HUMAN else name


def is_person(invocation: Invocation) -> bool:
    return not is_agent(invocation) and not declared_role(invocation)


def current(tree: WorkTree, policy: Policy, commits: bool = False) -> tuple[str, ...]:
    """Return the roles that the caller could have. A check must allow all of them."""
    invocation = tree.invocation
    if is_person(invocation):
        return (roles.HUMAN,)
    if not is_agent(invocation):
        return (policy.role_of(declared_role(invocation)),)
    found = running_calls(Tracker(tree)) or _calls_elsewhere(tree)
    if commits:
        found = [call for call in found if call.commits] or found
    return tuple(dict.fromkeys(call.role for call in found)) or (roles.MAIN,)


def running_calls(tracker: Tracker) -> list[Call]:
    """Return the open calls of this session that could have started this process."""
    if not is_agent(tracker.tree.invocation):
        return []
    call_ends.mark_dead_calls(tracker)
    found = _session_calls(tracker)
    foreground = [call for call in found if call.state is CallState.RUNNING]
    return _possible_parents(foreground) or _possible_parents(found)


def _possible_parents(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.invokes_git] or [call for call in calls if call.opaque]


def _session_calls(tracker: Tracker) -> list[Call]:
    environ = tracker.tree.invocation.environ
    if exact := tracker.calls.get(f"{environ.get('CODEX_SESSION_ID')}/{environ.get('CODEX_TOOL_CALL_ID')}"):
        return [exact]
    sessions = {environ[name] for name in roles.SESSION_VARIABLES if environ.get(name)}
    alive = [call for call in tracker.unbounded_calls() if not call.is_over]
    ours = [call for call in alive if call.session in sessions]
    if ours or "CLAUDE_CODE_SESSION_ID" in environ:
        return ours
    return alive  # Copilot gives a subagent's shell an id that its hooks never see, and Gemini gives none


def _calls_elsewhere(here: WorkTree) -> list[Call]:
    """Return the calls in other repositories that could have started this process, as a script can `cd`."""
    from guards.tracking.people import evidence  # with psutil

    others = [tree for tree in evidence.nearby_trees(here.invocation) if tree.root != here.root]
    return [call for tree in others for call in running_calls(Tracker(tree)) if call.opaque]


def can_approve(tree: WorkTree) -> bool:
    """Whether the caller is a person, or is the exact command that a person approved at the prompt."""
    invocation = tree.invocation
    if not is_agent(invocation):
        return is_person(invocation)
    asked = [words for call in running_calls(Tracker(tree)) if call.is_asked for words in call.grants]
    return any(_is_same_command(words, list(invocation.arguments)) for words in asked)


def _is_same_command(shown: list[str], running: list[str]) -> bool:
    # The person who was shown a word that we could not work out has approved whatever it stands for.
    if any(UNKNOWN in word for word in shown):
        return shown[:1] == running[:1]
    return shown == running
