"""Describes turns' files as preview does, without showing what must stay private."""

from __future__ import annotations

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping

from guards.core.errors import GuardsError
from guards.core.secret_values import parse_env
from guards.core.text import decode, join_limited
from guards.preview.changes import Changes
from guards.preview.files import File
from guards.session.visibility import hidden_from_caller
from guards.system import files, trees
from guards.system.git import join_fields, split_nul
from guards.system.trees import Blob
from guards.system.worktree import is_trackable
from guards.tracking.disk import artifacts
from guards.tracking.disk.contents import MAX_FILE_BYTES
from guards.tracking.edits import FileVersion
from guards.tracking.policy_lookup import GuardedRepo
from guards.tracking.store import MEGABYTE, GitWithObjects
from guards.tracking.tracker import Tracker
from guards.tracking.turns import Turn, TurnFile

_NOT_KEPT = f"not kept: it is ignored, over {MAX_FILE_BYTES // MEGABYTE} MB, unreadable, or past the store's room"
# A map needs its tileset, and a scene its prefabs.
_NEEDS_NEIGHBOURS = re.compile(
    r"\.(tm[xj]|ts[xj]|ldtkl?|tscn|tres|escn|godot|import|unity|prefab|asset|mat|meta)$", re.I
)

TurnFiles = dict[str, TurnFile]


def describe(
    repo: GuardedRepo, turns: list[Turn], role: str, limit: int | None, with_views: bool
) -> dict[str, list[File]]:
    """Return each turn's files by its id. The first `limit` of a turn get their details."""
    all_files = {turn.id: turn.files(role) for turn in turns}
    with tempfile.TemporaryDirectory(prefix="guards-changes-") as folder:
        describer = _Describer(repo, folder, [each for turn_files in all_files.values() for each in turn_files.items()])
        public = {name: describer.showable(turn_files) for name, turn_files in all_files.items()}
        singly = {turn.id: turn for turn in turns if with_views or _needs_own_trees(public[turn.id], limit)}
        found = {name: describer.describe_one(turn, public[name], limit, with_views) for name, turn in singly.items()}
        found |= describer.describe_many(
            {name: turn_files for name, turn_files in public.items() if name not in singly}
        )
        return {name: describer.with_writers(found.get(name, []), turn_files) for name, turn_files in all_files.items()}


def _needs_own_trees(turn_files: TurnFiles, limit: int | None) -> bool:
    """Whether a turn must be described by itself: it may have renames, is over the limit, or needs other files."""
    has_additions = any(file.before is None for file in turn_files.values())
    has_deletions = any(file.after is None for file in turn_files.values())
    is_over_limit = len(turn_files) > (limit or len(turn_files))
    return (has_additions and has_deletions) or is_over_limit or any(map(_NEEDS_NEIGHBOURS.search, turn_files))


class _Describer:
    """Makes its trees in a scratch folder, which borrows the store's objects and the repository's."""

    def __init__(self, repo: GuardedRepo, folder: str, all_files: list[tuple[str, TurnFile]]) -> None:
        self._store = Tracker(repo.tree).store
        alternates = filter(os.path.isdir, [self._store.folder, repo.tree.common_dir + "/objects"])
        self._git = GitWithObjects(repo.tree, folder, *alternates)
        self._index = {"GIT_INDEX_FILE": folder + "/index"}
        self._is_hidden = hidden_from_caller(repo)
        paths = {path for path, _ in all_files}
        self._private = _private_paths(repo, paths) | set(filter(self._is_hidden, paths))
        versions = [
            version for path, file in all_files if path in self._private for version in (file.before, file.after)
        ]
        self._private_contents = {version.content_id for version in versions if version} - {self._store.add(b"")}

    def showable(self, turn_files: TurnFiles) -> TurnFiles:
        return {path: file for path, file in turn_files.items() if not self._reason_to_withhold(path, file)}

    def _reason_to_withhold(self, path: str, file: TurnFile) -> str:
        versions = list(filter(None, (file.before, file.after)))
        if any(version.is_unread for version in versions):
            return _NOT_KEPT
        if path in self._private or any(version.content_id in self._private_contents for version in versions):
            return f"its content is private{self._changed_keys(path, file)}"
        return "" if is_trackable(path) and ".git" not in path.split("/") else "it lies in another repository"

    def _changed_keys(self, path: str, file: TurnFile) -> str:
        if ".env" not in os.path.basename(path):
            return ""
        before, after = (parse_env(decode(self._store.read(each) or b"")) for each in (file.before, file.after))
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        return f"; keys that changed: {join_limited(keys)}" if keys else ""

    def describe_one(self, turn: Turn, turn_files: TurnFiles, limit: int | None, with_views: bool) -> list[File]:
        """Describe one turn's files."""
        needs_head = with_views or any(map(_NEEDS_NEIGHBOURS.search, turn_files))
        return self._compare(turn_files, turn.head if needs_head else "", limit, with_views)

    def describe_many(self, by_turn: Mapping[str, TurnFiles]) -> dict[str, list[File]]:
        """Describe many turns with a few git processes.

        Git writes a file for each folder, so turns share folders: a path's first change goes into one, its second into
        the next. Only paths of equal depth share one, as a file of one turn may be a folder in another.
        """
        seen: Counter[str] = Counter()
        joined: TurnFiles = {}
        origins: dict[str, tuple[str, str]] = {}
        for name, turn_files in by_turn.items():
            for path, turn_file in turn_files.items():
                seen[path] += 1
                place = f"{seen[path]}-{path.count('/')}/{path}"
                joined[place] = turn_file
                origins[place] = (name, path)
        found: dict[str, list[File]] = {}
        for is_deleted in (True, False):  # apart, so that git finds no renames from one turn to another
            for file in self._compare({path: each for path, each in joined.items() if (not each.after) == is_deleted}):
                name, file.path = origins[file.path]
                found.setdefault(name, []).append(file)
        return found

    def _compare(
        self, turn_files: TurnFiles, head: str = "", limit: int | None = None, with_views: bool = False
    ) -> list[File]:
        if not turn_files:
            return []
        files.remove(self._index["GIT_INDEX_FILE"])
        try:
            if head:
                self._git.run("-c", "core.splitIndex=false", "read-tree", head, env=self._index)
            old = self._tree({path: file.before for path, file in turn_files.items()})
            new = self._tree({path: file.after for path, file in turn_files.items()})
            changes = Changes(self._git, old, new, is_hidden=self._is_hidden)
            changes.files = [file for file in changes.files if file.path in turn_files]
            changes.describe(limit, with_views)
        except GuardsError as error:
            return [_plain(path, file, f"not shown in detail: {error}") for path, file in turn_files.items()]
        return changes.files

    def _tree(self, versions: dict[str, FileVersion | None]) -> str:
        entries = {
            path: Blob(each.mode, each.content_id).with_git_mode() if each else None for path, each in versions.items()
        }
        removals_first = sorted(entries, key=lambda path: entries[path] is not None)
        rows = join_fields(self._store.index_row(path, entries[path]) for path in removals_first)
        self._git.output(
            "-c", "core.splitIndex=false", "update-index", "-z", "--index-info", stdin=rows, env=self._index
        )
        return self._git.text("-c", "core.splitIndex=false", "write-tree", "--missing-ok", env=self._index)

    def with_writers(self, described: list[File], turn_files: TurnFiles) -> list[File]:
        """Add the writers, and the files that preview has not described."""
        for file in described:
            writers = [
                each for path in (file.old_path, file.path) if path in turn_files for each in turn_files[path].writers
            ]
            file.writers = list(dict.fromkeys(writers))
        shown = {path for file in described for path in (file.path, file.old_path)}
        rest = {path: file for path, file in turn_files.items() if path not in shown}
        plain = [
            _plain(path, file, self._reason_to_withhold(path, file) or _mode_change(file))
            for path, file in rest.items()
        ]
        return sorted([*described, *plain], key=lambda file: file.path)


def _private_paths(repo: GuardedRepo, paths: Iterable[str]) -> set[str]:
    """Return the paths that git ignores, and the untracked ones that look like secrets."""
    git = repo.tree.git
    inside = sorted(filter(is_trackable, paths))
    secrets = {path for path in paths if artifacts.is_secret(os.path.basename(path))}
    secrets -= trees.entries(git, repo.tree.head(), sorted(filter(is_trackable, secrets))).keys()
    # Git gives up at a path that lies behind a link or in a submodule, unless it is told to leave the index alone.
    asked = [
        path for path in inside if not any(os.path.islink(repo.tree.absolute(each)) for each in files.parents(path))
    ]
    out = git.run("check-ignore", "--no-index", "-z", "--stdin", stdin=join_fields(f"./{path}" for path in asked)).out
    ignored = {path.removeprefix("./") for path in split_nul(out)}
    ignored -= trees.tracked_among(git, ignored) if ignored else set()
    return secrets | ignored


def _mode_change(file: TurnFile) -> str:
    return f"mode {file.before.mode:o} -> {file.after.mode:o}" if file.before and file.after else "not shown in detail"


def _plain(path: str, file: TurnFile, fact: str) -> File:
    change = "added" if file.before is None else "replaced" if file.after else "deleted"
    return File(path, change, "", "", ("", ""), writers=file.writers, facts=[fact], details=[fact])
