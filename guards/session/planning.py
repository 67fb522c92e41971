"""Turns a before-event into a plan."""

from __future__ import annotations

import os

from guards.core.actions import Delegation
from guards.session import planned_writes
from guards.session.event import Edit, ToolKind
from guards.session.plan import Plan
from guards.session.session import Session
from guards.session.shell_plan import add_command
from guards.shell.effects import Write, WriteKind


def plan_of(session: Session, role: str = "") -> Plan:
    event = session.event
    plan = Plan(session, role)
    if session.here:
        plan.part(session.here).is_free = event.tool_kind is ToolKind.MCP
    for path in event.reads:
        plan.add_read(session.native(path))
    for edit in event.edits:
        _add_edit(plan, edit)
    if event.command:
        add_command(plan)
    if event.tool_kind is ToolKind.DELEGATE:
        plan.add_act(session.here or session.home, lambda caller: Delegation(caller, event.delegate))
    return plan


def _add_edit(plan: Plan, edit: Edit) -> None:
    """An MCP tool's path argument may name a folder, which a file tool's never does."""
    event = plan.session.event
    path = plan.session.native(edit.path)
    if event.tool_kind is not ToolKind.MCP or not os.path.isdir(path) or os.path.islink(path):
        plan.add_edit(edit)
    elif edit.deletes:
        planned_writes.add(plan, Write(path, WriteKind.DELETE, event.tool, tree=path))
