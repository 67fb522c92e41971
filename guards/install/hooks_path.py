"""Points git at a hooks folder of Guards' own, where the usual one belongs to a hook manager.

The setting stands in a file that git's configuration includes last. So it holds in every worktree, and outlasts a
manager that sets core.hooksPath again. If the repository is moved, git finds no such file and uses the manager's.
"""

from __future__ import annotations

import os
from pathlib import Path

from guards.core.own_files import EARLIER_HOOKS
from guards.system import hook_scripts
from guards.system.hook_scripts import INCLUDED_CONFIG, SHIM_MARK, SIMPLE_GIT_HOOKS, read_script
from guards.system.worktree import WorkTree

_OWN = "by-guards"
_INCLUDE = "includeIf.gitdir:/.path"  # it always holds; as a section of its own, git adds it at the end of the file
_OUR_VALUE = f"/{_OWN}/{INCLUDED_CONFIG}$"
_SIMPLE_GIT_HOOKS_FILES = "*simple-git-hooks.*"


def usual_folder(tree: WorkTree) -> Path:
    return Path(tree.common_dir, "hooks")


def own_folder(tree: WorkTree) -> Path:
    if usual_folder(tree).is_symlink():  # to a folder that is not ours to write
        return Path(tree.common_dir, _OWN)
    return usual_folder(tree) / _OWN


def their_setting(tree: WorkTree) -> str | None:
    """core.hooksPath as it would be without Guards. One that is given for a single command does not count."""
    query = ("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    fields = (tree.git.maybe(*query) or "").split("\0")
    settings = zip(fields[::2], fields[1::2], strict=False)
    theirs = [value for scope, value in settings if scope != "command" and not value.endswith(f"/{_OWN}")]
    return theirs[-1] if theirs else None


def undo_a_copy(tree: WorkTree) -> None:
    """A tool that reads core.hooksPath and writes it back, made absolute, puts ours in place of the project's."""
    git = tree.git
    if (git.maybe("config", "--local", "core.hooksPath") or "").endswith(f"/{_OWN}"):
        git.output("config", "--local", "--unset-all", "core.hooksPath")
        earlier = git.maybe("config", EARLIER_HOOKS)
        if earlier and earlier != their_setting(tree):
            git.output("config", "--local", "core.hooksPath", earlier)


def is_needed(tree: WorkTree, theirs: str | None) -> bool:
    usual = usual_folder(tree)
    if theirs is not None and Path(tree.root, theirs).resolve() != usual:
        return True
    if any("hookspath" in read_script(path).lower() for path in _worktree_settings(tree)):
        return True  # the choice is the whole clone's
    roots = {Path(each.root) for each in (tree, tree.main_checkout() or tree)}
    if usual.is_symlink() or any(map(_expects_a_manager, roots)):
        return True
    return any(SIMPLE_GIT_HOOKS in read_script(path) for path in usual.glob("*-*"))


def _worktree_settings(tree: WorkTree) -> list[Path]:
    common = Path(tree.common_dir)
    return [common / "config.worktree", *common.glob("worktrees/*/config.worktree")]


def _expects_a_manager(root: Path) -> bool:
    """At every `npm install`, husky sets core.hooksPath, and simple-git-hooks removes the hooks of others."""
    has_husky = any(path.is_file() for path in root.glob(".husky/*-*"))
    is_configured = any(root.glob(_SIMPLE_GIT_HOOKS_FILES)) or '"simple-git-hooks"' in read_script(
        root / "package.json"
    )
    return has_husky or is_configured


def included_text(tree: WorkTree, theirs: str | None) -> bytes:
    lines = [f"# {SHIM_MARK}.", "[core]", f"\thooksPath = {_as_value(str(own_folder(tree)))}"]
    if theirs:
        section, key = EARLIER_HOOKS.split(".")
        lines += [f"[{section}]", f"\t{key} = {_as_value(theirs)}"]
    return os.fsencode("\n".join(lines) + "\n")


def _as_value(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def point_at_own_folder(tree: WorkTree) -> bool:
    """Returns whether git's configuration had to change."""
    folder = own_folder(tree)
    has_changed = False
    for scope in _scopes(tree):
        is_missing = scope == "--local" and str(folder / INCLUDED_CONFIG) not in _includes(tree, scope)
        if not is_missing and hook_scripts.hooks_dir(tree) == str(folder):
            break
        _remove_include(tree, scope)
        tree.git.output("config", scope, "--add", _INCLUDE, str(folder / INCLUDED_CONFIG))
        has_changed = True
    return has_changed


def point_back(tree: WorkTree) -> bool:
    """Returns whether git's configuration had to change."""
    removed = [_remove_include(tree, scope) for scope in _scopes(tree)]
    for scope in _scopes(tree):  # a tool may have copied the setting that it found
        tree.git.run("config", scope, "--unset-all", "core.hooksPath", f"/{_OWN}$")
    return any(removed)


def _scopes(tree: WorkTree) -> list[str]:
    """A worktree's own configuration comes after the clone's."""
    return ["--local", "--worktree"] if tree.has("config.worktree") else ["--local"]


def _includes(tree: WorkTree, scope: str) -> list[str]:
    return (tree.git.maybe("config", scope, "--get-all", _INCLUDE, _OUR_VALUE) or "").splitlines()


def _remove_include(tree: WorkTree, scope: str) -> bool:
    if not _includes(tree, scope):
        return False
    tree.git.output("config", scope, "--unset-all", _INCLUDE, _OUR_VALUE)
    return True
