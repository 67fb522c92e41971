"""Adds what a shell command would do to a plan."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from guards.core import roles
from guards.core.actions import Acceptance, Disaster, Evasion, PersonOnlyCommand
from guards.session import planned_writes
from guards.session.event import ToolCall
from guards.session.plan import CallPlan, RepoPlan
from guards.session.session import Session
from guards.shell.effects import Command, Effects

COMMANDS_NEEDING_APPROVAL = ("allow", "pause", "push", "approve")
_MAX_READS = 200


def analyse_command(
    session: Session, call: ToolCall, sampled: Collection[str] = (), reads_scripts: bool = False
) -> Effects:
    # The analyser is a third of Guards' code, and a file tool's hook does not need it.
    from guards.shell import analysis

    if call.is_powershell:
        return analysis.analyse_powershell(call.command, session.cwd, session.invocation.environ, sampled)
    return analysis.analyse(call.command, session.cwd, session.invocation.environ, sampled, reads_scripts)


def add_command(plan: CallPlan) -> None:
    effects = plan.effects = plan.effects_with_scripts = analyse_command(plan.session, plan.call)
    if _add_disaster(plan, effects, reads_scripts=False):  # it is refused, and listing its files could take minutes
        return
    if effects.has_unread_script:
        _read_scripts(plan)
    for path in effects.reads[:_MAX_READS]:
        plan.add_read(path)
    for write in effects.writes:
        planned_writes.add(plan, write)
    for part in plan.parts.values():
        _drop_ignored_writes(part)
    if not effects.read_only:
        _mark_unpredictable(plan, effects)
    _add_evasions(plan, effects)
    for command in effects.commands:
        if command.argv[0] == "guards":
            _add_guards_command(plan, command)


def _read_scripts(plan: CallPlan) -> None:
    from guards.shell.syntax import CommandTooLargeError  # a file tool's hook does not need it

    with suppress(CommandTooLargeError):  # the limits are for what an agent types, not for a project's scripts
        plan.effects_with_scripts = analyse_command(plan.session, plan.call, reads_scripts=True)
        _add_disaster(plan, plan.effects_with_scripts, reads_scripts=True)


def _add_disaster(plan: CallPlan, effects: Effects, reads_scripts: bool) -> bool:
    """Add a deletion that no map allows, and return whether there is one."""
    may_delete = effects.tree_removals or (effects.listed_folders and not effects.read_only)
    repo = plan.session.home_repo if may_delete else None
    if repo is None:
        return False
    from guards.shell import disasters  # a file tool's hook does not need it

    analyse_sampled = partial(analyse_command, plan.session, plan.call, reads_scripts=reads_scripts)
    found = disasters.find(effects, analyse_sampled, plan.session.invocation.home, repo.root, repo.tree.common_dir)
    if found:
        plan.add_action(repo, lambda role: Disaster(role, *found))
    return found is not None


def _drop_ignored_writes(part: RepoPlan) -> None:
    """Drop writes to ignored files that the after-check would not watch, as in `rm -r hooks/__pycache__`."""
    scopes = planned_writes.scopes_of(part)
    for scope in scopes[:1] if part.role in roles.READ_ONLY else scopes:
        in_scope = [path for path in part.writes if scope.includes(path) and not _is_behind_symlink(part, path)]
        for path in set(in_scope) - set(scope.unignored(in_scope)):
            del part.writes[path]


def _is_behind_symlink(part: RepoPlan, path: str) -> bool:
    folder = os.path.dirname(f"{part.repo.root}/{path}")
    return os.path.realpath(folder) != folder


def _mark_unpredictable(plan: CallPlan, effects: Effects) -> None:
    session = plan.session
    for part in plan.parts.values():
        part.may_write_anywhere |= bool(part.writes)
    places = list(map(session.policies.repo_at_unless_broken, effects.directories or [session.cwd]))
    if effects.opaque:
        places.append(session.current_repo)
    for repo in filter(None, places):
        plan.part_for(repo).may_write_anywhere = True


def _add_evasions(plan: CallPlan, effects: Effects) -> None:
    session = plan.session
    for evasion in effects.evasions:
        repo = session.policies.repo_at_unless_broken(evasion.cwd) if evasion.cwd else session.current_repo
        if repo is None and evasion.raises_role:
            repo = session.home_repo
        if repo:
            plan.add_action(repo, partial(Evasion, what=evasion.what, raises_role=evasion.raises_role))


def _add_guards_command(plan: CallPlan, command: Command) -> None:
    if len(command.argv) < 2:
        return
    _, verb, *words = command.argv
    cwd = command.cwd or plan.session.cwd
    repo = plan.session.policies.repo_at_unless_broken(cwd)
    if "--help" in words or "-h" in words:
        return
    if verb in COMMANDS_NEEDING_APPROVAL and (repo or verb == "push"):
        plan.add_action(repo, partial(PersonOnlyCommand, argv=tuple(command.argv)))
    elif verb == "accept" and repo:
        for word in words:
            if not word.startswith("-"):
                path = os.path.relpath(os.path.realpath(os.path.join(cwd, word.replace("\0", ""))), repo.root)
                plan.add_action(repo, partial(Acceptance, path=path))
