"""Resolves a path, as a tool spells it, to the repositories and relative paths that it names."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from guards.core.own_files import MAP, USER_SETTINGS
from guards.system import files, worktree
from guards.system.invocation import Invocation
from guards.tracking.policy_lookup import GuardedRepo, PolicyCache

_DRIVE = re.compile(r"/?([A-Za-z]):(/.*|)", re.DOTALL)
_MAX_SYMLINKS = 40


class RepoPath(NamedTuple):
    repo: GuardedRepo
    path: str  # from its root


def absolute_path(path: str, cwd: str, invocation: Invocation, project: str = "") -> str:
    """Make an absolute local path from any form that a payload may hold. `..` is left in."""
    path = path.replace("\0", "").removeprefix("file://").removeprefix("\\\\?\\")
    if "\\" in path and not os.path.lexists(os.path.join(invocation.cwd, cwd, path)):
        path = path.replace("\\", "/")
    if _DRIVE.fullmatch(path):
        return _from_drive(path.removeprefix("/"), cwd, project if os.path.isdir(project) else invocation.cwd)
    if path == "~" or path.startswith("~/"):
        return invocation.with_home(path)
    if path.startswith("/"):
        return "/" + path.lstrip("/")
    base = invocation.cwd if path == cwd else absolute_path(cwd, cwd, invocation, project)
    return f"{base}/{path}"


def _from_drive(path: str, cwd: str, cwd_here: str) -> str:
    """Translate a path with a drive letter. Git Bash, WSL and Cygwin each mount a drive in another place."""
    drive = path[0].lower()
    rest = path[len("C:") :]
    top = "/" + rest.strip("/").partition("/")[0]
    for mount in (f"/{drive}", f"/mnt/{drive}", f"/cygdrive/{drive}", ""):
        if os.path.isdir(mount + top):
            return mount + rest
    cwd = cwd.replace("\\", "/").removeprefix("/").rstrip("/")
    for spelling in (cwd, f"{cwd[:1]}:{cwd[1:]}"):
        if cwd and (path.lower() + "/").startswith(spelling.lower() + "/"):
            return cwd_here + path[len(spelling) :]
    return f"/{drive}{rest}"


def spellings(path: str, follows: bool) -> list[str]:
    """Return the path as resolved, then as written. `follows` is false for removing or replacing a link."""
    written = os.path.normpath(path)
    if os.path.basename(path.rstrip("/")) in ("", ".", ".."):
        return list(dict.fromkeys([os.path.realpath(path), written]))
    placed = _resolve_parent(path)
    found = [placed]
    while follows and os.path.islink(found[0]) and len(found) < _MAX_SYMLINKS:
        found.insert(0, _resolve_parent(os.path.join(os.path.dirname(found[0]), os.readlink(found[0]))))
    # With `..` after a link, the path as written names another file.
    if written == placed or ".." not in path or os.path.realpath(written) == os.path.realpath(placed):
        found.append(written)
    return list(dict.fromkeys(found))


def _resolve_parent(path: str) -> str:
    folder, name = os.path.split(path.rstrip("/"))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def locate(policies: PolicyCache, path: str, follows: bool = True, home: GuardedRepo | None = None) -> list[RepoPath]:
    """Return every guarded path that an absolute path names, including `home`'s own files outside its tree."""
    found = []
    for spelling in spellings(path, follows):
        if target := _in_work_tree(policies, spelling):
            found.append(target)
        if home and (own := _in_git_dir(spelling, home) or _external_own_file(spelling, home)):
            found.append(RepoPath(home, own))
    return list({(target.repo.root, target.path): target for target in found}.values())


def _in_work_tree(policies: PolicyCache, path: str) -> RepoPath | None:
    folder = next(filter(worktree.git_dir_at, files.parents(path)), None)
    if folder is None:
        return None
    repo = policies.repo_at(folder)
    if repo is None or (repo.root != folder and repo.root != os.path.realpath(folder)):
        return None
    return RepoPath(repo, path.removeprefix(folder + "/"))


def _in_git_dir(path: str, home: GuardedRepo) -> str:
    """Return the path as `.git/...` if it is in a git directory that is bare or made with --separate-git-dir."""
    common = home.tree.common_dir
    if common == home.root + "/.git" or not path.startswith(common + "/") or path.startswith(home.root + "/"):
        return ""
    return ".git" + path.removeprefix(common)


def _external_own_file(path: str, home: GuardedRepo) -> str:
    """Return the path relative to `home` if it is a user's host settings file, or a map that ours extends."""
    if not path.endswith((".json", ".toml", ".yaml", ".yml")) or path.startswith(home.root + "/"):
        return ""
    relative = os.path.relpath(path, home.root)
    if os.path.relpath(path, os.path.realpath(home.tree.invocation.home)) in USER_SETTINGS:
        return relative
    is_guarded_there = os.path.basename(path) == MAP and worktree.git_dir_at(os.path.dirname(path))
    return relative if relative in home.policy.maps and not is_guarded_there else ""
