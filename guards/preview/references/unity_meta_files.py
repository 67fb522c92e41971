"""Warns of changes that separate a Unity asset from its .meta file, or give it another GUID."""

from __future__ import annotations

import posixpath
import re

from guards.preview.files import File
from guards.preview.formats.file_tree import declared_id
from guards.preview.store import ProjectTree

_BATCH_FILES = 2000

_IN_A_PROJECT = re.compile(r"((?:.*?/)??)(?:Assets|Packages/[^/]+)/(.+)", re.DOTALL)
# Unity imports no hidden file, and takes a plug-in's folder as one asset.
_NOT_IMPORTED = re.compile(r"(?:^|/)(?:\.|cvs(?:/|$))|~(?:/|$)|\.tmp$|\.(?:bundle|(?:xc)?framework|plugin|androidlib)/")


def add_warnings(files: list[File], old: ProjectTree, new: ProjectTree) -> None:
    files = [file for file in files if file.path.endswith(".meta") or _IN_A_PROJECT.match(file.path)]
    files = [file for file in files if not new.own.store.is_hidden(file.path)]
    edited = [file for file in files if file.change == "replaced" and file.path.endswith(".meta")]
    for batch in (edited[start : start + _BATCH_FILES] for start in range(0, len(edited), _BATCH_FILES)):
        blobs = new.own.store.blobs([name for file in batch for name in file.ids])
        for file in batch:
            _warn_of_new_guid(file, blobs.get(file.old), blobs.get(file.new))
    moved = [file for file in files if file.change != "replaced" and not file.is_submodule]
    if not moved:
        return
    projects = _projects(new)
    for file in moved:
        if file.path.endswith(".meta"):
            _check_meta(file, new)
        else:
            _check_asset(file, new, projects)
    renamed = [file for file in moved if _is_moved_asset(file)]
    before = dict(old.read_many(file.old_path + ".meta" for file in renamed))
    after = dict(new.read_many(file.path + ".meta" for file in renamed))
    for file in renamed:
        _warn_of_new_guid(file, before.get(file.old_path + ".meta"), after.get(file.path + ".meta"))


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


def _warn_of_new_guid(file: File, old_meta: bytes | None, new_meta: bytes | None) -> None:
    old, new = (declared_id(".meta", data or b"") for data in (old_meta, new_meta))
    if old and new and old != new:
        file.warn(f"the GUID changed ({old} -> {new}), which breaks any reference to the old one")
