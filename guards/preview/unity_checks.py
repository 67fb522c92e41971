"""Unity finds an asset by the GUID in its .meta file. These are the changes that break that link."""

from __future__ import annotations

import posixpath
import re

from guards.preview.files import File
from guards.preview.store import Tree

_IN_A_PROJECT = re.compile(r"((?:.*?/)??)(?:Assets|Packages/[^/]+)/(.+)", re.DOTALL)
# Unity imports no hidden file, and takes a plug-in's folder as one asset.
_NOT_IMPORTED = re.compile(r"(?:^|/)(?:\.|cvs(?:/|$))|~(?:/|$)|\.tmp$|\.(?:bundle|(?:xc)?framework|plugin|androidlib)/")


def add_warnings(files: list[File], old: Tree, new: Tree) -> None:
    if not any("Assets/" in file.path or "Packages/" in file.path or file.path.endswith(".meta") for file in files):
        return
    projects = _projects(old) | _projects(new)
    for file in files:
        found = _about_a_meta(file, new) if file.path.endswith(".meta") else _about_an_asset(file, new, projects)
        file.warnings = [found] if found else []
    _warn_of_new_guids(files, old, new)


def _projects(tree: Tree) -> set[str]:
    """The folders that hold a Unity project, each with its closing slash."""
    marker = "ProjectSettings/ProjectVersion.txt"
    found = {path.removesuffix(marker) for path in tree.ids if path.endswith(marker)}
    for path in tree.ids:
        if path.endswith(".meta") and (place := _IN_A_PROJECT.match(path)):
            found.add(place[1])
    return found


def _about_an_asset(file: File, new: Tree, projects: set[str]) -> str:
    place = _IN_A_PROJECT.match(file.path)
    if not place or place[1] not in projects or _NOT_IMPORTED.search(place[2]) or file.is_submodule:
        return ""
    has_meta = file.path + ".meta" in new.ids
    if file.new and not has_meta:
        return "it goes out without its .meta file, so each machine will give it another GUID"
    if not file.new and has_meta:
        return "its .meta file stays behind"
    return ""


def _about_a_meta(file: File, new: Tree) -> str:
    removed = file.path if file.change == "deleted" else file.old_path
    asset = removed.removesuffix(".meta")
    if asset in new.ids and removed not in new.ids:
        return f"{asset} is left without its .meta file, so references to it will break"
    return ""


def _is_moved_asset(file: File) -> bool:
    """Small assets are so alike that git takes unrelated ones for a rename. A moved one keeps its name or content."""
    if not file.old_path or file.path.endswith(".meta"):
        return False
    return file.old == file.new or posixpath.basename(file.old_path) == posixpath.basename(file.path)


def _warn_of_new_guids(files: list[File], old: Tree, new: Tree) -> None:
    for file in files:
        if file.change == "replaced" and file.path.endswith(".meta"):
            old_asset = file.path.removesuffix(".meta")
        elif _is_moved_asset(file):
            old_asset = file.old_path
        else:
            continue
        before = old.unity_guids.get(old_asset)
        after = new.unity_guids.get(file.path.removesuffix(".meta"))
        if before and after and before != after:
            file.warnings.append(f"the GUID changed ({before} -> {after}), so references to the old one will break")
