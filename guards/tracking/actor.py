"""Who is running git or `guards`."""

from __future__ import annotations

from guards.core import roles
from guards.core.policy import Policy
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree
from guards.tracking.attribution import call_ends
from guards.tracking.calls import Call, CallState
from guards.tracking.tracker import Tracker

_UNKNOWN_WORD = "\0"


def is_agent(invocation: Invocation) -> bool:
    """Whoever carries a host's markers is one, unless there is evidence of a person."""
    return bool(_markers(invocation)) and bool(_against_a_person(invocation))


def _against_a_person(invocation: Invocation) -> str:
    from guards.tracking.people import evidence  # with psutil, which a tool call's hook does without

    return evidence.against_a_person(invocation)


def _markers(invocation: Invocation) -> list[str]:
    return [name for name in roles.MARKERS if invocation.environ.get(name)]


def why_an_agent(invocation: Invocation) -> str:
    """For a refusal: why the caller does not count as a person, and what a person can do. "" for a person."""
    if is_person(invocation):
        return ""
    if not is_agent(invocation):
        return f"You count as an agent because {roles.ROLE_VARIABLE} is set. A person unsets it."
    markers = _markers(invocation)
    reason = f"You count as an agent because {markers[0]} is set and {_against_a_person(invocation)}."
    if markers[0].startswith("CLAUDE"):
        return f"{reason} A person runs this in a terminal of their own, or after `!` in Claude Code."
    return f"{reason} A person runs this in a terminal that no agent's host has started."


def declared_role(invocation: Invocation) -> str:
    """The name that a bot gives itself, or "" for a person."""
    name = invocation.environ.get(roles.ROLE_VARIABLE, "").strip()
    return "" if name == roles.HUMAN else name


def is_person(invocation: Invocation) -> bool:
    return not is_agent(invocation) and not declared_role(invocation)


def current(tree: WorkTree, policy: Policy, commits: bool = False) -> tuple[str, ...]:
    """The roles that could be acting. All of them must be allowed."""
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
    """The open calls of this session that could have started this process, narrowed as far as is safe."""
    if not is_agent(tracker.tree.invocation):
        return []
    call_ends.mark_dead_calls(tracker)
    found = _of_this_session(tracker)
    in_front = [call for call in found if call.state is CallState.RUNNING]
    return _able_to_start_us(in_front) or _able_to_start_us(found)


def _able_to_start_us(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.invokes_git] or [call for call in calls if call.opaque]


def _of_this_session(tracker: Tracker) -> list[Call]:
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
    """A script that goes to another repository has its call open where the host, or its shell, stands."""
    from guards.tracking.people import evidence  # with psutil

    others = [tree for tree in evidence.trees_round(here.invocation) if tree.root != here.root]
    return [call for tree in others for call in running_calls(Tracker(tree)) if call.opaque]


def can_approve(tree: WorkTree) -> bool:
    """A person, or the very command line that the person was asked about."""
    invocation = tree.invocation
    if not is_agent(invocation):
        return is_person(invocation)
    asked = [words for call in running_calls(Tracker(tree)) if call.is_asked for words in call.grants]
    return any(_is_the_same_command(words, list(invocation.arguments)) for words in asked)


def _is_the_same_command(shown: list[str], running: list[str]) -> bool:
    # The person who was shown a word that we could not work out has said yes to whatever it stands for.
    if any(_UNKNOWN_WORD in word for word in shown):
        return shown[:1] == running[:1]
    return shown == running
