"""Decides which files on disk are guarded, and finds them without listing the whole tree."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from guards.core.entries import OwnerSource
from guards.core.patterns import Patterns, path_key
from guards.core.policy import Policy
from guards.system import files, trees
from guards.system.git import join_fields, split_nul
from guards.system.worktree import WorkTree, is_trackable
from guards.tracking.disk import artifacts


class Scope:
    """The paths that the policy guards or, with `is_inverted`, all others: those matter to a confined role."""

    def __init__(self, tree: WorkTree, policy: Policy, is_inverted: bool = False) -> None:
        self.tree = tree
        self.policy = policy
        self._is_inverted = is_inverted
        self.name = f"{policy.scope_digest} {policy.display_path('')}"  # changes when `includes` may
        self._artifact_folders: dict[str, bool] = {}

    def includes(self, path: str) -> bool:
        is_held = self.policy.is_guarded(path) != self._is_inverted and (is_trackable(path) or not self._is_inverted)
        return is_held and not files.is_temporary(path) and not artifacts.is_junk(path)

    def may_include_below(self, folder: str) -> bool:
        return self._is_inverted or self._any(Patterns.may_match_below, folder)

    def _any(self, test: Callable[[Patterns, str], bool], path: str) -> bool:
        key = self.policy.key(path)
        own_key = path_key(path, self.policy.ignores_case)
        by_the_map = any(test(patterns, key) for patterns in self.policy.guarded_patterns())
        return by_the_map or any(test(patterns, own_key) for patterns in self.policy.own_files)

    def unignored(self, paths: list[str], folders: Collection[str] = ()) -> list[str]:
        """Drop the ignored paths, except tracked ones and owned ones that are not caches or build artifacts."""
        hidden = self._ignored(list(filter(is_trackable, paths)))
        if hidden:
            hidden -= trees.tracked_among(self.tree.git, hidden)
        if hidden and not self._is_inverted:
            hidden -= self._guarded_although_ignored(hidden, folders)
        return [path for path in paths if path not in hidden]

    def _guarded_although_ignored(self, hidden: set[str], folders: Collection[str]) -> set[str]:
        """Return the ignored paths that are guarded anyway. One that a pattern names exactly always is."""
        above = {folder for path in hidden for folder in files.parents(path)}
        ignored_folders = self._ignored(sorted(above), are_folders=True) | self._ignoring_themselves(above)
        wanted = set()
        doubtful = set()
        for path in hidden:
            inside = [folder for folder in files.parents(path) if folder in ignored_folders]
            is_folder = path in folders
            if self._is_named_literally(path, is_folder, inside):
                wanted.add(path)
            elif not self._may_be_owned_user_file(path, is_folder, inside):
                continue
            elif is_folder or self._is_surely_meant(path, inside):
                wanted.add(path)
            else:
                doubtful.add(path)
        return wanted | self._ignored_by_name(doubtful)

    def _ignoring_themselves(self, folders: set[str]) -> set[str]:
        """Return the folders that hold a `.gitignore` of `*`, as `.ruff_cache` does.

        Git does not call those ignored.
        """
        return {
            each for each in folders if b"*" in (files.read(self.tree.absolute(each + "/.gitignore")) or b"").split()
        }

    def _is_named_literally(self, path: str, is_folder: bool, inside: list[str]) -> bool:
        """Whether a pattern names the path, or one of the ignored folders `inside`, without wildcards."""
        if any(self._any(Patterns.has_literal, each) for each in (path, *inside)):
            return True
        return is_folder and self._any(Patterns.has_literal_below, path)

    def _may_be_owned_user_file(self, path: str, is_folder: bool, inside: list[str]) -> bool:
        """Whether an ignored path is owned, or may hold an owned file, and is not a build artifact."""
        if is_folder:
            is_reached = any(owner.paths.may_match_below(self.policy.key(path)) for owner in self.policy.owners)
            return is_reached and not any(map(self._is_artifact_folder, (path, *inside)))
        owner = self.policy.owner_of(path)
        if (
            owner is None
            or owner.source not in (OwnerSource.MAP, OwnerSource.RIG)
            or artifacts.is_artifact(os.path.basename(path))
        ):
            return False
        return not any(map(self._is_artifact_folder, inside))

    def _is_surely_meant(self, path: str, inside: list[str]) -> bool:
        """Whether the owner clearly means this file. `*.md` does not mean a generator's ignored copies."""
        if not inside or any(map(artifacts.is_secret, path.split("/"))):
            return True
        owner = self.policy.owner_of(path)
        return owner is not None and owner.paths.leads_to(self.policy.key(path))

    def _ignored_by_name(self, paths: set[str]) -> set[str]:
        """Return the paths that git ignores in any folder. An owner of `*.tfstate` means just those."""
        names = self._ignored(sorted(set(map(os.path.basename, paths))))
        return {path for path in paths if os.path.basename(path) in names}

    def _is_artifact_folder(self, folder: str) -> bool:
        if folder not in self._artifact_folders:
            self._artifact_folders[folder] = artifacts.is_artifact_folder(self.tree.absolute(folder))
        return self._artifact_folders[folder]

    def _ignored(self, paths: list[str], are_folders: bool = False) -> set[str]:
        if not paths:
            return set()
        # Git tells a folder by looking, or by a final slash, which also makes `dir/*` match.
        unseen = {path for path in paths if are_folders and not os.path.lexists(self.tree.absolute(path))}
        asked = [f"./{path}/" if path in unseen else f"./{path}" for path in paths]
        result = self.tree.git.run("check-ignore", "--no-index", "-z", "--stdin", stdin=join_fields(asked))
        return {path.removeprefix("./").rstrip("/") for path in split_nul(result.out)}


@dataclass
class WalkResult:
    """What a walk found."""

    files: list[str] = field(default_factory=list)
    folders: dict[str, int] = field(default_factory=dict)  # with the ctime that each had before it was read
    nested: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    ignore_files: list[str] = field(default_factory=list)


class Walk:
    """Finds the files of a scope, one level at a time so that git is asked once a level.

    locate: where a folder's files are read, if not at its own path.
    is_known: whether to skip a path, and is told if that is a folder.
    is_repository: whether a folder with a `.git` is a repository of its own, which is not entered.
    """

    def __init__(
        self,
        scope: Scope,
        locate: Callable[[str], str] | None = None,
        is_known: Callable[[str, bool], bool] = lambda path, is_folder: False,
        is_repository: Callable[[str], bool] = lambda folder: True,
    ) -> None:
        self._scope = scope
        self._locate = locate or scope.tree.absolute
        self._is_known = is_known
        self._is_repository = is_repository
        self._found = WalkResult()

    def below(self, start: list[str]) -> WalkResult:
        level = start
        while level:
            level = self._read_level(level)
        return self._found

    def _read_level(self, level: list[str]) -> list[str]:
        paths: list[str] = []
        folders: list[str] = []
        for folder in level:
            self._sort_children(folder, paths, folders)
        visible = set(self._scope.unignored(paths + folders, set(folders)))
        self._found.ignored += [path for path in paths + folders if path not in visible]
        self._found.files += [path for path in paths if path in visible]
        return [path for path in folders if path in visible]

    def _sort_children(self, folder: str, paths: list[str], folders: list[str]) -> None:
        for path, is_folder in self._children(folder).items():
            if self._is_known(path, is_folder):
                continue
            if is_folder and self._scope.may_include_below(path):
                folders.append(path)
            elif not is_folder and self._scope.includes(path):
                paths.append(path)

    def _children(self, folder: str) -> dict[str, bool]:
        """Return each path in the folder, and whether it is a folder."""
        full_path = self._locate(folder)
        try:
            ctime = os.stat(full_path).st_ctime_ns
            with os.scandir(full_path) as listing:
                children = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            return {}
        self._found.folders[folder] = ctime
        if children.pop(".git", None) is not None and folder and self._is_repository(folder):
            self._found.nested.append(folder)
            return {}
        prefix = folder + "/" if folder else ""
        if ".gitignore" in children:
            self._found.ignore_files.append(prefix + ".gitignore")
        return {prefix + name: is_folder for name, is_folder in children.items()}
