"""`install` and `uninstall` for one clone."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.core.text import join_limited
from guards.hosts import jsonc, wirings
from guards.hosts.launch import NO_SOURCE, Launch, is_shared
from guards.hosts.wiring import Entries, OwnFile, Wiring
from guards.install import json_edit, runners, source, upkeep
from guards.install.changes import Changes
from guards.system import worktree
from guards.system.hook_scripts import SHIM_MARK
from guards.tracking import actor
from guards.tracking import ledger as ledgers
from guards.tracking.policy_lookup import PolicyCache
from guards.tracking.scan import scan

_MCP = ".mcp.json"


class Outcome(NamedTuple):
    changed: list[str]  # files, from the root
    notes: list[str]  # for the person


def hosts_in_use(tree: worktree.WorkTree) -> list[str]:
    return [name for name in wirings.NAMES if wirings.named(name).is_used(Path(tree.root))] or ["claude"]


def install(
    tree: worktree.WorkTree, names: list[str], shared: bool = False, mcp: bool = False, address: str | None = None
) -> Outcome:
    changes = Changes(tree)
    launch = Launch(shared, source.chosen(changes.root, address))
    if shared and launch.source == NO_SOURCE:
        changes.notes.append("To give teammates a whole install line, add --source with the address of Guards.")
    for name in names:
        _add_host(changes, wirings.named(name), launch)
    if mcp:
        _add_server(changes, shared)
    runners.install(changes, launch)
    changed = changes.apply(remembers=True)
    hooks = upkeep.wire(tree)
    _take_baseline(tree)
    return Outcome([*changed, *map(changes.shown, hooks.changed)], [*changes.notes, *hooks.notes])


def _add_host(changes: Changes, wiring: Wiring, launch: Launch) -> None:
    """Where a host has one file for both kinds of install, the team's shared entries stay."""
    if len(wiring.paths()) == 1 and any(map(is_shared, wiring.registered(changes.root))):
        launch = Launch(True, launch.source)
    for part in wiring.parts(launch):
        changes.edit(changes.root / part.path, partial(_with, part))
        _set_tracking(changes, part.path, launch.shared)
    if wiring.trust_step:
        changes.notes.append(wiring.trust_step)


def _set_tracking(changes: Changes, name: str, shared: bool) -> None:
    if shared:
        changes.let_into_git(name)
    else:
        changes.keep_out_of_git(name)


def _with(part: Entries | OwnFile, text: str) -> str:
    if isinstance(part, Entries):
        return json_edit.wired(text, part)
    if text and SHIM_MARK not in text:
        raise GuardsError("it is somebody else's file")
    return part.text


def _add_server(changes: Changes, shared: bool) -> None:
    program, *words = ["guards"] if shared else [sys.executable, "-P", "-m", "guards"]
    server: dict[str, object] = {"command": program, "args": [*words, "mcp"]}
    changes.edit(changes.root / _MCP, partial(_with_server, server))
    _set_tracking(changes, _MCP, shared)


def _with_server(server: dict[str, object], text: str) -> str:
    if not text.strip():
        text = "{}\n"
    if jsonc.parse(text).value.get("mcpServers", {}).get("guards") == server:
        return text
    return json_edit.put(_without_server(text), ["mcpServers", "guards"], server)


def _without_server(text: str) -> str:
    if "guards" not in text:
        return text
    root = jsonc.parse(text)
    if (servers := root.get("mcpServers")) and (ours := servers.get("guards")):
        return json_edit.without(text, [root, servers, ours])
    return text


def _take_baseline(tree: worktree.WorkTree) -> None:
    """So that the first tool call need not read every owned file."""
    maps = PolicyCache(tree.invocation)
    guarded = maps.quietly_governing(tree.root)
    maps.keep()
    if guarded:
        with ledgers.changing(tree) as ledger:
            scan(ledger, guarded.policy, claims=not actor.is_agent(tree.invocation) or not tree.head())


def uninstall(tree: worktree.WorkTree, only_git: bool = False, shared: bool = False) -> Outcome:
    """Entries that are committed are the team's, and go only if `shared`."""
    changes = Changes(tree, spares_committed=not shared)
    if not only_git:
        for part in _all_parts():
            changes.take_back(changes.root / part.path, partial(_without, part))
            changes.let_into_git(part.path)
    changes.take_back(changes.root / _MCP, _without_server)
    changes.let_into_git(_MCP)
    runners.uninstall(changes)
    changed = changes.apply(remembers=False)
    hooks = upkeep.unwire(tree)
    if changes.spared:
        changes.notes.append(
            f"Guards stays in {join_limited(changes.spared)}: that is committed, and the team relies on it. "
            "`guards uninstall --shared` takes it out there too."
        )
    return Outcome([*changed, *map(changes.shown, hooks.changed)], [*changes.notes, *hooks.notes])


def _all_parts() -> list[Entries | OwnFile]:
    by_path: dict[str, Entries | OwnFile] = {}
    for name in wirings.NAMES:
        for shared in (False, True):
            by_path |= {part.path: part for part in wirings.named(name).parts(Launch(shared))}
    return list(by_path.values())


def _without(part: Entries | OwnFile, text: str) -> str:
    if isinstance(part, OwnFile):
        return "" if SHIM_MARK in text else text
    if "guards" not in text:
        return text
    new = json_edit.unwired(text)
    has_comments = "/" in new
    is_emptied = new != text and jsonc.parse(new).value in ({}, part.defaults) and not has_comments
    return "" if is_emptied else new
