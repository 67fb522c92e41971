"""Works out what a tool call is about to do."""

from __future__ import annotations

import os

from guards.core import roles
from guards.core.actions import Delegation
from guards.session import planned_writes, read_plan
from guards.session.event import ANY_AGENT, FileEdit, ToolCall
from guards.session.plan import CallPlan
from guards.session.session import Session
from guards.session.shell_plan import add_command
from guards.shell.effects import Write, WriteKind


def plan_call(session: Session, call: ToolCall, role: str = "") -> CallPlan:
    """Return what the call would read, write and start in each repository. `role` replaces the session's own."""
    plan = CallPlan(session, call, role)
    if session.current_repo:
        plan.part_for(session.current_repo).may_write_anywhere = call.is_opaque
    for path in call.reads:
        plan.add_read(session.absolute_path(path))
    for edit in call.edits:
        _add_edit(plan, edit)
    if call.command:
        add_command(plan)
    read_plan.add_restricted_reads(plan)
    _add_delegations(plan)
    return plan


def _add_delegations(plan: CallPlan) -> None:
    session = plan.session
    repo = session.current_repo or session.home_repo
    if (subagent := plan.call.subagent) and subagent.type != ANY_AGENT:
        plan.add_action(repo, lambda caller: Delegation(caller, subagent.type))
    # The start of an agent by a workflow or a skill cannot be refused, so each of its own calls is.
    if repo and session.agent_type not in roles.HELPERS:
        for starter in session.indirect_starters:
            plan.part_for(repo).actions.append(Delegation(repo.policy.role_of(starter), session.agent))


def _add_edit(plan: CallPlan, edit: FileEdit) -> None:
    """Add an edit. An MCP tool's path may name a folder, which a file tool's never does."""
    path = plan.session.absolute_path(edit.path)
    if not plan.call.is_opaque or not os.path.isdir(path) or os.path.islink(path):
        plan.add_edit(edit)
    elif edit.deletes:
        planned_writes.add(plan, Write(path, WriteKind.DELETE, plan.call.tool, tree=path))
