"""From a path as a tool spells it to the maps that judge it."""

from __future__ import annotations

import os

from guards.core.own_files import USER_SETTINGS
from guards.ledger import in_force
from guards.system import worktree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from guards.ledger.in_force import Guarded


def native(path: str, cwd: str, project: str = "") -> str:
    """An absolute path of this machine, from any form that a payload may hold. `..` is left in."""
    path = path.replace("\0", "").removeprefix("file://").removeprefix("\\\\?\\")
    if "\\" in path and not os.path.lexists(os.path.join(cwd, path)):
        path = path.replace("\\", "/")
    if _has_drive(path.removeprefix("/")):
        return _from_drive(path.removeprefix("/"), cwd.replace("\\", "/").removeprefix("/").rstrip("/"), project)
    if path == "~" or path.startswith("~/"):
        return os.path.expanduser(path)
    if not path.startswith("/"):
        return f"{os.getcwd() if path == cwd else native(cwd, cwd, project)}/{path}"
    return "/" + path.lstrip("/")


def _has_drive(path: str) -> bool:
    return path[1:3] in (":/", ":") and path[0].isalpha()


def _from_drive(path: str, cwd: str, project: str) -> str:
    """Git Bash, WSL and Cygwin each mount a drive in another place."""
    drive, rest = path[0].lower(), path[2:]
    top = "/" + rest.strip("/").partition("/")[0]
    for mount in (f"/{drive}", f"/mnt/{drive}", f"/cygdrive/{drive}", ""):
        if os.path.isdir(mount + top):
            return mount + rest
    for spelling in (cwd, f"{cwd[:1]}:{cwd[1:]}"):
        if cwd and (path.lower() + "/").startswith(spelling.lower() + "/"):
            return (project if os.path.isdir(project) else os.getcwd()) + path[len(spelling) :]
    return f"/{drive}{rest}"


def spellings(path: str, follows: bool) -> list[str]:
    """As resolved, then as written. Removing or replacing a link does not follow it."""
    folder, name = os.path.split(path.rstrip("/") or "/")
    if name in ("", ".", ".."):
        return list(dict.fromkeys([os.path.realpath(path), os.path.normpath(path)]))
    placed = os.path.join(os.path.realpath(folder), name)
    found = [placed]
    while follows and os.path.islink(found[-1]) and len(found) < 40:
        folder, name = os.path.split(os.path.join(os.path.dirname(found[-1]), os.readlink(found[-1])).rstrip("/"))
        found.append(os.path.normpath(os.path.join(os.path.realpath(folder), name)))
    written = os.path.normpath(path)
    # With `..` after a link, the path as written names another file.
    is_same = written == placed or ".." not in path or os.path.realpath(written) == os.path.realpath(placed)
    return list(dict.fromkeys([*reversed(found), *([written] if is_same else [])]))


def locate(path: str, follows: bool = True, home: Guarded | None = None) -> list[tuple[Guarded, str]]:
    """Each (repository, path from its root) that an absolute path stands for."""
    found = []
    for spelling in spellings(path, follows):
        if place := _in_a_tree(spelling):
            found.append(place)
        if home and (own := _own_outside(spelling, home)):
            found.append((home, own))
    return list(dict.fromkeys(found))


def _in_a_tree(path: str) -> tuple[Guarded, str] | None:
    folder = path
    while folder := folder.rpartition("/")[0]:
        if worktree.at(folder):
            real = os.path.realpath(folder)
            guarded = in_force.governing(real)
            return (guarded, path[len(folder) + 1 :]) if guarded and guarded.root == real else None
    return None


def _own_outside(path: str, home: Guarded) -> str:
    """The user's host settings, and a map that ours extends."""
    if not path.endswith((".json", ".toml", ".yaml", ".yml")) or path.startswith(home.root + "/"):
        return ""
    relative, user = os.path.relpath(path, home.root), os.path.realpath(os.path.expanduser("~"))
    if path.startswith(user + "/") and path[len(user) + 1 :] in USER_SETTINGS:
        home.policy.claim(relative)
        return relative
    is_guarded_there = path.endswith("/guards.yaml") and worktree.at(os.path.dirname(path))
    return relative if relative in home.policy.data["maps"] and not is_guarded_there else ""
