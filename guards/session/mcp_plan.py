"""An MCP tool's path argument may name a directory, which a file tool's never does."""

from __future__ import annotations

import os

from guards.session import targets
from guards.session.event import Edit
from guards.session.plan import Plan


def add_edits(plan: Plan, edits: list[Edit]) -> None:
    event = plan.session.event
    for edit in edits:
        path = targets.native(edit.path, event.cwd, event.project)
        if not os.path.isdir(path) or os.path.islink(path):
            plan.add_edit(edit)
        elif edit.deletes:
            from guards.session.shell_plan import add_write
            from guards.shell.effects import DELETE, Write

            add_write(plan, Write(path, DELETE, event.tool, tree=path))
