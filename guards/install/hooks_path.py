"""Points git at a hooks folder of Guards' own, where the default one belongs to a hook manager.

The setting is in a file that git's configuration includes last. So it holds in every worktree, and outlasts a
manager that sets core.hooksPath again. If the repository is moved, git finds no such file and uses the manager's.
"""

from __future__ import annotations

import os
from pathlib import Path

from guards.core.own_files import EARLIER_HOOKS
from guards.system import hook_scripts
from guards.system.hook_scripts import INCLUDED_CONFIG, SHIM_MARK, SIMPLE_GIT_HOOKS, read_script
from guards.system.worktree import WorkTree

_OWN_FOLDER = "by-guards"
_INCLUDE_KEY = "includeIf.gitdir:/.path"  # it always holds; as a section of its own, git adds it at the end of the file
_OUR_INCLUDE = f"/{_OWN_FOLDER}/{INCLUDED_CONFIG}$"
_SIMPLE_GIT_HOOKS_FILES = "*simple-git-hooks.*"


def default_folder(tree: WorkTree) -> Path:
    return Path(tree.common_dir, "hooks")


def own_folder(tree: WorkTree) -> Path:
    if default_folder(tree).is_symlink():  # to a folder that is not ours to write
        return Path(tree.common_dir, _OWN_FOLDER)
    return default_folder(tree) / _OWN_FOLDER


def project_setting(tree: WorkTree) -> str | None:
    """Return core.hooksPath as it would be without Guards, ignoring a value given for a single command."""
    query = ("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    fields = (tree.git.maybe(*query) or "").split("\0")
    settings = zip(fields[::2], fields[1::2], strict=False)
    values = [value for scope, value in settings if scope != "command" and not value.endswith(f"/{_OWN_FOLDER}")]
    return values[-1] if values else None


def undo_copied_setting(tree: WorkTree) -> None:
    """Restore the project's core.hooksPath after a tool has read ours and written it back."""
    git = tree.git
    if (git.maybe("config", "--local", "core.hooksPath") or "").endswith(f"/{_OWN_FOLDER}"):
        git.output("config", "--local", "--unset-all", "core.hooksPath")
        earlier = git.maybe("config", EARLIER_HOOKS)
        if earlier and earlier != project_setting(tree):
            git.output("config", "--local", "core.hooksPath", earlier)


def needs_own_folder(tree: WorkTree, project_path: str | None) -> bool:
    default = default_folder(tree)
    if project_path is not None and Path(tree.root, project_path).resolve() != default:
        return True
    if any("hookspath" in read_script(path).lower() for path in _worktree_configs(tree)):
        return True  # all worktrees of a clone use the same kind of folder
    roots = {Path(each.root) for each in (tree, tree.main_checkout() or tree)}
    if default.is_symlink() or any(map(_uses_hook_manager, roots)):
        return True
    return any(SIMPLE_GIT_HOOKS in read_script(path) for path in default.glob("*-*"))


def _worktree_configs(tree: WorkTree) -> list[Path]:
    common = Path(tree.common_dir)
    return [common / "config.worktree", *common.glob("worktrees/*/config.worktree")]


def _uses_hook_manager(root: Path) -> bool:
    """Look for husky and simple-git-hooks, which reset core.hooksPath or remove hooks at every `npm install`."""
    has_husky = any(path.is_file() for path in root.glob(".husky/*-*"))
    is_in_package = '"simple-git-hooks"' in read_script(root / "package.json")
    return has_husky or is_in_package or any(root.glob(_SIMPLE_GIT_HOOKS_FILES))


def included_text(tree: WorkTree, project_path: str | None) -> bytes:
    lines = [f"# {SHIM_MARK}.", "[core]", f"\thooksPath = {_quote_value(str(own_folder(tree)))}"]
    if project_path:
        section, key = EARLIER_HOOKS.split(".")
        lines += [f"[{section}]", f"\t{key} = {_quote_value(project_path)}"]
    return os.fsencode("\n".join(lines) + "\n")


def _quote_value(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def enable(tree: WorkTree) -> bool:
    """Point git at Guards' own folder, and return whether its configuration changed."""
    folder = own_folder(tree)
    has_changed = False
    for scope in _scopes(tree):
        is_missing = scope == "--local" and str(folder / INCLUDED_CONFIG) not in _includes(tree, scope)
        if not is_missing and hook_scripts.hooks_dir(tree) == str(folder):
            break
        _remove_include(tree, scope)
        tree.git.output("config", scope, "--add", _INCLUDE_KEY, str(folder / INCLUDED_CONFIG))
        has_changed = True
    return has_changed


def disable(tree: WorkTree) -> bool:
    """Point git back at the project's folder, and return whether its configuration changed."""
    removed = [_remove_include(tree, scope) for scope in _scopes(tree)]
    for scope in _scopes(tree):  # a tool may have copied the setting that it found
        tree.git.run("config", scope, "--unset-all", "core.hooksPath", f"/{_OWN_FOLDER}$")
    return any(removed)


def _scopes(tree: WorkTree) -> list[str]:
    """List the configuration files to edit, in the order in which git reads them."""
    return ["--local", "--worktree"] if tree.has("config.worktree") else ["--local"]


def _includes(tree: WorkTree, scope: str) -> list[str]:
    return (tree.git.maybe("config", scope, "--get-all", _INCLUDE_KEY, _OUR_INCLUDE) or "").splitlines()


def _remove_include(tree: WorkTree, scope: str) -> bool:
    if not _includes(tree, scope):
        return False
    tree.git.output("config", scope, "--unset-all", _INCLUDE_KEY, _OUR_INCLUDE)
    return True
