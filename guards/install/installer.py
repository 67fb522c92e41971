"""`install` and `uninstall` for one clone."""

from __future__ import annotations

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.core.text import join_limited
from guards.hosts import wirings
from guards.hosts.launch import NO_SOURCE, Launch, is_shared
from guards.hosts.wiring import Entries, OwnFile, Wiring
from guards.install import hook_repair, json_edit, runners, source
from guards.install.file_edits import FileEdits
from guards.system import jsonc
from guards.system.hook_scripts import SHIM_MARK
from guards.system.worktree import WorkTree
from guards.tracking import actor
from guards.tracking import tracker as trackers
from guards.tracking.policy_lookup import PolicyCache
from guards.tracking.record import Extent, record
from guards.tracking.recorder import Observer

_MCP_SETTINGS = ".mcp.json"


class InstallResult(NamedTuple):
    changed: list[str]  # files, from the root
    notes: list[str]  # for the person


def hosts_in_use(tree: WorkTree) -> list[str]:
    return [name for name in wirings.NAMES if wirings.named(name).is_used(Path(tree.root))] or ["claude"]


def install(
    tree: WorkTree, hosts: list[str], shared: bool = False, mcp: bool = False, address: str | None = None
) -> InstallResult:
    edits = FileEdits(tree)
    launch = Launch(shared, source.for_teammates(edits.root, address))
    if shared and launch.source == NO_SOURCE:
        edits.notes.append("To give teammates a whole install line, add --source with the address of Guards.")
    for name in hosts:
        _add_host(edits, wirings.named(name), launch)
    if mcp:
        _add_mcp_server(edits, shared or _must_be_portable(edits, _MCP_SETTINGS))
    runners.install(edits, launch)
    changed = edits.apply(record_originals=True)
    hooks = hook_repair.install(tree)
    _take_baseline(tree)
    return InstallResult([*changed, *map(edits.relative, hooks.changed)], [*edits.notes, *hooks.notes])


def _add_host(edits: FileEdits, wiring: Wiring, launch: Launch) -> None:
    # Where a host has one file for both kinds of install, the team's shared entries stay.
    shared = launch.shared or (len(wiring.paths()) == 1 and any(map(is_shared, wiring.registered(edits.root))))
    portable_parts = wiring.parts(Launch(True, launch.source))
    for personal, portable in zip(wiring.parts(Launch()), portable_parts, strict=True):
        path = portable.path if shared else personal.path
        is_portable = shared or _must_be_portable(edits, path)
        edits.edit(edits.root / path, partial(_add_part, portable if is_portable else personal))
        _set_excluded(edits, path, not is_portable)
    if wiring.trust_step:
        edits.notes.append(wiring.trust_step)


def _must_be_portable(edits: FileEdits, path: str) -> bool:
    """Return whether the file would carry this machine's paths into a commit, and tell the person if so."""
    if not edits.would_be_committed(path):
        return False
    note = f"Git tracks {path}, so Guards is started from PATH there, as with --shared."
    if not shutil.which("guards", path=edits.tree.invocation.environ.get("PATH")):
        note += " `guards` is not on PATH: until it is, that does nothing."
    edits.notes.append(note)
    return True


def _set_excluded(edits: FileEdits, name: str, is_excluded: bool) -> None:
    if is_excluded:
        edits.exclude(name)
    else:
        edits.stop_excluding(name)


def _add_part(part: Entries | OwnFile, text: str) -> str:
    if isinstance(part, Entries):
        return json_edit.add_hooks(text, part)
    if text and SHIM_MARK not in text:
        raise GuardsError("it is somebody else's file")
    return part.text


def _remove_part(part: Entries | OwnFile, text: str) -> str:
    if isinstance(part, OwnFile):
        return "" if SHIM_MARK in text else text
    if "guards" not in text:
        return text
    new = json_edit.remove_hooks(text)
    has_comments = "/" in new
    is_emptied = new != text and jsonc.parse(new).value in ({}, part.defaults) and not has_comments
    return "" if is_emptied else new


def _add_mcp_server(edits: FileEdits, shared: bool) -> None:
    program, *words = ["guards"] if shared else [sys.executable, "-P", "-m", "guards"]
    server: dict[str, object] = {"command": program, "args": [*words, "mcp"]}
    edits.edit(edits.root / _MCP_SETTINGS, partial(_with_mcp_server, server))
    _set_excluded(edits, _MCP_SETTINGS, not shared)


def _with_mcp_server(server: dict[str, object], text: str) -> str:
    if not text.strip():
        text = "{}\n"
    if jsonc.parse(text).value.get("mcpServers", {}).get("guards") == server:
        return text
    return json_edit.put(_without_mcp_server(text), ["mcpServers", "guards"], server)


def _without_mcp_server(text: str) -> str:
    if "guards" not in text:
        return text
    root = jsonc.parse(text)
    if (servers := root.get("mcpServers")) and (ours := servers.get("guards")):
        return json_edit.remove(text, [root, servers, ours])
    return text


def _take_baseline(tree: WorkTree) -> None:
    """Scan the guarded files now, so that the first tool call need not read them all."""
    policies = PolicyCache(tree.invocation)
    repo = policies.repo_at_unless_broken(tree.root)
    policies.save()
    if repo:
        with trackers.locked(tree) as tracker:
            credits_person = not actor.is_agent(tree.invocation) or not tree.head()
            record(tracker, repo.policy, Extent.GUARDED, observer=Observer(credits_person))


def uninstall(tree: WorkTree, only_git: bool = False, shared: bool = False) -> InstallResult:
    """Remove Guards' entries. Those that are committed are the team's, and go only if `shared`."""
    edits = FileEdits(tree, keep_committed=not shared)
    if not only_git:
        for part in _all_parts():
            edits.revert(edits.root / part.path, partial(_remove_part, part))
            edits.stop_excluding(part.path)
    edits.revert(edits.root / _MCP_SETTINGS, _without_mcp_server)
    edits.stop_excluding(_MCP_SETTINGS)
    runners.uninstall(edits)
    changed = edits.apply(record_originals=False)
    hooks = hook_repair.uninstall(tree)
    if edits.kept:
        edits.notes.append(
            f"Guards stays in {join_limited(edits.kept)}: that is committed, and the team relies on it. "
            "`guards uninstall --shared` takes it out there too. Until then, deleting Guards' records "
            "makes the next session install the git hooks again."
        )
    return InstallResult([*changed, *map(edits.relative, hooks.changed)], [*edits.notes, *hooks.notes])


def _all_parts() -> list[Entries | OwnFile]:
    by_path: dict[str, Entries | OwnFile] = {}
    for name in wirings.NAMES:
        for shared in (False, True):
            by_path |= {part.path: part for part in wirings.named(name).parts(Launch(shared))}
    return list(by_path.values())


def state_folders(tree: WorkTree) -> list[Path]:
    """List the folders of records that a clone has: its own, its linked worktrees' and its submodules'."""
    git_dir = Path(tree.common_dir)
    submodules = [config.parent for config in git_dir.glob("modules/**/config")]
    git_dirs = [each for clone in (git_dir, *submodules) for each in (clone, *clone.glob("worktrees/*"))]
    return [each / "guards" for each in git_dirs if (each / "HEAD").is_file() and (each / "guards").is_dir()]
