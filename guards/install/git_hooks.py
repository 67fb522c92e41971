"""Puts a shim in front of each hook that Guards needs, and takes it away again."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from guards.core.own_files import EARLIER_HOOKS, GIT_HOOKS
from guards.install import hooks_path, shims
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
_FIRST_OWN_FOLDER = "hooks/guards"  # where Guards 0.1 pointed core.hooksPath


class GitHooks:
    """Hold the clone's install lock while it works."""

    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._usual = hooks_path.usual_folder(tree)
        self._own = hooks_path.own_folder(tree)
        self.changed: list[Path] = []
        self.notes: list[str] = []
        self.folders = [self._usual]  # whose hooks it has looked at

    def wire(self, earlier_setting: str | None) -> None:
        """`earlier_setting` is the core.hooksPath that an older install has replaced."""
        self._leave_first_own_folder(earlier_setting)
        hooks_path.undo_a_copy(self._tree)
        theirs = hooks_path.their_setting(self._tree)
        if hooks_path.is_needed(self._tree, theirs):
            self._wire_own_folder(theirs)
            self._unwire_usual_folder()
            return
        for name in (*GIT_HOOKS, _COMMIT_MSG):
            self._wrap(self._usual, name)
        self._unwire_own_folder()

    def unwire(self, earlier_setting: str | None) -> None:
        self._leave_first_own_folder(earlier_setting)
        hooks_path.undo_a_copy(self._tree)
        self._unwire_own_folder()
        self._unwire_usual_folder()
        if any(Path(self._tree.common_dir).glob("lfs/objects/*")):
            self._hand_back_to_lfs()

    def _hand_back_to_lfs(self) -> None:
        """Until now, a shim may have sent the large files."""
        hook = Path(hook_scripts.hooks_dir(self._tree), "pre-push")
        if not hook.exists():
            self._tree.git.run("lfs", "update")
        if "lfs" not in read_script(hook) and not hook_scripts.is_lefthooks(read_script(hook)):
            self.notes.append(f"Before you push, see that {self._shown(hook)} runs Git LFS: `git lfs update --manual`.")

    def _wire_own_folder(self, theirs: str | None) -> None:
        forwarded = Path(self._tree.root, theirs or self._usual)
        self.folders += [self._own, forwarded]
        present = [path.name for path in forwarded.glob("*-*") if not path.suffix and path.is_file()]
        for name in dict.fromkeys([*GIT_HOOKS, *_FORWARDED, *present]):
            self._wrap(self._own, name, forwarded)
        self._write(self._own / INCLUDED_CONFIG, hooks_path.included_text(self._tree, theirs), is_program=False)
        if hooks_path.point_at_own_folder(self._tree):
            self.changed.append(Path(self._tree.common_dir, "config"))
            self.notes.append(f"git now starts its hooks in {self._shown(self._own)}. They run the project's own too.")

    def _unwire_own_folder(self) -> None:
        if hooks_path.point_back(self._tree):
            self.changed.append(Path(self._tree.common_dir, "config"))
        self._unwrap_all(self._own)
        for path in self._own.glob("*"):
            if hook_scripts.is_lfs(read_script(path)):
                path.unlink()
        with suppress(OSError):
            self._own.rmdir()

    def _unwire_usual_folder(self) -> None:
        if not self._usual.is_symlink():
            self._unwrap_all(self._usual)

    def _leave_first_own_folder(self, earlier_setting: str | None) -> None:
        git = self._tree.git
        folder = Path(self._tree.common_dir, _FIRST_OWN_FOLDER)
        if not folder.is_dir():
            return
        if (git.maybe("config", "--local", "core.hooksPath") or "").endswith(_FIRST_OWN_FOLDER):
            setting = ("core.hooksPath", earlier_setting) if earlier_setting else ("--unset", "core.hooksPath")
            git.output("config", "--local", *setting)
        git.run("config", "--local", "--unset-all", EARLIER_HOOKS)
        self._unwrap_all(folder)
        with suppress(OSError):
            folder.rmdir()

    def _wrap(self, folder: Path, name: str, forwarded: Path | None = None) -> None:
        """A gate stands behind pre-commit's script, which runs it first. The trailers must come last."""
        _adopt_renamed(folder, name)
        places = _places(folder, name)
        is_behind = name in _GATES and hook_scripts.runs_legacy(read_script(folder / name))
        path = places.pop(1 if is_behind else 0)
        for other in places:
            self._unwrap(other, name, puts_back=not is_shim(read_script(path)))
        if is_shim(read_script(path)):
            self._rescue_edits(path, name)
        else:
            self._keep(path, name)
        kept = _kept(folder, name)
        if name == _COMMIT_MSG and forwarded is None and not os.path.lexists(kept):
            return
        earlier = read_script(kept)
        forwards = forwarded is not None and not is_behind and not _stands_in_for_the_projects(earlier)
        if forwarded and not earlier and hook_scripts.is_lfs(read_script(forwarded / name)):
            earlier = read_script(forwarded / name)
        self._write(path, shims.shim(name, earlier, forwards))

    def _rescue_edits(self, path: Path, name: str) -> None:
        """Tools append their lines to the hook that they find. After a shim's end those would never run."""
        data = files.read(str(path)) or b""
        if not hook_scripts.has_checksum(data) or hook_scripts.checksum_matches(data):
            return
        kept = _kept(path.parent, name)
        shim, appended = shims.split(data)
        if hook_scripts.checksum_matches(shim) and _takes_shell_lines(kept):
            earlier = files.read(str(kept)) or _EMPTY_HOOK.encode()
            self._write(kept, earlier + _APPENDED.encode() + appended)
            self.notes.append(f"The lines that were added to {self._shown(path)} now run from {self._shown(kept)}.")
        else:
            copy = _retired(path.parent, name, data)
            self._write(copy, data, is_program=False)
            self.notes.append(
                f"{self._shown(path)} was edited. That version is in {self._shown(copy)}, and does not run."
            )

    def _keep(self, path: Path, name: str) -> None:
        """Whoever has replaced or removed a shim meant the hook behind it, so that one no longer runs."""
        kept = _kept(path.parent, name)
        is_superseded = os.path.lexists(kept) and read_script(kept) != read_script(path)
        if is_superseded and (retired := _retire(kept, kept.parent)):
            self.notes.append(f"{self._shown(path)} was replaced. The hook before it is in {self._shown(retired)}.")
        kept.unlink(missing_ok=True)
        if os.path.lexists(path):
            state.make_folder(str(kept.parent))
            path.replace(kept)

    def _unwrap_all(self, folder: Path) -> None:
        for path in sorted(folder.glob("*")):
            name = path.name.removesuffix(LEGACY_SUFFIX).removesuffix(OLD_SUFFIX)
            _adopt_renamed(folder, name)
            self._unwrap(path, name)
        _dissolve_kept(folder)

    def _unwrap(self, path: Path, name: str, puts_back: bool = True) -> None:
        if not is_shim(read_script(path)):
            return
        self._rescue_edits(path, name)
        kept = _kept(path.parent, name)
        if puts_back and os.path.lexists(kept):
            kept.replace(path)
        else:
            path.unlink()
        self.changed.append(path)

    def _write(self, path: Path, data: bytes, is_program: bool = True) -> None:
        if files.read(str(path)) == data and (os.access(path, os.X_OK) or not is_program):
            return
        state.make_folder(str(path.parent))
        files.write(str(path), data, 0o755 if is_program else 0o644)
        self.changed.append(path)

    def _shown(self, path: Path) -> str:
        return os.path.relpath(path, self._tree.root)


def _places(folder: Path, name: str) -> list[Path]:
    """Where a hook stands, and where runners move it."""
    return [folder / name, folder / (name + LEGACY_SUFFIX), folder / (name + OLD_SUFFIX)]


def _kept(folder: Path, name: str) -> Path:
    return Path(f"{folder}{DISPLACED_SUFFIX}", name)


def _stands_in_for_the_projects(earlier: str) -> bool:
    """For a hook that was put into Guards' own folder. Without Guards, it would have replaced the project's."""
    hook, mark, _ = earlier.partition(_APPENDED)
    is_only_appended = bool(mark) and hook == _EMPTY_HOOK
    return bool(hook) and not is_only_appended and not hook_scripts.is_lfs(hook)


def _takes_shell_lines(hook: Path) -> bool:
    """A link leads to a file that is not ours to write."""
    if not os.path.lexists(hook):
        return True
    return not hook.is_symlink() and os.access(hook, os.X_OK) and bool(re.match(r"#!.*sh\b", read_script(hook)))


def _adopt_renamed(folder: Path, name: str) -> None:
    """Guards 0.1 kept a displaced hook beside its shim, under another name."""
    renamed = folder / (name + DISPLACED_SUFFIX)
    kept = _kept(folder, name)
    if os.path.lexists(renamed) and not renamed.is_dir() and not os.path.lexists(kept):
        state.make_folder(str(kept.parent))
        renamed.replace(kept)


def _dissolve_kept(folder: Path) -> None:
    """Besides links, the kept folder holds what hooks have written beside themselves, and replaced hooks."""
    kept = Path(f"{folder}{DISPLACED_SUFFIX}")
    for path in kept.glob("*"):
        if path.is_symlink() and os.readlink(path) == f"../{folder.name}/{path.name}":
            path.unlink()
        elif path.name in (*GIT_HOOKS, _COMMIT_MSG):
            _retire(path, folder)
        elif not os.path.lexists(folder / path.name):
            path.replace(folder / path.name)
    with suppress(OSError):
        kept.rmdir()


def _retire(hook: Path, folder: Path) -> Path | None:
    """Gives a hook a name in `folder` under which it does not run. One that a manager can write again is removed."""
    if hook_scripts.is_generated(read_script(hook)):
        hook.unlink()
        return None
    return hook.replace(_retired(folder, hook.name, files.read(str(hook)) or b""))


def _retired(folder: Path, name: str, data: bytes) -> Path:
    return folder / f"{name}.replaced-{files.digest(data)}"
