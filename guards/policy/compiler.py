"""Compiles a loaded map into the plain data that is cached, and from which a Policy is built."""

from __future__ import annotations

import os
from typing import Any

from guards.core import own_files
from guards.core.errors import BrokenMapError
from guards.core.wildcards import escaped
from guards.policy import loader
from guards.policy.building import Compiled, policy_from, translations_of
from guards.policy.sources import CommitSource, DiskSource
from guards.system import files, trees
from guards.system.git import Git
from guards.system.worktree import WorkTree


def compiled(tree: WorkTree, source: DiskSource) -> Compiled:
    """Load and compile the map. Raises BrokenMapError."""
    loaded = loader.load(tree, source)
    if loaded.errors:
        raise BrokenMapError("\n".join(map(str, loaded.errors[:5])))
    return data_of(tree, loaded, source)


def at_commit(tree: WorkTree, revision: str) -> Compiled | None:
    """Compile the map that a commit holds, or return None if it holds none."""
    if not trees.entries(tree.git, revision, [own_files.MAP]):
        return None
    source = CommitSource(tree.git, revision)
    return None if source.read(tree.map_path) is None else compiled(tree, source)


def data_of(tree: WorkTree, loaded: loader.LoadedMap, source: DiskSource) -> Compiled:
    root = tree.root
    owners = [*_rig_entries(root, loaded.settings), *loaded.settings.get("owners", ())]
    maps = [*loaded.maps, *_link_targets(root, loaded.maps)]
    data = {
        "settings": {**loaded.settings, "owners": owners},
        "documents": loaded.documents,
        "unreadable": [str(problem) for problem in loaded.unreadable],
        "fold": tree.git.is_set("core.ignorecase"),
        "home": tree.invocation.home,
        "maps": maps,
        "texts": [files.digest(source.read(os.path.normpath(f"{root}/{path}")) or b"") for path in loaded.maps],
        "places": loaded.places,
        "own": _own_files(tree, maps),
    }
    policy = policy_from(data)
    guarded = [list(patterns.written) for patterns in policy.guarded_patterns()]
    scope = files.digest(ascii((guarded, data["own"], loaded.maps, policy.ignores_case)).encode())
    return {**data, "scope": scope, "translations": translations_of(policy)}


def _own_files(tree: WorkTree, maps: list[str]) -> dict[str, list[str]]:
    settings_files = [pattern.removeprefix("/") for pattern in own_files.WIRING if pattern.endswith(".json")]
    linked = _link_targets(tree.root, settings_files)
    return {
        "maps": _as_patterns(maps),
        "wiring": [*own_files.WIRING, *_hooks_folders(tree.git), *_as_patterns(linked)],
        "agents": own_files.AGENT_DEFINITIONS,
        "state": own_files.STATE,
    }


def _as_patterns(paths: list[str]) -> list[str]:
    return ["/" + escaped(path) for path in paths if not path.startswith("../")]


def _link_targets(root: str, paths: list[str]) -> list[str]:
    targets = (os.path.relpath(os.path.realpath(f"{root}/{path}"), root) for path in paths)
    return [path for path in targets if path not in paths]


def _hooks_folders(git: Git) -> list[str]:
    """Return patterns for git's hooks folder and for the one from before the install, whose hooks still run."""
    settings = [git.maybe("config", "--type=path", key) for key in ("core.hooksPath", own_files.EARLIER_HOOKS)]
    folders = [os.path.relpath(os.path.join(git.root, folder), git.root) for folder in settings if folder]
    return [f"/{escaped(folder)}/" for folder in folders if not folder.startswith("..") and folder != "."]


def _rig_entries(root: str, settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Return owners entries that keep agents from a rig's answers, oracle adapter and input script."""
    if "rigs" not in settings:
        return []
    from guards.shell import named_files  # with the whole shell analyser, which no other key needs

    entries = []
    for name, rig in settings["rigs"].items():
        subject = named_files.files_of(rig["subject"], root)
        judges = [path for key in ("oracle", "inputs") for path in named_files.files_of(rig.get(key, ""), root)]
        adapter = [path for path in judges if path not in subject]
        data = [rig[key] for key in ("answers", "known") if key in rig]
        paths = ["/" + escaped(os.path.normpath(path)) for path in (*data, *adapter)]
        why = f"It judges the rig `{name}`. Fix the code, never the oracle."
        where = {"_file": rig["_file"], "_line": rig["_line"]}
        entries.append({"paths": [*paths, *rig.get("oracle_files", ())], "why": why, "fixed": True, **where})
    return entries
