"""Warns of the references between content files that a change breaks.

A reference is broken by a change if it finds no file afterwards, and either found one before or is new. Only the
changed files are read, unless one of them is deleted, moved or has a new reference.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from guards.core.text import join_limited
from guards.preview.files import File
from guards.preview.formats.base import FileContent
from guards.preview.formats.file_tree import FILES_WITH_UID, SIDECARS, asset_of, declared_id
from guards.preview.references.base import Engine, FileReference
from guards.preview.references.godot import GodotEngine
from guards.preview.references.tiled import TiledEngine
from guards.preview.references.unity import UnityEngine
from guards.preview.store import ProjectTree, batches
from guards.system.git import join_fields, split_nul

_ENGINES = (UnityEngine, GodotEngine, TiledEngine)
_FILES_WITH_ID = (".meta", *FILES_WITH_UID)
_SCANNED = (*_FILES_WITH_ID, *(suffix for engine in _ENGINES for suffix in engine.suffixes))
_MAX_FILE_BYTES = 64 << 20
_MAX_USERS = 5
_MAX_OBJECTS = 3


class _Break(NamedTuple):
    user: str  # the file that holds the reference
    objects: list[str]  # the objects in it that do
    target: str  # the path that is missing, or the id if no path is known
    old_target: str | None  # the file that it found before the change


def add_warnings(files: list[File], old: ProjectTree, new: ProjectTree) -> None:
    _ReferenceCheck([file for file in files if not file.is_submodule], old, new).run()


class _ReferenceCheck:
    def __init__(self, files: list[File], old: ProjectTree, new: ProjectTree) -> None:
        self._files = files
        self._old = old
        self._new = new
        self._engines = [engine(old, new) for engine in _ENGINES]
        self._by_path = {file.path: file for file in files}
        self._old_paths = {file.old_path or file.path for file in files if file.old}
        # The change that took each asset's path or id away, by the asset's old path.
        self._lost = {file.old_path or file.path: file for file in files if file.old_path or not file.new}
        self._lost_ids: dict[str, str] = {}  # the old path of each asset whose id no longer leads to it

    def run(self) -> None:
        breaks = list(self._in_changed_files())
        sidecars = [path + suffix for path in self._lost for suffix in SIDECARS if path + suffix in self._new.paths]
        for path, data in self._new.read_many(sidecars) if sidecars else ():  # a sidecar without its file leads nowhere
            if (name := declared_id(path, data)) and asset_of(path) not in self._new.paths:
                self._lost_ids[name] = asset_of(path)
        for path, file in list(self._lost.items()):
            self._lost.setdefault(asset_of(path), file)
        if self._lost:
            breaks += self._in_other_files()
        self._warn(self._without_ignored(breaks))

    def _in_changed_files(self) -> Iterator[_Break]:
        """Yield the broken references among those that the change adds, and note the ids that it changes."""
        suspects = []
        for file, old, new in self._changed_contents():
            old_id = declared_id(old.path, old.data) if old and old.path.endswith(_FILES_WITH_ID) else ""
            is_stranded = old_id and file.old_path and self._is_stranded(file)
            if old and old_id and (is_stranded or old_id != declared_id(new.path, new.data)):
                self._lost.setdefault(old.path, file)
                self._lost_ids[old_id] = asset_of(old.path)
            for engine in self._engines:
                if file.path.endswith(engine.suffixes) and (references := list(engine.scan(new))):
                    earlier = set(engine.scan(old)) if old else set()
                    if not file.old_path:  # in a file that has moved, any relative path may lead elsewhere
                        references = [each for each in references if each not in earlier]
                    if references:
                        suspects.append((engine, new, references, earlier))
        for suspect in suspects:  # only now are all lost ids known
            yield from self._broken(*suspect)

    def _is_stranded(self, file: File) -> bool:
        """Return whether a file with an id has moved away from its asset, or out of its engine's sight."""
        is_out_of_sight = any(engine.loses_by_move(file.old_path, file.path) for engine in self._engines)
        return is_out_of_sight or asset_of(file.path) not in self._new.paths

    def _changed_contents(self) -> Iterator[tuple[File, FileContent | None, FileContent]]:
        store = self._new.own.store
        files = [file for file in self._files if file.path.endswith(_SCANNED if file.new else _FILES_WITH_ID)]
        files = [file for file in files if not any(map(store.is_hidden, file.paths))]
        sizes = store.sizes(name for file in files for name in file.ids)
        files = [file for file in files if all(0 <= sizes.get(name, -1) <= _MAX_FILE_BYTES for name in file.ids)]
        for batch in batches(files, lambda file: sum(sizes[name] for name in file.ids)):
            blobs = store.blobs([name for file in batch for name in file.ids])
            for file in batch:
                before = store.through_lfs(blobs[file.old]) if file.old else b""
                after = store.through_lfs(blobs[file.new]) if file.new else b""
                if before is not None and after is not None:
                    old = FileContent(file.old_path or file.path, before, self._old) if file.old else None
                    yield file, old, FileContent(file.path, after, self._new)

    def _in_other_files(self) -> Iterator[_Break]:
        """Yield the references, anywhere in the project, to the files that the change deletes or moves."""
        for engine in self._engines:
            for path, data in self._new.read_many(engine.possible_users(self._lost, self._lost_ids)):
                source = FileContent(path, data, self._new)
                references = [each for each in engine.scan(source) if each.path or each.id in self._lost_ids]
                yield from self._broken(engine, source, references, set(references))

    def _broken(
        self, engine: Engine, source: FileContent, references: list[FileReference], earlier: set[FileReference]
    ) -> Iterator[_Break]:
        """Yield those of a file's references that this change broke. `earlier` are the ones that it had before."""
        changed = self._by_path.get(source.path)
        old_source = FileContent((changed and changed.old_path) or source.path, source.data, self._old)
        uses: dict[FileReference, list[FileReference]] = {}
        for reference in references:
            uses.setdefault(reference, []).append(reference)
        for reference, all_uses in uses.items():
            by_id = engine.path_of_id(reference.id) if reference.id else None
            by_path = engine.resolve(source, reference) if reference.path else None
            old_by_path = engine.resolve(old_source, reference) if reference.path else None
            may_exist = any(path and self._may_exist(path) for path in (by_id, by_path))
            if (may_exist and not self._has_left_the_project(old_by_path, by_path)) or (reference.path and not by_path):
                continue
            old_targets = (self._lost_ids.get(reference.id, by_id), old_by_path)
            old_target = next((path for path in old_targets if path and self._existed(path)), None)
            if old_target is None and (reference in earlier or not reference.is_certain):
                continue
            if not engine.may_exist_elsewhere(source, reference, old_target):
                target = by_path or by_id or old_target or engine.name_of_missing(reference)
                yield _Break(source.path, engine.locate(source, all_uses), target, old_target)

    def _existed(self, path: str) -> bool:
        """Return whether the old tree has a file, without listing that tree."""
        if path in self._old_paths:
            return True
        return path in self._new.paths and path not in self._by_path

    def _may_exist(self, path: str) -> bool:
        """Return whether a path is a file or folder of the project, or lies where its files are not known."""
        if path in self._new.paths or self._new.has_folder(path):
            return True
        return path.startswith(tuple(self._new.opaque_folders)) or self._new.repository_of(path) is None

    def _has_left_the_project(self, old: str | None, new: str | None) -> bool:
        """Return whether a relative path in a moved file led to one of the project's files, and now leads outside."""
        return bool(old and new and old != new and self._existed(old) and self._new.repository_of(new) is None)

    def _without_ignored(self, breaks: list[_Break]) -> list[_Break]:
        """Drop references to files that git ignores. Those are generated, or reach each machine in another way."""
        ignored = self._ignored({each.target for each in breaks})
        deleted = {
            each.target for each in breaks if each.old_target and not os.path.lexists(self._new.absolute(each.target))
        }
        return [each for each in breaks if each.target not in ignored or each.target in deleted]

    def _ignored(self, paths: set[str]) -> set[str]:
        ignored = set()
        for version in self._new.versions.values() if paths else ():
            git = version.store.git
            own = {
                os.path.relpath(self._new.absolute(path), git.root): path
                for path in paths
                if self._new.repository_of(path) is git
            }
            result = git.run(
                "check-ignore", "--no-index", "-z", "--stdin", stdin=join_fields("./" + each for each in own)
            )
            ignored |= {own[posixpath.normpath(name)] for name in split_nul(result.out)}
        return ignored

    def _warn(self, breaks: list[_Break]) -> None:
        """Put each warning on the file whose change caused it: the one that is gone, or else the one that refers."""
        users: dict[str, dict[str, None]] = {}
        for each in breaks:
            objects = join_limited(list(dict.fromkeys(filter(None, each.objects))), _MAX_OBJECTS)
            if each.old_target in self._lost:
                users.setdefault(each.old_target, {})[f"{each.user} ({objects})" if objects else each.user] = None
            elif file := self._by_path.get(each.user):
                file.warn(f"{objects or 'it'} refers to {each.target}, which is missing")
        for path, names in users.items():
            file = self._lost[path]
            if path in self._new.paths:
                subject = f"the old id of {path}"
            else:
                subject = "it" if file.path == path else path
            file.warn(f"{subject} is still used by {join_limited(list(names), _MAX_USERS)}")
