"""Puts a shim in front of each hook that Guards needs, and takes it away again."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from guards.core.own_files import EARLIER_HOOKS, GIT_HOOKS, MESSAGE_HOOKS
from guards.install import config_hooks, hooks_path, shims
from guards.system import files, hook_scripts, state
from guards.system.hook_scripts import (
    DISPLACED_SUFFIX,
    INCLUDED_CONFIG,
    LEGACY_SUFFIX,
    OLD_SUFFIX,
    is_shim,
    read_script,
)
from guards.system.worktree import WorkTree

_GATES = ("pre-commit", "pre-push")
_COMMIT_MSG = "commit-msg"  # it needs a shim only where another hook could rewrite the trailers
# Git behaves the same whether one of these is absent or does nothing.
_FORWARDED = (
    "applypatch-msg pre-applypatch post-applypatch pre-merge-commit commit-msg post-commit pre-rebase post-checkout "
    "post-merge post-rewrite pre-auto-gc"
).split()
_EMPTY_HOOK = "#!/bin/sh\n"
_APPENDED = "\n# These lines were appended to the hook that Guards had written.\n"
_OLD_FOLDER = "hooks/guards"


class ShimInstaller:
    """Installs and removes the shims of one clone. Use it under the clone's install lock."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._default = hooks_path.default_folder(tree)
        self._own = hooks_path.own_folder(tree)
        self._guards_hooks = [*GIT_HOOKS, "applypatch-msg"]
        self.changed: list[Path] = []
        self.notes: list[str] = []
        self._folders = [self._default]

    def install(self) -> None:
        if config_hooks.has_other_hook(self._tree.git, _COMMIT_MSG):
            self._guards_hooks.append(_COMMIT_MSG)
        hooks_path.undo_copied_setting(self._tree)
        project_path = hooks_path.project_setting(self._tree)
        if hooks_path.needs_own_folder(self._tree, project_path):
            self._install_in_own_folder(project_path)
            self._uninstall_from_default_folder()
            return
        for name in (*GIT_HOOKS, *MESSAGE_HOOKS):
            self._wrap(self._default, name)
        self._uninstall_from_own_folder()

    def uninstall(self) -> None:
        hooks_path.undo_copied_setting(self._tree)
        self._uninstall_from_own_folder()
        self._uninstall_from_default_folder()
        if any(Path(self._tree.common_dir).glob("lfs/objects/*")):
            self._restore_lfs_hook()

    def hook_files(self) -> list[str]:
        """List the folders that `install` has looked at, and the hooks that can change without their folder."""
        names = [*GIT_HOOKS, *MESSAGE_HOOKS, *(name + LEGACY_SUFFIX for name in _GATES)]
        return [str(folder / name) for folder in self._folders for name in ("", *names)]

    def _restore_lfs_hook(self) -> None:
        """Give Git LFS its pre-push hook back. Until now, a shim may have sent the large files."""
        hook = Path(hook_scripts.hooks_dir(self._tree), "pre-push")
        if not hook.exists():
            self._tree.git.run("lfs", "update")
        if "lfs" not in read_script(hook) and not hook_scripts.is_lefthooks(read_script(hook)):
            self.notes.append(
                f"Before you push, see that {self._relative(hook)} runs Git LFS: `git lfs update --manual`."
            )

    def _install_in_own_folder(self, project_path: str | None) -> None:
        forwarded = Path(self._tree.root, project_path or self._default)
        self._folders += [self._own, forwarded]
        present = [path.name for path in forwarded.glob("*-*") if not path.suffix and path.is_file()]
        for name in dict.fromkeys([*GIT_HOOKS, *_FORWARDED, *present]):
            self._wrap(self._own, name, forwarded)
        self._write(self._own / INCLUDED_CONFIG, hooks_path.included_text(self._tree, project_path), executable=False)
        if hooks_path.enable(self._tree):
            self.changed.append(Path(self._tree.common_dir, "config"))
            self.notes.append(
                f"git now starts its hooks in {self._relative(self._own)}. They run the project's own too."
            )

    def _uninstall_from_own_folder(self) -> None:
        if hooks_path.disable(self._tree):
            self.changed.append(Path(self._tree.common_dir, "config"))
        self._unwrap_all(self._own)
        for path in self._own.glob("*"):
            if hook_scripts.is_lfs(read_script(path)):
                path.unlink()
        with suppress(OSError):
            self._own.rmdir()

    def _uninstall_from_default_folder(self) -> None:
        if not self._default.is_symlink():
            self._unwrap_all(self._default)

    def remove_old_folder(self, earlier_setting: str | None) -> None:
        """Remove the hooks folder of Guards 0.1, and put back the core.hooksPath that it replaced."""
        git = self._tree.git
        folder = Path(self._tree.common_dir, _OLD_FOLDER)
        if not folder.is_dir():
            return
        if (git.maybe("config", "--local", "core.hooksPath") or "").endswith(_OLD_FOLDER):
            setting = ("core.hooksPath", earlier_setting) if earlier_setting else ("--unset", "core.hooksPath")
            git.output("config", "--local", *setting)
        git.run("config", "--local", "--unset-all", EARLIER_HOOKS)
        self._unwrap_all(folder)
        with suppress(OSError):
            folder.rmdir()

    def _wrap(self, folder: Path, name: str, forwarded: Path | None = None) -> None:
        """Put a shim in the hook's place, and move what is there to where the shim runs it.

        pre-commit's script runs NAME.legacy first, so a gate goes there. The trailers' hook must run last.
        """
        _adopt_renamed(folder, name)
        places = _possible_paths(folder, name)
        is_behind = name in _GATES and hook_scripts.runs_legacy(read_script(folder / name))
        path = places.pop(1 if is_behind else 0)
        for other in places:
            self._unwrap(other, name, restore_displaced=not is_shim(read_script(path)))
        if is_shim(read_script(path)):
            self._preserve_edits(path, name)
        else:
            self._displace(path, name)
        displaced = _displaced_path(folder, name)
        runs_guards = name in self._guards_hooks
        if not runs_guards and forwarded is None and not os.path.lexists(displaced):
            return
        earlier = read_script(displaced)
        forwards = forwarded is not None and not is_behind and not _replaces_project_hook(earlier)
        if forwarded and not earlier and hook_scripts.is_lfs(read_script(forwarded / name)):
            earlier = read_script(forwarded / name)
        self._write(path, shims.git_shim(name, earlier, forwards, runs_guards))

    def _preserve_edits(self, path: Path, name: str) -> None:
        """Move the lines that a tool has appended to a shim, where they would never run, to the displaced hook."""
        data = files.read(str(path)) or b""
        if not hook_scripts.has_checksum(data) or hook_scripts.checksum_matches(data):
            return
        displaced = _displaced_path(path.parent, name)
        shim, appended = shims.split(data)
        if hook_scripts.checksum_matches(shim) and _can_append_to(displaced):
            earlier = files.read(str(displaced)) or _EMPTY_HOOK.encode()
            self._write(displaced, earlier + _APPENDED.encode() + appended)
            self.notes.append(
                f"The lines that were added to {self._relative(path)} now run from {self._relative(displaced)}."
            )
        else:
            copy = _retired_path(path.parent, name, data)
            self._write(copy, data, executable=False)
            self.notes.append(
                f"{self._relative(path)} was edited. That version is in {self._relative(copy)}, and does not run."
            )

    def _displace(self, path: Path, name: str) -> None:
        """Move a hook aside. It supersedes the hook displaced earlier, which its writer meant to replace."""
        displaced = _displaced_path(path.parent, name)
        is_superseded = os.path.lexists(displaced) and read_script(displaced) != read_script(path)
        if is_superseded and (retired := _retire(displaced, displaced.parent)):
            self.notes.append(
                f"{self._relative(path)} was replaced. The hook before it is in {self._relative(retired)}."
            )
        displaced.unlink(missing_ok=True)
        if os.path.lexists(path):
            state.make_folder(str(displaced.parent))
            path.replace(displaced)

    def _unwrap_all(self, folder: Path) -> None:
        for path in sorted(folder.glob("*")):
            name = path.name.removesuffix(LEGACY_SUFFIX).removesuffix(OLD_SUFFIX)
            _adopt_renamed(folder, name)
            self._unwrap(path, name)
        _remove_displaced_folder(folder)

    def _unwrap(self, path: Path, name: str, restore_displaced: bool = True) -> None:
        if not is_shim(read_script(path)):
            return
        self._preserve_edits(path, name)
        displaced = _displaced_path(path.parent, name)
        if restore_displaced and os.path.lexists(displaced):
            displaced.replace(path)
        else:
            path.unlink()
        self.changed.append(path)

    def _write(self, path: Path, data: bytes, executable: bool = True) -> None:
        if files.read(str(path)) == data and (os.access(path, os.X_OK) or not executable):
            return
        state.make_folder(str(path.parent))
        files.write(str(path), data, 0o755 if executable else 0o644)
        self.changed.append(path)

    def _relative(self, path: Path) -> str:
        return os.path.relpath(path, self._tree.root)


def _possible_paths(folder: Path, name: str) -> list[Path]:
    """List a hook's usual path, and those that runners move it to."""
    return [folder / name, folder / (name + LEGACY_SUFFIX), folder / (name + OLD_SUFFIX)]


def _displaced_path(folder: Path, name: str) -> Path:
    return Path(f"{folder}{DISPLACED_SUFFIX}", name)


def _replaces_project_hook(earlier: str) -> bool:
    """Return whether a hook that was put into Guards' own folder would, without Guards, replace the project's."""
    hook, mark, _ = earlier.partition(_APPENDED)
    is_only_appended = bool(mark) and hook == _EMPTY_HOOK
    return bool(hook) and not is_only_appended and not hook_scripts.is_lfs(hook)


def _can_append_to(hook: Path) -> bool:
    """Return whether the hook is absent or a shell script. A link leads to a file that is not ours to write."""
    if not os.path.lexists(hook):
        return True
    return not hook.is_symlink() and os.access(hook, os.X_OK) and bool(re.match(r"#!.*sh\b", read_script(hook)))


def _adopt_renamed(folder: Path, name: str) -> None:
    """Move a user's hook from where Guards 0.1 put it, so that it keeps running."""
    renamed = folder / (name + DISPLACED_SUFFIX)
    displaced = _displaced_path(folder, name)
    if os.path.lexists(renamed) and not renamed.is_dir() and not os.path.lexists(displaced):
        state.make_folder(str(displaced.parent))
        renamed.replace(displaced)


def _remove_displaced_folder(folder: Path) -> None:
    """Remove our links, retire superseded hooks, and move back what hooks have written beside themselves."""
    displaced = Path(f"{folder}{DISPLACED_SUFFIX}")
    for path in displaced.glob("*"):
        if path.is_symlink() and os.readlink(path) == f"../{folder.name}/{path.name}":
            path.unlink()
        elif path.name in (*GIT_HOOKS, *MESSAGE_HOOKS):
            _retire(path, folder)
        elif not os.path.lexists(folder / path.name):
            path.replace(folder / path.name)
    with suppress(OSError):
        displaced.rmdir()


def _retire(hook: Path, folder: Path) -> Path | None:
    """Rename a hook into `folder` so that it does not run, or remove it if a hook manager can write it again."""
    if hook_scripts.is_generated(read_script(hook)):
        hook.unlink()
        return None
    return hook.replace(_retired_path(folder, hook.name, files.read(str(hook)) or b""))


def _retired_path(folder: Path, name: str, data: bytes) -> Path:
    return folder / f"{name}.replaced-{files.digest(data)}"
