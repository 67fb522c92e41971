"""Points git at a hooks folder of Guards' own, where the default one belongs to a hook manager.

The setting is in a file that git's configuration includes last. So it holds in every worktree, and outlasts a
manager that sets core.hooksPath again. If the repository is moved, git finds no such file and uses the manager's.

The exception is a repository with a pre-commit configuration. `pre-commit install` refuses while core.hooksPath is
set, and advises `git config --unset-all core.hooksPath`, which does not reach an included file. There our value takes
the place of the project's, which is saved under another key.
"""

from __future__ import annotations

import os
from pathlib import Path

from guards.core.own_files import EARLIER_HOOKS
from guards.system import hook_scripts
from guards.system.hook_scripts import INCLUDED_CONFIG, SHIM_MARK, SIMPLE_GIT_HOOKS, read_script
from guards.system.worktree import WorkTree

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"

_OWN_FOLDER = "by-guards"
_INCLUDE_KEY = "includeIf.gitdir:/.path"  # it always holds; as a section of its own, git adds it at the end of the file
# A relative path survives a move of the repository, but holds only in the main checkout.
_IN_PLACE_VALUE = f".git/hooks/{_OWN_FOLDER}"
_WORKTREES_INCLUDE_KEY = "includeIf.gitdir:**/.git/worktrees/*.path"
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
    if is_replaced_in_place(tree):
        return tree.git.maybe("config", "--local", "--type=path", EARLIER_HOOKS)
    query = ("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    fields = (tree.git.maybe(*query) or "").split("\0")
    settings = zip(fields[::2], fields[1::2], strict=False)
    values = [value for scope, value in settings if scope != "command" and not value.endswith(f"/{_OWN_FOLDER}")]
    return values[-1] if values else None


def undo_copied_setting(tree: WorkTree) -> None:
    """Restore the project's core.hooksPath after a tool has read ours and written it back."""
    git = tree.git
    value = git.maybe("config", "--local", "core.hooksPath") or ""
    if value != _IN_PLACE_VALUE and value.endswith(f"/{_OWN_FOLDER}"):
        git.output("config", "--local", "--unset-all", "core.hooksPath")
        earlier = git.maybe("config", EARLIER_HOOKS)
        if earlier and earlier != project_setting(tree):
            git.output("config", "--local", "core.hooksPath", earlier)


def needs_own_folder(tree: WorkTree, project_path: str | None) -> bool:
    default = default_folder(tree)
    if project_path is not None and Path(tree.root, project_path).resolve() != default:
        return True
    if _has_worktree_setting(tree):
        return True  # all worktrees of a clone use the same kind of folder
    roots = {Path(each.root) for each in (tree, tree.main_checkout() or tree)}
    if default.is_symlink() or any(map(_uses_hook_manager, roots)):
        return True
    return any(SIMPLE_GIT_HOOKS in read_script(path) for path in default.glob("*-*"))


def _has_worktree_setting(tree: WorkTree) -> bool:
    common = Path(tree.common_dir)
    configs = [common / "config.worktree", *common.glob("worktrees/*/config.worktree")]
    return any("hookspath" in read_script(path).lower() for path in configs)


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
    if _should_replace_in_place(tree):
        return _replace_in_place(tree)
    folder = own_folder(tree)
    has_changed = _undo_replacement(tree)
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
    removed = [_undo_replacement(tree), *(_remove_include(tree, scope) for scope in _scopes(tree))]
    for scope in _scopes(tree):  # a tool may have copied the setting that it found
        tree.git.run("config", scope, "--unset-all", "core.hooksPath", f"/{_OWN_FOLDER}$")
    return any(removed)


def is_replaced_in_place(tree: WorkTree) -> bool:
    return tree.git.maybe("config", "--local", "core.hooksPath") == _IN_PLACE_VALUE


def _should_replace_in_place(tree: WorkTree) -> bool:
    main = Path((tree.main_checkout() or tree).root)
    if not (main / PRE_COMMIT_CONFIG).exists() or main / _IN_PLACE_VALUE != own_folder(tree):
        return False
    values = (tree.git.maybe("config", "--local", "--includes", "--get-all", "core.hooksPath") or "").splitlines()
    projects_values = [value for value in values if value != str(own_folder(tree))]
    has_only_that = projects_values == [tree.git.maybe("config", "--local", "core.hooksPath")]
    return has_only_that and not _has_worktree_setting(tree)


def _replace_in_place(tree: WorkTree) -> bool:
    git = tree.git
    value = git.text("config", "--local", "core.hooksPath")
    included = str(own_folder(tree) / INCLUDED_CONFIG)
    if value == _IN_PLACE_VALUE and git.maybe("config", "--local", _WORKTREES_INCLUDE_KEY) == included:
        return False
    git.output("config", "--local", "--replace-all", _WORKTREES_INCLUDE_KEY, included, _OUR_INCLUDE)
    if value != _IN_PLACE_VALUE:
        git.output("config", "--local", EARLIER_HOOKS, value)
        git.output("config", "--local", "core.hooksPath", _IN_PLACE_VALUE)
    _remove_include(tree, "--local")
    return True


def _undo_replacement(tree: WorkTree) -> bool:
    git = tree.git
    saved = git.maybe("config", "--local", EARLIER_HOOKS)
    if saved is None:
        return False
    if is_replaced_in_place(tree):
        git.output("config", "--local", "core.hooksPath", saved)
    git.output("config", "--local", "--unset-all", EARLIER_HOOKS)
    git.run("config", "--local", "--unset-all", _WORKTREES_INCLUDE_KEY, _OUR_INCLUDE)
    return True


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
