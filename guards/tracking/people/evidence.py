"""Decides whether a caller with an agent's marker variables is a person."""

from __future__ import annotations

import os
from contextlib import suppress

from guards.core.errors import GuardsError
from guards.core.text import escape_controls
from guards.system import ancestry, worktree
from guards.system.invocation import Invocation
from guards.system.worktree import WorkTree
from guards.tracking.attribution import call_ends
from guards.tracking.calls import Call, CallState
from guards.tracking.people import shell_mode, terminals
from guards.tracking.tracker import Tracker

_MAX_SUMMARY_LENGTH = 60
# One command asks many times, and must get one answer although calls open and close meanwhile.
_last_result: list[tuple[Invocation, str]] = []


def evidence_of_agent(invocation: Invocation) -> str:
    """Return a clause that says why the caller counts as an agent, or "" if it is a person."""
    if not _last_result or _last_result[0][0] is not invocation:
        objection = "Guards cannot read which calls are open"
        with suppress(OSError, GuardsError):
            objection = _find_evidence(invocation)
        _last_result[:] = [(invocation, objection)]
    return _last_result[0][1]


def _find_evidence(invocation: Invocation) -> str:
    trees = nearby_trees(invocation)
    calls = [call for tree in trees for call in _open_calls(tree)]
    if terminals.has_only_inherited_markers(invocation.environ):
        if not terminals.is_interactive(invocation):
            return "this command has no terminal"
        typing = terminals.call_that_types(invocation, calls)
        if typing is None or terminals.was_typed_in_tmux(invocation):
            return ""
        return _describe_open_call(typing)
    if terminals.was_typed_in_tmux(invocation):
        return ""
    if shell_mode.was_typed(invocation, trees, calls):
        return ""
    session = invocation.environ.get("CLAUDE_CODE_SESSION_ID")
    in_front = [call for call in calls if call.session == session and call.state is CallState.RUNNING]
    return _describe_open_call(in_front[-1]) if in_front else "nothing shows that a person typed this command"


def _describe_open_call(call: Call) -> str:
    return f"an agent's call is running ({escape_controls(call.summary[:_MAX_SUMMARY_LENGTH])})"


def nearby_trees(invocation: Invocation) -> list[WorkTree]:
    """Return the work trees of the caller and its ancestors. A command may have left the one where its call is open."""
    earlier = ancestry.working_directories(invocation.pid)
    if not earlier:  # without /proc, only a shell's variables tell where it has been
        earlier = [invocation.environ.get("OLDPWD", ""), invocation.environ.get("PWD", "")]
    folders = dict.fromkeys([invocation.cwd, *filter(os.path.isabs, earlier)])
    roots = dict.fromkeys(filter(None, map(worktree.root_of, folders)))
    return [tree for root in roots if (tree := worktree.at(root, invocation))]


def _open_calls(tree: WorkTree) -> list[Call]:
    tracker = Tracker(tree)
    call_ends.mark_dead_calls(tracker)
    return [call for call in tracker.calls.values() if not call.is_over and not call_ends.end_by_transcript(call)]
