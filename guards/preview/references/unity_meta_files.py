"""Warns of changes that separate a Unity asset from its .meta file, or give it another GUID."""

from __future__ import annotations

import posixpath
import re

from guards.preview.files import File
from guards.preview.store import ProjectTree

_IN_A_PROJECT = re.compile(r"((?:.*?/)??)(?:Assets|Packages/[^/]+)/(.+)", re.DOTALL)
# Unity imports no hidden file, and takes a plug-in's folder as one asset.
_NOT_IMPORTED = re.compile(r"(?:^|/)(?:\.|cvs(?:/|$))|~(?:/|$)|\.tmp$|\.(?:bundle|(?:xc)?framework|plugin|androidlib)/")


def add_warnings(files: list[File], old: ProjectTree, new: ProjectTree) -> None:
    files = [file for file in files if file.path.endswith(".meta") or _IN_A_PROJECT.match(file.path)]
    files = [file for file in files if not new.own.store.is_hidden(file.path)]
    edited = [file for file in files if file.change == "replaced" and file.path.endswith(".meta")]
    before = dict(old.own.store.declared_ids({file.path: file.old for file in edited}))
    after = dict(new.own.store.declared_ids({file.path: file.new for file in edited}))
    for file in edited:
        _warn_of_new_guid(file, before[file.path], after[file.path])
    moved = [file for file in files if file.change != "replaced" and not file.is_submodule]
    if not moved:
        return
    projects = _projects(old) | _projects(new)
    for file in moved:
        if file.path.endswith(".meta"):
            _check_meta(file, new)
        else:
            _check_asset(file, new, projects)
    if renamed := [file for file in moved if _is_moved_asset(file)]:
        before, after = ({path: guid for guid, path in tree.unity_assets.items()} for tree in (old, new))
        for file in renamed:
            _warn_of_new_guid(file, before.get(file.old_path), after.get(file.path))


def _projects(tree: ProjectTree) -> set[str]:
    """Return the folders that hold a Unity project, each with its closing slash."""
    marker = "ProjectSettings/ProjectVersion.txt"
    folders = {path.removesuffix(marker) for path in tree.paths if path.endswith(marker)}
    for folder in {path.rpartition("/")[0] for path in tree.paths if path.endswith(".meta")}:
        if place := _IN_A_PROJECT.match(folder + "/."):
            folders.add(place[1])
    return folders


def _check_asset(file: File, new: ProjectTree, projects: set[str]) -> None:
    place = _IN_A_PROJECT.match(file.path)
    if not place or place[1] not in projects or _NOT_IMPORTED.search(place[2]):
        return
    has_meta = file.path + ".meta" in new.paths
    if file.new and not has_meta:
        file.warn("it goes out without its .meta file, so each machine will give it another GUID")
    elif not file.new and has_meta:
        file.warn("its .meta file stays behind")


def _check_meta(file: File, new: ProjectTree) -> None:
    removed = file.path if file.change == "deleted" else file.old_path
    asset = removed.removesuffix(".meta")
    if asset in new.paths and removed not in new.paths:
        file.warn(f"{asset} is left without its .meta file, so references to it will break")


def _is_moved_asset(file: File) -> bool:
    """Return whether a renamed file kept its name or content. Git also takes small, similar assets for renames."""
    if not file.old_path or file.path.endswith(".meta"):
        return False
    return file.old == file.new or posixpath.basename(file.old_path) == posixpath.basename(file.path)


def _warn_of_new_guid(file: File, old: str | None, new: str | None) -> None:
    if old and new and old != new:
        file.warn(f"the GUID changed ({old} -> {new}), which breaks any reference to the old one")
