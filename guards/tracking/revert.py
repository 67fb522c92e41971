"""Puts earlier versions back into the work tree and the index. `undo`, `restore` and `on_breach` all do it here."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from guards.core.errors import GuardsError
from guards.core.policy import Policy
from guards.system import files, processes, trees
from guards.system.git import join_fields
from guards.system.trees import Blob
from guards.system.worktree import is_trackable
from guards.tracking.calls import Call, CallState
from guards.tracking.disk import checkout
from guards.tracking.disk.named_files import NamedFiles
from guards.tracking.edits import Edit, FileVersion, git_entry
from guards.tracking.record import Extent, record
from guards.tracking.recorder import HOOK, Observer
from guards.tracking.tracker import Tracker


class SkipReason(NamedTuple):
    """Why a file is not reverted, or only in part."""

    message: str
    can_force: bool = False  # `--force` would revert it


@dataclass
class RevertPlan:
    """The changes that a revert will make. `revert` moves those that fail to `skipped`."""

    edits: dict[str, list[Edit]] = field(default_factory=dict)  # the edits to revert, by path
    current: dict[str, FileVersion | None] = field(default_factory=dict)
    wanted: dict[str, FileVersion | None] = field(default_factory=dict)
    moves: dict[str, str] = field(default_factory=dict)  # for a file with no stored copy: the path it was moved to
    index: dict[str, Blob | None] = field(default_factory=dict)  # the entries to set in git's index
    skipped: dict[str, SkipReason] = field(default_factory=dict)

    @property
    def skip_messages(self) -> dict[str, str]:
        return {path: reason.message for path, reason in self.skipped.items()}

    def skip(self, path: str, message: str, can_force: bool = False) -> None:
        """Take a path out of the plan, and record why."""
        self.skipped[path] = SkipReason(message, can_force)
        for table in (self.wanted, self.edits, self.moves, self.index):
            table.pop(path, None)


def plan_unstaging(
    tracker: Tracker, plan: RevertPlan, should_unstage: Callable[[str, Blob | None, Blob | None], bool]
) -> None:
    """Plan to unstage the reverted changes too, so that the next commit does not include them.

    `should_unstage(path, staged, at_head)` decides about a staged version that the log does not know.
    """
    git = tracker.tree.git
    paths = list(filter(is_trackable, plan.edits))
    staged = trees.staged(git, paths)
    at_head = trees.entries(git, tracker.tree.head(), paths) if paths else {}
    for path in paths:
        entry = staged.get(path)
        if entry in (at_head.get(path), git_entry(plan.wanted.get(path, plan.current[path]))):
            continue
        versions = [plan.current[path], *(edit.after for edit in plan.edits[path])]
        if entry in map(git_entry, versions) or should_unstage(path, entry, at_head.get(path)):
            plan.index[path] = at_head.get(path)


def as_on_disk(tracker: Tracker, versions: dict[str, FileVersion | None]) -> dict[str, FileVersion | None]:
    """Replace the versions that are known only from git by what git would check out."""
    in_git = {path: version for path, version in versions.items() if version and not version.blob}
    blobs = checkout.store_as_on_disk(tracker.store, in_git) if in_git else {}
    usual = checkout.usual_permissions(tracker.tree)
    return versions | {
        path: FileVersion(checkout.mode_on_disk(in_git[path], None, usual), blob, in_git[path].git_blob)
        for path, blob in blobs.items()
    }


def revert(
    tracker: Tracker,
    policy: Policy,
    plan: RevertPlan,
    call: Call,
    displace: Callable[[str], None] | None = None,
    observer: Observer = HOOK,
) -> None:
    """Carry out a plan as `call`, which is saved first, so that a kill leaves no change unexplained.

    `displace` keeps a copy of a path, or moves a folder away. Without it, nothing in a file's way is touched.
    """
    call.tree = tracker.tree.name
    call.start = tracker.clock()
    call.host_pid = os.getpid()
    call.pid_namespace = processes.pid_namespace()
    call.paths = list(plan.wanted)
    call.restores = {path: version.blob if version else "" for path, version in plan.wanted.items()}
    call.reverts = [edit.id for edits in plan.edits.values() for edit in edits]
    unguarded = [path for path in plan.wanted if not policy.is_guarded(path)]
    NamedFiles(tracker).watch(unguarded)
    tracker.calls[call.key] = call
    tracker.save()
    _set_index(tracker, plan)
    _Writer(tracker, plan, displace).run()
    call.finish(CallState.FINISHED, tracker.clock())
    record(tracker, policy, Extent.WHOLE_TREE if unguarded or plan.index else Extent.GUARDED, observer=observer)


def _set_index(tracker: Tracker, plan: RevertPlan) -> None:
    if not plan.index:
        return
    rows = [tracker.store.index_row(path, entry) for path, entry in plan.index.items()]
    done = tracker.tree.git.run("update-index", "-z", "--index-info", stdin=join_fields(rows))
    if done.code:
        cause = os.fsdecode(done.err).strip().partition("\n")[0]
        for path in list(plan.index):
            plan.skip(path, f"it is staged, and git cannot change the index: {cause}")


class _Writer:
    """Writes a plan to the work tree. Each file changes atomically, so a kill never leaves half of one."""

    def __init__(self, tracker: Tracker, plan: RevertPlan, displace: Callable[[str], None] | None) -> None:
        self._tree = tracker.tree
        self._store = tracker.store
        self._plan = plan
        self._displace = displace
        edits = [edit for of_path in plan.edits.values() for edit in of_path]
        self._folder_modes = {folder: mode for edit in edits for folder, mode in edit.folder_modes}

    def run(self) -> None:
        plan = self._plan
        self._skip_missing_contents()
        for path in list(plan.moves):
            self._attempt(path, self._move)
        # Removals go first: a file may be where a folder has to come back, or differ only in case.
        for path in [path for path, version in plan.wanted.items() if version is None]:
            self._attempt(path, self._remove)
        for path in [path for path, version in plan.wanted.items() if version and path not in plan.moves]:
            self._attempt(path, self._write)

    def _skip_missing_contents(self) -> None:
        """Skip files whose stored content is missing, and keep any file that is the last copy of that content."""
        plan = self._plan
        wanted = {path: version for path, version in plan.wanted.items() if version and path not in plan.moves}
        for path in self._store.missing(wanted):
            for other, version in plan.current.items():
                if version and version.blob == wanted[path].blob and other in plan.wanted and other != path:
                    plan.skip(other, f"it is the only copy of {path}")
            plan.skip(path, f"the copy of it is damaged, or no longer in {self._store.folder}")

    def _attempt(self, path: str, step: Callable[[str], None]) -> None:
        """Run one step, and skip the path if it fails."""
        try:
            step(path)
        except (OSError, GuardsError) as error:
            if path in self._plan.moves:
                self._plan.skip(self._plan.moves[path], f"it is the only copy of {path}")
            self._plan.skip(path, str(error))

    def _move(self, path: str) -> None:
        self._clear_path(path)
        os.rename(self._tree.absolute(self._plan.moves[path]), self._tree.absolute(path))

    def _remove(self, path: str) -> None:
        full_path = self._tree.absolute(path)
        if self._obstacle_above(path) is None and os.path.lexists(full_path):
            if self._displace:
                self._displace(path)
            files.remove(full_path)
        with suppress(OSError):
            for folder in files.parents(path) if is_trackable(path) else ():
                os.rmdir(self._tree.absolute(folder))

    def _write(self, path: str) -> None:
        version = self._plan.wanted[path]
        assert version is not None
        full_path = self._tree.absolute(path)
        self._clear_path(path)
        temporary = files.temporary_beside(full_path)
        try:
            with files.atomic_writer(temporary, None if version.is_link else stat.S_IMODE(version.mode)) as file:
                self._store.copy_to(version, file)
            if version.is_link:
                target = os.fsdecode(files.read(temporary) or b"")
                files.remove(temporary)
                os.symlink(target, temporary)
            if self._displace and os.path.lexists(full_path):
                self._displace(path)
            os.replace(temporary, full_path)
        finally:
            files.remove(temporary)
        if path.endswith("/.git/HEAD"):  # git needs these even when they are empty
            for name in ("refs", "objects"):
                os.makedirs(f"{os.path.dirname(full_path)}/{name}", exist_ok=True)

    def _obstacle_above(self, path: str) -> str | None:
        """Return the file or link that is where a folder must be. A link would lead the write elsewhere."""
        for folder in reversed(files.parents(path)) if is_trackable(path) else ():
            full_path = self._tree.absolute(folder)
            if os.path.islink(full_path) or (os.path.exists(full_path) and not os.path.isdir(full_path)):
                return folder
        return None

    def _clear_path(self, path: str) -> None:
        """Create the folders above `path`, and clear away what prevents a file there."""
        if obstacle := self._obstacle_above(path):
            if self._displace is None:
                raise GuardsError(f"{obstacle} is no longer a folder")
            self._displace(obstacle)
            files.remove(self._tree.absolute(obstacle))
        for folder in reversed(files.parents(path)):
            if not os.path.isdir(self._tree.absolute(folder + "/")):
                os.mkdir(self._tree.absolute(folder), self._folder_modes.get(folder, 0o777))
                if folder in self._folder_modes:
                    os.chmod(self._tree.absolute(folder), self._folder_modes[folder] | stat.S_IRWXU)
        full_path = self._tree.absolute(path)
        if self._displace is None and os.path.isdir(full_path) and not os.path.islink(full_path):
            if any(names for _, _, names in os.walk(full_path)):
                raise GuardsError("a folder with other files stands in its place")
            for folder, _, _ in os.walk(full_path, topdown=False):
                os.rmdir(folder)
